"""The tidy tables of an export. Each is declared once, and both its CSV and its codebook come from that."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice, repeat
from typing import Any, Generic, Literal, TypeVar

from experiment.spec.question import Question
from experiment.storage.site import is_rehearsal
from iat.tables.spreadsheet import guard

Row = TypeVar("Row")
# Frictionless's names. A boolean is written as 0 or 1.
ColumnType = Literal["string", "integer", "number", "boolean", "datetime"]

_ROWS_A_CHUNK = 500


@dataclass(frozen=True)
class Column(Generic[Row]):
    """With `several`, one row stands for several lines of the file, and `value` gives a value for each of them.

    Columns without it repeat their value on those lines, which is far quicker than a row for each.
    It is in the open data only if both it and its table are `public`. A column that holds a question's answers names
    it in `answers`, as STEP.QUESTION, so that the open data can coarsen them. One that is `derived_from` questions is
    left empty there if any of them is coarsened.
    """

    name: str
    type: ColumnType
    meaning: str
    value: Callable[[Row], Any]
    several: bool = False
    public: bool = False
    answers: str | None = None
    derived_from: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Public(Column[Row]):
    """A column that may go into the open data."""

    public: bool = True


@dataclass(frozen=True)
class Table(Generic[Row]):
    """Each text in its cells is written as `clean` returns it."""

    name: str
    meaning: str
    key: tuple[str, ...]
    columns: list[Column[Row]]
    rows: Callable[[], Iterable[Row]]
    clean: Callable[[str], str] = str
    public: bool = False

    @property
    def file_name(self) -> str:
        return f"{self.name}.csv"

    def csv(self) -> Iterator[bytes]:
        yield self.header()
        rows = iter(self.rows())
        while batch := list(islice(rows, _ROWS_A_CHUNK)):
            yield self.lines(batch)

    def header(self) -> bytes:
        return _written([[guard(column.name) for column in self.columns]])

    def lines(self, rows: Sequence[Row]) -> bytes:
        values = [(column, list(map(column.value, rows))) for column in self.columns]
        counts = next((list(map(len, each)) for column, each in values if column.several), [1] * len(rows))
        columns = [
            self._cells(column, list(chain.from_iterable(each)))
            if column.several
            else chain.from_iterable(map(repeat, self._cells(column, each), counts))
            for column, each in values
        ]
        return _written(zip(*columns, strict=True))

    def _cells(self, column: Column[Row], values: list[Any]) -> Iterator[Any]:
        """Return the values as the csv module should get them. Each distinct one is converted once."""
        cells: dict[object, object] = {}
        for value in set(values) - {None}:
            if column.type == "boolean":
                cells[value] = int(bool(value))
            elif isinstance(value, str):
                cells[value] = guard(self.clean(value))
            elif isinstance(value, datetime):
                cells[value] = f"{value.isoformat()[:19]}Z"
        return map(cells.get, values, values)


def simulated_column() -> Column[Any]:
    rehearsal = is_rehearsal()
    meaning = "1 if the data come from a rehearsal, and not from a real study."
    return Public("simulated", "boolean", meaning, lambda _: rehearsal)


def question_column(question: Question, answers: Callable[[Row], dict[str, Any] | None]) -> Column[Row]:
    """A column under the question's own id, with the answer as it was given."""
    column_type: ColumnType = "number" if question.grid else "string"

    def value(row: Row) -> float | str | None:
        (part,) = question.parts((answers(row) or {}).get(question.id))
        return part.value if column_type == "number" else part.answer

    return Column(question.id, column_type, question.meaning, value)


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    return round((end - start).total_seconds(), 3) if start and end else None


def _written(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
