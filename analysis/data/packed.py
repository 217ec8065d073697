"""An export's table in little memory: each column holds its distinct cells once, and a small number for each row."""

import io
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from iat.tables import Table, sheets
from iat.tables.reading import read_expected

_PIECE_ROWS = 1_000


class _Column(NamedTuple):
    cells: Sequence[str]
    codes: NDArray[np.integer[Any]]


@dataclass
class PackedTable(Table):
    """It has no `rows`. A column is read as a table of its distinct cells, so its values and errors are a Table's."""

    columns: list[_Column] = field(default_factory=list)
    numbered: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, dtype=np.intp))

    def __len__(self) -> int:
        return len(self.numbered)

    def row_number(self, index: int) -> int:
        return int(self.numbered[index])

    def select(self, keep: Iterable[bool]) -> "PackedTable":
        kept = np.asarray(keep, dtype=bool)
        columns = [_Column(cells, codes[kept]) for cells, codes in self.columns]
        return replace(self, columns=columns, numbered=self.numbered[kept])

    def coded(self, column: str) -> tuple[list[str], NDArray[np.intp]]:
        distinct, codes = self._distinct(column)
        return distinct.text(column), codes

    def text(self, column: str) -> list[str]:
        texts, codes = self.coded(column)
        return [texts[code] for code in codes.tolist()]

    def numbers(self, column: str, **options: Any) -> NDArray[np.float64]:
        distinct, codes = self._distinct(column)
        return distinct.numbers(column, **options)[codes]

    def flags(self, column: str, *, default: bool | None = None, blank: Container[str] = ("",)) -> NDArray[np.bool_]:
        if default is not None and not self.has(column):
            return np.full(len(self), default)
        distinct, codes = self._distinct(column)
        return distinct.flags(column, default=default, blank=blank)[codes]

    def _distinct(self, column: str) -> tuple[Table, NDArray[np.intp]]:
        """The cells that are in use, each under the number of its first row, and each row's place among them."""
        cells, stored = self.columns[self.position(column)]
        codes, used = pd.factorize(stored)
        firsts = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(used)))
        rows = [[cells[code]] for code in used.tolist()]
        return Table(self.name, [column], rows, self.numbered[firsts].tolist(), self.separator), codes


def read_packed(data: bytes, name: str, expect: Sequence[str]) -> Table:
    """The same table as `read_table` gives."""
    # A workbook tells numbers from texts that look the same, which packing would forget.
    if sheets.is_workbook(data):
        return next(read_expected(data, name, expect))
    pieces = read_expected(data, name, expect, size=_PIECE_ROWS)
    first = next(pieces)
    columns, numbered = _of_plain_text(data, first) or _of_pieces(chain([first], pieces), len(first.header))
    return PackedTable(name, first.header, [], [], first.separator, columns=columns, numbered=numbered)


def _of_pieces(pieces: Iterator[Table], width: int) -> tuple[list[_Column], NDArray[np.intp]]:
    places = [defaultdict[str, int](count().__next__) for _ in range(width)]
    codes: list[list[NDArray[Any]]] = [[np.zeros(0, dtype=np.uint8)] for _ in range(width)]
    numbered = []
    for piece in pieces:
        numbered.append(np.array(piece.row_numbers, dtype=np.intp))
        for place, own, cells in zip(places, codes, zip(*piece.rows, strict=True), strict=False):
            own.append(np.fromiter(map(place.__getitem__, cells), np.min_scalar_type(len(place) + len(cells))))
    columns = [_Column(list(place), np.concatenate(own)) for place, own in zip(places, codes, strict=True)]
    return columns, np.concatenate(numbered)


def _of_plain_text(data: bytes, first: Table) -> tuple[list[_Column], NDArray[np.intp]] | None:
    """pandas is four times as quick. It reads a long file that has only one reading, as trials usually do.

    That file has its header first, no quotation marks, no blank rows, and in each line a cell for each name.
    """
    width = len(first.header)
    if len(first) < _PIECE_ROWS or first.separator != "," or first.row_number(0) != 2 or b'"' in data or b"\0" in data:
        return None
    lines = data.count(b"\n")
    with suppress(ValueError):  # a line with too many cells, or text that is not UTF-8
        frame = pd.read_csv(io.BytesIO(data), header=None, dtype="category", na_filter=False, skip_blank_lines=False)
        if frame.shape == (lines, width) and data.count(b",") == lines * (width - 1):
            columns = [_Column(list(each.cat.categories), each.cat.codes.to_numpy()[1:]) for _, each in frame.items()]
            if all(cell.strip() and not sheets.is_fence(cell) for cell in columns[0].cells):
                return columns, np.arange(2, lines + 1)
    return None
