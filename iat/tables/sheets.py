"""A user's file as rows of text, whether it is CSV, TSV or a workbook."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import chardet

SEPARATORS = (",", ";", "\t", "|")

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")
# The code pages in which Excel saves a plain CSV file, for languages outside western Europe. Left to choose among them
# all, a detector gets short lists wrong.
_CODE_PAGES = {
    "cp1250": "bs cs hr hu pl ro sk sl sq sr",
    "cp1251": "be bg kk ky mk mn ru sr uk",
    "cp1253": "el",
    "cp1254": "az tr",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp1258": "vi",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "gb18030": "zh",
    "big5hkscs": "zh",
}
# Built-in formats that differ with the language of Excel, and that a workbook does not spell out.
_REGIONAL_FORMATS = (*range(27, 37), *range(50, 82))
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,}) ?[\w+-]*\s*")
_RULE = re.compile(r"\s*(?::?-{3,}:?\s*)?")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"

# A Qualtrics header holds each question's whole text, which can pass the default limit.
csv.field_size_limit(2**30)


class TableError(ValueError):
    """A file that cannot be read. The message is fit for the user: it names the file, the place and the cause."""


class StoredNumber(str):
    """The text of a cell that a workbook or JSON stores as a number, so that its point is surely a decimal point."""


class UnknownFormat(str):
    """The value of a cell whose number format cannot be applied, so that it is refused if its column is used."""


def file_name(source: Path | bytes) -> str:
    return "the file" if isinstance(source, bytes) else str(source)


def load(source: Path | bytes, name: str) -> bytes:
    try:
        return source if isinstance(source, bytes) else Path(source).read_bytes()
    except OSError as error:
        raise TableError(f"{name}: cannot be opened: {error.strerror}") from error


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", _OLD_OFFICE))


def encoding_of(data: bytes, language: str = "") -> str:
    """Return a file's encoding: a form of Unicode, or the Windows code page of `language`."""
    code = language.partition("-")[0].lower()
    pages = [page for page, languages in _CODE_PAGES.items() if code in languages.split()] or ["cp1252"]
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=("ascii", *_UNICODE, *pages),
        no_match_encoding=pages[0],
        compat_names=False,
    )
    # chardet names none for a text with control characters, or one that starts as a picture does, such as "BMW".
    return found["encoding"] or "utf-8"


def not_text(name: str) -> TableError:
    return TableError(f"{name}: is not a text file in a known encoding; save it as UTF-8 text (in Excel: CSV UTF-8)")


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
    except UnicodeError as error:
        raise not_text(name) from error
    except csv.Error as error:
        raise TableError(
            f"{name}, row {number}: a cell starts with a quotation mark but does not end with one ({error})"
        ) from error


def workbook_sheets(data: bytes, name: str, shown_in: str | None = None) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, by its title: the values in full or, given a language, the cells as shown."""
    import openpyxl  # slow to load, and most files are text

    if data.startswith(_OLD_OFFICE):
        raise TableError(f"{name}: is an old .xls file or has a password; save it as .xlsx or as CSV UTF-8")
    text_of = cell_text if shown_in is None else partial(_shown_text, language=shown_in)
    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    # Some programs write a wrong size, which would cut rows off.
                    sheet.reset_dimensions()
                    rows = sheet.iter_rows(values_only=shown_in is None)
                    sheets[sheet.title] = [_unfenced(list(map(text_of, row))) for row in rows]
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through
        raise TableError(f"{name}: is not a readable .xlsx workbook; if it is a zip archive, unpack it") from error
    return sheets


def _shown_text(cell: Any, language: str) -> str:
    from iat.tables.number_formats import shown

    if isinstance(cell.value, int | float) and cell.style_array.numFmtId in _REGIONAL_FORMATS:
        return UnknownFormat(cell.value)
    try:
        return shown(cell.value, cell.number_format, language)
    except (ValueError, ArithmeticError):
        return UnknownFormat(cell.value)


def _unfenced(row: list[str]) -> list[str]:
    return [] if row and is_fence(row[0]) and not any(map(str.strip, row[1:])) else row


def _without_trailing_spaces(line: str) -> str:
    return line.rstrip(" \r\n") + "\n"


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return StoredNumber(repr(value).removesuffix(".0"))
    return "" if value is None else str(value)
