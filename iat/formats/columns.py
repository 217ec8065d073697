"""The columns that every table with a row for each trial has: who answered, in which block, and in what order."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from iat.scoring import Flags, Integers
from iat.tables import Table, TableError

Key = TypeVar("Key", bound=Hashable)

_MOST_STRAYS = 0.01
_STRAY_ADVICE = "correct the column, or leave such rows out with --skip COL=VALUE"
# With fewer rows, it is a page of instructions or questions.
_SHORTEST_TRAINING = 8

_ROUNDED_ID = re.compile(r"\d(?:[.,]\d{1,5})?E\+[1-9]\d")


def ids(table: Table, column: str) -> list[str]:
    names = table.text(column)
    if rounded := next(filter(_ROUNDED_ID.fullmatch, dict.fromkeys(names)), None):
        cause = f"a spreadsheet rounded this id to {rounded}, which could merge people; use the original file"
        raise table.error(names.index(rounded), column, cause)
    return names


def number_people(
    table: Table, column: str | None, keys: Sequence[Key], used: Flags, warnings: list[str]
) -> tuple[list[Key], Integers, Flags]:
    """Number the participants. Returns them in file order, each row's number (or -1), and which rows are kept."""
    named = np.ones(len(table), dtype=bool)
    if column is not None:
        named = np.array([name != "" for name in ids(table, column)], dtype=bool)
        if not named[used].all():
            warnings += strays(table.select(used), column, ~named[used], "names no participant")
    people = list(dict.fromkeys(key for key, is_named in zip(keys, named, strict=True) if is_named))
    index = {key: place for place, key in enumerate(people)}
    return people, np.array([index.get(key, -1) for key in keys], dtype=np.intp), used & named


def strays(table: Table, column: str, bad: Flags, cause: str, advice: str = "") -> list[str]:
    """Warn of each bad cell, or raise TableError if there are so many that dropping them could bias the scores."""
    cells = table.text(column) if bad.any() else []
    found = [str(table.error(row, column, f"{cells[row][:60]!r} {cause}")) for row in np.flatnonzero(bad).tolist()]
    if len(found) > max(1, _MOST_STRAYS * len(table)):
        raise TableError(
            f"{found[0]}. With {len(found):,} such cells in {len(table):,} trials, this is not a stray one: "
            + (advice or _STRAY_ADVICE)
        )
    return [f"{each}; that trial is left out" + (advice and f". Or {advice}") for each in found]


def first_pairings(person: Integers, compatible: Flags, people: int) -> list[str]:
    """The pairing of each person's first row."""
    found, rows = np.unique(person, return_index=True)
    pairings = np.full(people, "", dtype=object)
    pairings[found] = np.where(compatible[rows], "compatible", "incompatible")
    return list(map(str, pairings))


def untrained(person: Integers, blocks: Iterable[Hashable], unscored: Flags, people: int) -> list[int]:
    """Those who have fewer unscored blocks than most people have."""
    rows = zip(person.tolist(), blocks, unscored.tolist(), strict=True)
    sizes = Counter((who, block) for who, block, counts in rows if counts and who >= 0 and block != "")
    return fewer_than_most(Counter(who for (who, _), size in sizes.items() if size >= _SHORTEST_TRAINING), people)


def fewer_than_most(counts: Counter[int], people: int) -> list[int]:
    common = Counter(counts[person] for person in range(people))
    usual = max(common, key=lambda count: (common[count], count), default=0)
    return [person for person in range(people) if counts[person] < usual]


def whole_numbers(table: Table, column: str) -> Integers:
    values = table.numbers(column)
    wrong = ~((values == np.round(values)) & (np.abs(values) < 1e9))
    if wrong.any():
        index = int(np.argmax(wrong))
        raise table.error(index, column, f"{table.text(column)[index][:60]!r} is not a whole number of 1 to 9 digits")
    return values.astype(np.intp)


def stimuli(table: Table, column: str | None) -> NDArray[Any]:
    """The sort keys of the split halves: the stimulus column as numbers if it has only numbers, or else by text."""
    if column is None:
        return np.zeros(len(table))
    cells = table.text(column)
    if all(cell.isascii() and cell.isdecimal() for cell in cells):
        return np.array(cells, dtype=np.float64)
    # R, in which the reference tools run, sorts text without regard to case.
    return ranks([cell.casefold() for cell in cells])


def ranks(keys: Sequence[str]) -> Integers:
    rank = {key: place for place, key in enumerate(sorted(set(keys)))}
    return np.array([rank[key] for key in keys], dtype=np.intp)


def presentation_order(table: Table, column: str, person: Integers, block: Integers) -> Integers:
    """The order of the rows by person, block and the trial number in `column`, which must not come twice."""
    keys = np.stack([whole_numbers(table, column), block, person])
    order = np.lexsort(keys)
    repeated = (np.diff(keys[:, order]) == 0).all(axis=0)
    if repeated.any():
        first, second = order[np.argmax(repeated) :][:2]
        raise table.error(second, column, f"repeats the participant, block and trial of row {table.row_number(first)}")
    return order
