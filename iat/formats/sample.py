"""What every reader of IAT files returns: the people of a file, and their trials."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from iat.design import TASKS
from iat.scoring import Flags, Floats, Integers, Trials

UNTRAINED = "missing training block"
SINGLE_TARGET = "single-target IAT"


@dataclass
class Responses:
    """Everyone's scored trials, person by person and block by block, in under half of the memory of `Trials`.

    `lengths` has a row for each person and a column for each block: the compatible block of each pair, and then the
    incompatible ones. A block's column is its *place*.
    """

    lengths: Integers
    latency: Floats
    error: Flags
    stimulus: NDArray[Any]

    @classmethod
    def of_rows(
        cls,
        person: Integers,
        place: Integers,
        latency: Floats,
        error: Flags,
        stimulus: NDArray[Any],
        shape: tuple[int, int],
    ) -> "Responses":
        """Gather rows that are in presentation order within each block. `shape` is that of `lengths`."""
        cell = person * shape[1] + place
        order = np.argsort(cell, kind="stable")
        lengths = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
        return cls(lengths, latency[order], error[order], stimulus[order])

    @property
    def pairs(self) -> int:
        return int(self.lengths.shape[1]) // 2

    def trials(self, people: Integers) -> Trials:
        """The trials of these people, who are numbered afresh."""
        totals = self.lengths.sum(axis=1)
        starts, sizes = (np.cumsum(totals) - totals)[people], totals[people]
        rows = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
        cells = np.arange(len(people) * 2 * self.pairs)
        person, place = (np.repeat(part, self.lengths[people].ravel()) for part in np.divmod(cells, 2 * self.pairs))
        return Trials(
            person,
            place < self.pairs,
            place % self.pairs,
            self.latency[rows],
            self.error[rows],
            self.stimulus[rows],
            len(people),
        )


@dataclass
class Sample:
    """The people who took one task, in the file's order. A person is known by their index."""

    layout: str
    participants: list[str]
    responses: Responses
    first_pairing: list[str]  # empty for someone with no trials
    task: str = "iat"
    reasons: dict[int, str] = field(default_factory=dict)  # why the reader left out some of a person's trials
    flags: dict[str, Collection[int]] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)  # more to print for each person, such as the wave
    notes: list[str] = field(default_factory=list)  # how the file was understood
    warnings: list[str] = field(default_factory=list)
    order_advice: str = ""  # what to check if everyone seems to have had the same pairing first
    returning: Collection[str] = ()  # the ids that come back to a block after another one
    variant: str = ""  # the name of a design that is scored as its task is
    times_corrections: bool = False  # whether errors are known to be timed until the correct key
    doubt: str = ""  # why they seem not to be

    @property
    def title(self) -> str:
        return self.variant or TASKS[self.task].title
