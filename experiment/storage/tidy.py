"""The tidy tables of an export. Each is declared once, and both its CSV and its codebook come from that."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, groupby, islice, repeat
from operator import is_
from typing import Any, Generic, Literal, TypeVar

from pydantic_core import to_json

from experiment.spec.question import Question
from experiment.storage.site import is_rehearsal
from iat.tables.spreadsheet import guard

Row = TypeVar("Row")
# Frictionless's names. A boolean is written as 0 or 1.
ColumnType = Literal["string", "integer", "number", "boolean", "datetime"]

_ROWS_A_CHUNK = 500
_NUMBERS = {int, float, type(None)}


@dataclass(frozen=True)
class Column(Generic[Row]):
    """With `several`, one row stands for several lines of the file, and `value` gives a value for each of them.

    Columns without it repeat their value on those lines, which is far quicker than a row for each.
    """

    name: str
    type: ColumnType
    meaning: str
    value: Callable[[Row], Any]
    several: bool = False


@dataclass(frozen=True)
class Table(Generic[Row]):
    """Each text in its cells is written as `clean` returns it."""

    name: str
    meaning: str
    key: tuple[str, ...]
    columns: list[Column[Row]]
    rows: Callable[[], Iterable[Row]]
    clean: Callable[[str], str] = str

    @property
    def file_name(self) -> str:
        return f"{self.name}.csv"

    def csv(self) -> Iterator[bytes]:
        yield self.header()
        rows = iter(self.rows())
        while batch := list(islice(rows, _ROWS_A_CHUNK)):
            yield self.lines(batch)

    def header(self) -> bytes:
        return _joined([[_text(column.name)] for column in self.columns])

    def lines(self, rows: Sequence[Row]) -> bytes:
        values = [(column, list(map(column.value, rows))) for column in self.columns]
        counts = next((list(map(len, each)) for column, each in values if column.several), None)

        parts: list[Iterable[str]] = []
        for several, group in groupby(values, lambda pair: pair[0].several):
            if several:
                parts += [_cells(column.type, list(chain.from_iterable(each)), self.clean) for column, each in group]
            elif counts:
                once = _side_by_side([_cells(column.type, each, self.clean) for column, each in group])
                parts.append(chain.from_iterable(map(repeat, once, counts)))
            else:
                parts += [_cells(column.type, each, self.clean) for column, each in group]
        return _joined(parts)


def simulated_column() -> Column[Any]:
    rehearsal = is_rehearsal()
    return Column(
        "simulated", "boolean", "1 if the data come from a rehearsal, and not from a real study.", lambda _: rehearsal
    )


def question_column(question: Question, answers: Callable[[Row], dict[str, Any] | None]) -> Column[Row]:
    """A column under the question's own id, with the answer as it was given."""
    column_type: ColumnType = "number" if question.grid else "string"
    return Column(question.id, column_type, question.meaning, lambda row: (answers(row) or {}).get(question.id))


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    return round((end - start).total_seconds(), 3) if start and end else None


def _joined(columns: Sequence[Iterable[str]]) -> bytes:
    """The csv module would look at every character of every cell again, which takes several times as long."""
    return "\r\n".join([*_side_by_side(columns), ""]).encode()


def _side_by_side(columns: Sequence[Iterable[str]]) -> Iterator[str]:
    return map(",".join, zip(*columns, strict=True))


def _cells(column_type: ColumnType, values: list[Any], clean: Callable[[str], str]) -> Iterable[str]:
    """Most columns repeat a few values, so each of those is prepared once."""
    if column_type == "boolean":
        prepared = {each: "" if each is None else "1" if each else "0" for each in set(values)}
    elif column_type in ("integer", "number") and set(map(type, values)) <= _NUMBERS:
        return _numbers(values)
    else:
        distinct = set(values)
        prepared = {each: _text(clean(each)) for each in distinct if isinstance(each, str)}
        prepared |= {each: _text(each) for each in distinct if each is None or isinstance(each, datetime)}
        if len(prepared) < len(distinct):
            return map(str, map(prepared.get, values, values))
        if all(map(is_, prepared, prepared.values())):
            return values
    return map(prepared.__getitem__, values)


def _numbers(values: list[float | None]) -> list[str]:
    """JSON has the same digits as `str` for all but extreme numbers, and is written several times as quickly."""
    text = to_json(values).decode()[1:-1].replace("null", "")
    if not values or any(sign in text for sign in ("e", "0.0000", "N", "I")):
        return ["" if each is None else str(each) for each in values]
    return text.split(",")


def _text(value: str | datetime | None) -> str:
    if not isinstance(value, str):
        return f"{value.isoformat()[:19]}Z" if value else ""
    text = guard(value)
    if "," in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
