"""A user's file as rows of text, whether it is CSV, TSV or a workbook."""

import codecs
import csv
import io
import re
import warnings
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import chardet

SEPARATORS = (",", ";", "\t", "|")

# Left to choose among all code pages, a detector gets short Western lists wrong.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,}) ?[\w+-]*\s*")
_RULE = re.compile(r"\s*(?::?-{3,}:?\s*)?")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"

# A Qualtrics header holds each question's whole text, which can pass the default limit.
csv.field_size_limit(2**30)


class TableError(ValueError):
    """A file that cannot be read. The message is fit for the user: it names the file, the place and the cause."""


class StoredNumber(str):
    """The text of a cell that a workbook or JSON stores as a number, so that its point is surely a decimal point."""


def file_name(source: Path | bytes) -> str:
    return "the file" if isinstance(source, bytes) else str(source)


def load(source: Path | bytes, name: str) -> bytes:
    try:
        return source if isinstance(source, bytes) else Path(source).read_bytes()
    except OSError as error:
        raise TableError(f"{name}: cannot be opened: {error.strerror}") from error


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def encoding_of(data: bytes, name: str) -> str:
    if data.startswith(_OLD_OFFICE):
        raise TableError(f"{name}: is an old .xls file or has a password; save it as .xlsx or as CSV UTF-8")
    # All that we write is UTF-8, which a detector calls binary if it has control characters. NUL may mean UTF-16.
    if b"\0" not in data and _is_utf8(data):
        return "utf-8-sig"
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    advice = "save it as UTF-8 text (in Excel: CSV UTF-8)"
    if encoding is None:
        raise TableError(f"{name}: is not a text file, or holds NUL characters; {advice}")
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        raise TableError(f"{name}: byte {error.start + 1} is not text in a known encoding; {advice}") from error
    return encoding


def is_fence(line: str) -> bool:
    """Whether this opens or closes a Markdown code block, as in text that was copied from a chat or a web page."""
    return _FENCE.fullmatch(line) is not None


def text_rows(data: bytes, encoding: str, separator: str, name: str, *, strict: bool = True) -> Iterator[list[str]]:
    """Every row, blank ones included, so that they are numbered as in a spreadsheet."""
    lines = map(_without_trailing_spaces, io.TextIOWrapper(io.BytesIO(data), encoding, newline=""))
    number = 1
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
            is_markdown_rule = separator == "|" and len(row) > 1 and all(map(_RULE.fullmatch, row))
            yield [] if is_markdown_rule else _unfenced(row)
            number += 1
    except csv.Error as error:
        raise TableError(
            f"{name}, row {number}: a cell starts with a quotation mark but does not end with one ({error})"
        ) from error


def workbook_sheets(data: bytes, name: str) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, by its title."""
    import openpyxl  # slow to load, and most files are text

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    # Some programs write a wrong size, which would cut rows off.
                    sheet.reset_dimensions()
                    rows = sheet.iter_rows(values_only=True)
                    sheets[sheet.title] = [_unfenced(list(map(cell_text, row))) for row in rows]
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through
        raise TableError(f"{name}: is not a readable .xlsx workbook; if it is a zip archive, unpack it") from error
    return sheets


def _is_utf8(data: bytes) -> bool:
    """Checked a piece at a time: one emoji would make a large file's text four times its size."""
    try:
        deque(codecs.iterdecode((data[at : at + 2**20] for at in range(0, len(data), 2**20)), "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def _unfenced(row: list[str]) -> list[str]:
    return [] if row and is_fence(row[0]) and not any(map(str.strip, row[1:])) else row


def _without_trailing_spaces(line: str) -> str:
    return line.rstrip(" \r\n") + "\n"


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return StoredNumber(repr(value).removesuffix(".0"))
    return "" if value is None else str(value)
