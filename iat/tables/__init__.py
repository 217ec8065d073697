"""The one reader of users' CSV and xlsx files."""

from iat.tables.reading import HEADER_SEARCH_ROWS, list_lines, read_table, read_text
from iat.tables.sheets import TableError
from iat.tables.spelling import name_key, tidy, truth
from iat.tables.table import Table, listing

__all__ = [
    "HEADER_SEARCH_ROWS",
    "Table",
    "TableError",
    "list_lines",
    "listing",
    "name_key",
    "read_table",
    "read_text",
    "tidy",
    "truth",
]
