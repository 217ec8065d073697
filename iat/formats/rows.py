"""The rows of data in the files and folders that the user names, whatever their layout."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from iat.formats import jspsych
from iat.formats.options import Options, matches_no_row, rows_with, value_key
from iat.scoring import Flags
from iat.tables import Table, TableError, listing, name_key, sheets
from iat.tables.reading import read_pieces
from iat.tables.table import NO_HEADER, join

PIECE_ROWS = 2_000

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".iqdat", ".xlsx", ".xls", ".json")
_TOTALS = ("total", "totals", "grand total")


class Rows:
    """Rows to be read once, each with whether --skip names it. `top` has the header and the first of them."""

    def __init__(self, paths: Sequence[Path], options: Options, is_column: Callable[[str], bool]) -> None:
        self.warnings: list[str] = []
        self._options, self._is_column = options, is_column
        self.files = list(dict.fromkeys(file for path in paths for file in self._files(path)))
        pieces = self._read(self.files[0]) if self.files == list(paths[:1]) else iter([self._joined(paths)])
        self.top = next(pieces)
        self._pieces = chain([self.top], pieces)

    def pieces(self) -> Iterator[tuple[Table, Flags]]:
        unmatched = dict.fromkeys(self._options.skip)
        for table in self._pieces:
            skipped = np.zeros(len(table), dtype=bool)
            for skip in self._options.skip:
                matches = rows_with(table, *skip)
                skipped |= matches
                if matches.any():
                    unmatched.pop(skip, None)
            yield table, skipped
        self.warnings += [matches_no_row("--skip", self.top, *skip) for skip in unmatched]

    def whole(self) -> tuple[Table, Flags]:
        tables, skipped = zip(*self.pieces(), strict=True)
        return join(self.top.name, tables), np.concatenate(skipped)

    def _files(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        try:
            # The others are the system's own, and the lock file of an open workbook.
            entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "~$")))
        except OSError as error:
            raise TableError(f"{path}: cannot be opened: {error.strerror}") from error
        files = [entry for entry in entries if entry.suffix.lower() in _DATA_SUFFIXES and entry.is_file()]
        if not files:
            raise TableError(f"{path}: the folder has no file that ends in {listing(_DATA_SUFFIXES)}")
        if folders := [entry.name for entry in entries if entry.is_dir()]:
            self.warnings.append(f"{path}: the folders inside it are not read: {listing(folders, 10)}")
        return files

    def _read(self, file: Path) -> Iterator[Table]:
        data = sheets.load(file, str(file))
        if file.suffix.lower() == ".json" or jspsych.is_json(data):
            yield jspsych.table(data, str(file))
            return
        pieces = read_pieces(data, str(file), known=self._is_column, size=PIECE_ROWS)
        for table, following in pairwise(chain(pieces, [None])):
            assert table is not None
            yield _data_rows(table, is_last=following is None)

    def _joined(self, paths: Sequence[Path]) -> Table:
        tables = {file: join(str(file), list(self._read(file))) for file in self.files if not _is_empty(file)}
        named = [column for column in self._options.columns() if any(table.has(column) for table in tables.values())]
        used = [file for file, table in tables.items() if len(table) and (not named or any(map(table.has, named)))]
        if others := [file.name for file in self.files if file not in used]:
            self.warnings.append(f"these files have no trials, and are left out: {listing(others, 10)}")
        for column in named:
            if lacking := [file.name for file in used if not tables[file].has(column)]:
                self.warnings.append(f"there is no column {column!r} in {listing(lacking, 10)}")
        self.files = used
        return join(str(paths[0]) + " and the others" * (len(paths) > 1), [tables[file] for file in used])


def _is_empty(file: Path) -> bool:
    """A session that ended at once leaves such a file, and so does sending the scores into the folder."""
    return file.is_file() and not file.stat().st_size


def _data_rows(table: Table, *, is_last: bool) -> Table:
    """Leave out the header where files with the same columns were joined end to end, and totals at the foot."""
    keys = list(map(name_key, table.header))
    spellings = {form for name in table.header if name for form in (name, name.lower(), name.upper())}
    keep = [spellings.isdisjoint(row) or not _repeats_header(table, i, keys) for i, row in enumerate(table.rows)]
    labels = [value_key(row[0]) for row in table.rows[-2:]]
    if is_last and labels and labels[-1] in _TOTALS and labels.count(labels[-1]) == 1:
        keep[-1] = False
    return table if all(keep) else table.select(keep)


def _repeats_header(table: Table, index: int, keys: list[str]) -> bool:
    """Raises TableError for the header of other columns, since the rows under it would be misread."""
    cells = list(map(name_key, table.rows[index]))
    if cells == keys:
        return True
    names = set(keys) - {""}
    found = names.intersection(cells)
    moved = any(cell in names and cell != key for cell, key in zip(cells, keys, strict=True))
    # Many of Qualtrics's question texts equal their column's name.
    question_texts = not moved and not found.isdisjoint(("responseid", "startdate"))
    if len(found) > max(1, min(len(names), sum(map(bool, cells))) / 2) and not question_texts:
        if table.lacks_header():
            raise TableError(f"{table.name}: {NO_HEADER}")
        raise TableError(
            f"{table.name}, row {table.row_number(index)}: is a header with other columns than the first, or with them "
            "in another order, as when files are joined end to end. Give the separate files, or their folder: "
            "their columns are then matched by name"
        )
    return False
