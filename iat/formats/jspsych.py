"""jsPsych's JSON: an array with an object for each trial or page, read as a table."""

import json
import re
from collections.abc import Iterator
from typing import Any

from iat.tables import Table, TableError, read_text, sheets

_START = re.compile(r'\s*(?:```\w*\s*)?(?=\[\s*[\[{\]]|\{\s*")')
_GAP = re.compile(r"(?:[\s,]|```)*")


def is_json(data: bytes) -> bool:
    # Without a byte-order mark and NULs, the start reads the same in every encoding.
    return _START.match(data[:200].replace(b"\0", b"").decode("ascii", "ignore")) is not None


def table(data: bytes, name: str) -> Table:
    """A column for each key, and a row for each object. Several arrays may follow one another, as JATOS has them."""
    records = [record for value in _values(read_text(data, name=name), name) for record in _records(value, name)]
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = [[sheets.cell_text(record.get(key)) for key in header] for record in records]
    return Table(name, [key.strip() for key in header], rows, list(range(1, len(rows) + 1)))


def _values(text: str, name: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), _end(_START, text, 0)
    while at < len(text):
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise TableError(f"{name}: is not valid JSON ({error})") from error
        yield value
        at = _end(_GAP, text, at)


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _records(value: Any, name: str) -> list[dict[str, Any]]:
    if isinstance(value, dict):
        value = value["trials"] if isinstance(value.get("trials"), list) else [value]
    parts = value if isinstance(value, list) else [value]
    records = [record for part in parts for record in (part if isinstance(part, list) else [part])]
    if not all(isinstance(record, dict) for record in records):
        raise TableError(f"{name}: is JSON, but not an array with an object for each trial")
    return records
