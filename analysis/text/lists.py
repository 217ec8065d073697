"""A user's list of words or categories: one a line, or one column of a table."""

import re
from pathlib import Path

from iat.tables import HEADER_SEARCH_ROWS, TableError, list_lines, listing, name_key, read_table, read_text, tidy
from iat.tables.sheets import SEPARATORS, is_workbook, load
from iat.tables.spreadsheet import unguard

_SEPARATOR = re.compile("|".join(map(re.escape, SEPARATORS)))
_HEADINGS = ("category", "categories", "occupation", "occupations", "item", "items", "word", "words")


def read_list(path: Path, usual_column: str, column: str | None = None, *, advice: str = "") -> list[str]:
    """The distinct entries, in order. In a table they are under `column`, or else under `usual_column`."""
    entries = read_table(path, expect=[column]).text(column) if column else _entries(path, usual_column, advice)
    return list(dict.fromkeys(filter(None, (tidy(unguard(entry)) for entry in entries))))


def _entries(path: Path, usual_column: str, advice: str) -> list[str]:
    if not is_workbook(load(path, str(path))):
        lines = _lines(path)
        if not _is_table(path, lines, usual_column):
            return _without_heading(lines)

    table = read_table(path, known=lambda name: name_key(name) == usual_column)
    if table.has(usual_column):
        return table.text(usual_column)
    names = [name for name in table.header if name]
    if len(names) == 1:
        return _without_heading([*names, *table.text(names[0])])
    raise TableError(
        f"{path}: has the columns {listing(names)}. Give one entry a line, or a column named {usual_column!r}{advice}"
    )


def _is_table(path: Path, lines: list[str], usual_column: str) -> bool:
    """Whether the file is a table. A plain list may have the odd comma, or the column's name as an entry."""
    rows = [_SEPARATOR.split(line) for line in lines]
    wide = [cells for cells in rows if len(cells) > 1]
    headers = rows[:HEADER_SEARCH_ROWS] if path.suffix.lower() in (".csv", ".tsv") else wide[:1]
    return 2 * len(wide) > len(rows) or any(usual_column in map(name_key, cells) for cells in headers)


def _lines(path: Path) -> list[str]:
    """The file's lines, without comments or the empty cells and quotation marks that a spreadsheet adds."""
    lines = (line.rstrip("".join(SEPARATORS) + " ") for line in list_lines(read_text(path)))
    lines = (re.sub(r'^"([^"]*)"$', r"\1", line) for line in lines)
    return [line for line in lines if line and not line.startswith((";", "#", "sep="))]


def _without_heading(entries: list[str]) -> list[str]:
    return entries[1:] if entries and entries[0].lower() in _HEADINGS else entries
