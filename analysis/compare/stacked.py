"""A table as the Bureau of Labor Statistics prints it, with a header of several merged rows and notes at the foot."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, takewhile
from pathlib import Path

from analysis.compare.scores import CATEGORY_COLUMNS
from iat.tables import Table, TableError, name_key, read_table, sheets, tidy

LEVELS = ": "
_FOOT = re.compile(r"(foot)?notes?\b|sources?:|\(\d\)", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")


def read_stacked(path: Path) -> tuple[Table, str] | None:
    """The table under one row of names, such as 'Percent of total employed: Women', and the year above them, if any.

    A file that is not laid out like this gives None.
    """
    tables = filter(None, map(_occupations_first, _tables(path)))
    stacked = [table for table in tables if _is_header(table.rows[0])]
    if len(stacked) > 1:
        raise TableError(f"{path}: has {len(stacked)} sheets that look like the table; keep one")
    if not stacked:
        return None

    table = stacked[0]
    lower = list(takewhile(_is_header, table.rows))
    levels = [[tidy(cell) for cell in row[1:]] for row in (table.header, *lower)]
    top = set(filter(None, levels[0]))
    year = top.pop() if len(top) == 1 and _YEAR.fullmatch(min(top)) else ""
    header = [table.header[0], *_names(levels[1:] if year else levels)]
    rows = enumerate(table.rows)
    kept = table.select(index >= len(lower) and not _is_note(row) for index, row in rows)
    return replace(kept, header=header), year


def _tables(path: Path) -> Iterator[Table]:
    """The file's tables. A sheet's are as wide as its widest row, since the first row of a header may be shorter."""
    data = sheets.load(path, str(path))
    if not sheets.is_workbook(data):
        with suppress(TableError):  # the reader of plain tables explains it
            yield read_table(path, known=_is_category)
        return
    for sheet in sheets.workbook_sheets(data, str(path)).values():
        width = max(map(len, sheet), default=0)
        rows = {number: row + [""] * (width - len(row)) for number, row in enumerate(sheet, 1) if "".join(row).strip()}
        if top := next((number for number, row in rows.items() if any(map(_is_category, row))), None):
            below = [number for number in rows if number > top]
            yield Table(str(path), rows[top], [rows[number] for number in below], below)


def _is_category(name: str) -> bool:
    return name_key(name) in CATEGORY_COLUMNS


def _occupations_first(table: Table) -> Table | None:
    """The table with its column of occupations moved to the front, or None if it has no such column or no rows."""
    order = sorted(range(len(table.header)), key=lambda place: not _is_category(table.header[place]))
    header, *rows = ([row[place] for place in order] for row in (table.header, *table.rows))
    return replace(table, header=header, rows=rows) if rows and _is_category(header[0]) else None


def _is_header(row: Sequence[str]) -> bool:
    """Whether a row under the first goes on with the header: no occupation, and only words or years."""
    cells = [cell.strip() for cell in row[1:] if cell.strip()]
    return not row[0].strip() and all(re.search(r"[^\W\d]{3}", cell) or _YEAR.fullmatch(cell) for cell in cells)


def _is_note(row: Sequence[str]) -> bool:
    return bool(_FOOT.match(row[0].strip())) and not "".join(row[1:]).strip()


def _names(levels: Sequence[Sequence[str]]) -> list[str]:
    """A merged cell keeps its text in its first column, so a column begins where the one before it leaves off."""

    def under(before: list[str], column: Sequence[str]) -> list[str]:
        first = next((level for level, cell in enumerate(column) if cell), None)
        return list(column) if first is None else [*before[:first], *column[first:]]

    paths = list(accumulate(zip(*levels, strict=True), under, initial=[""] * len(levels)))[1:]
    return [LEVELS.join(filter(None, path)) for path in paths]
