"""What the user says about a file of IAT data, and how the values that they name are matched with its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from iat.scoring import Flags
from iat.tables import Table, TableError, listing, tidy

_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]00?)?(?:e\+00)?")

# A column and a value, from COL=VALUE.
Match = tuple[str, str]


@dataclass(frozen=True)
class Options:
    """Each field is the command-line option of the same name."""

    task: str | None = None
    participant: str | None = None
    block: str | None = None
    trial: str | None = None
    latency: str | None = None
    correct: str | None = None
    error: str | None = None
    error_if_filled: str | None = None
    stimulus: str | None = None
    compatible: str | None = None
    incompatible: str | None = None
    practice: str | None = None
    critical: str | None = None
    latency_unit: str | None = None
    iat: str | None = None
    pairing: Sequence[Match] = ()
    reverse: Sequence[Match] = ()
    skip: Sequence[Match] = ()
    same_order: bool = False

    def columns(self) -> list[str]:
        """The columns that are named. An outcome is listed with and without its =VALUE, since a name may hold one."""
        outcomes = [name for text in (self.correct, self.error) if text for name in (text, text.partition("=")[0])]
        plain = (self.participant, self.block, self.trial, self.latency, self.error_if_filled, self.stimulus)
        matched = (column for column, _ in (*self.pairing, *self.reverse, *self.skip))
        return list(dict.fromkeys(filter(None, (*plain, *outcomes, *matched))))

    def allow_only(self, names: Sequence[str], table: Table, layout: str) -> None:
        """Refuse any other option: ignoring it would give scores that the user did not ask for."""
        for option in fields(self):
            value = getattr(self, option.name)
            if option.name not in (*names, "skip") and value and (option.name, value) != ("task", "iat"):
                raise TableError(f"{table.name}: --{option.name.replace('_', '-')} does not apply to {layout}")

    def chosen_iat(self, table: Table, descriptions: Sequence[str]) -> int:
        """The index of the IAT that --iat picks among those of a file. With only one, it may be left out."""
        numbers = [str(number) for number in range(1, len(descriptions) + 1)]
        if self.iat is None and len(numbers) == 1:
            return 0
        if self.iat in numbers:
            return numbers.index(self.iat)
        lines = [f"  --iat {number}   {text}" for number, text in zip(numbers, descriptions, strict=True)]
        heading = f"{table.name}: holds {len(numbers)} IAT{'s' * (len(numbers) > 1)}; choose with"
        raise TableError("\n".join([heading, *lines]))


def value_key(cell: str) -> str:
    """A key for comparing cells, which ignores what a spreadsheet may change: case, spacing, and 3.0 for 3."""
    key = tidy(cell).casefold()
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def value_keys(table: Table, column: str) -> list[str]:
    cells = table.text(column)
    keys = {cell: value_key(cell) for cell in set(cells)}
    return [keys[cell] for cell in cells]


def rows_with(table: Table, column: str, value: str) -> Flags:
    wanted = value_key(value)
    return np.array([key == wanted for key in value_keys(table, column)], dtype=bool)


def matches_no_row(option: str, table: Table, column: str, value: str) -> str:
    return f"{option} {column}={value} matches no row; the column has {listing(dict.fromkeys(table.text(column)), 20)}"
