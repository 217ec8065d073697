"""Tables with a row for each key press, as JASMIN writes them: an error is followed by another attempt."""

import numpy as np

from iat.formats import columns
from iat.formats.options import value_keys
from iat.formats.sample import Responses
from iat.scoring import Flags, Floats, Integers
from iat.tables import Table

WARNING = (
    "each error seems to add a row to its block, so the rows may be attempts rather than trials, and D wrong. "
    "If so, name the column of trial numbers with --trial COL"
)


def join(table: Table, column: str, cell: Integers, latency: Floats, error: Flags) -> tuple[Integers, Floats]:
    """The row of each trial's first attempt, and the trial's whole latency. `cell` is a row's person and block."""
    numbers = value_keys(table, column)
    if "" in numbers:
        raise table.error(
            numbers.index(""), column, "is empty, so the row belongs to no trial; leave it out with --skip"
        )
    keys = cell * (len(numbers) + 1) + columns.ranks(numbers)
    order = np.argsort(keys, kind="stable")
    too_late = (np.diff(keys[order]) == 0) & ~error[order][:-1] & (latency[order][:-1] >= 0)
    if too_late.any():
        earlier, later = order[np.argmax(too_late) :][:2]
        cause = (
            f"repeats the participant, block and trial of row {table.row_number(earlier)}, which was answered "
            "correctly, so it is no further attempt; leave out other rows and second sittings with --skip"
        )
        raise table.error(later, column, cause)
    _, first, trial = np.unique(keys, return_index=True, return_inverse=True)
    total = np.bincount(trial, np.where(latency >= 0, latency, np.nan)).astype(np.float64)
    shown = np.argsort(first)
    return first[shown], total[shown]


def are_likely(responses: Responses) -> bool:
    """Whether the blocks agree in their number of correct rows rather than in their number of rows."""
    lengths = responses.lengths
    cell = np.repeat(np.arange(lengths.size), lengths.ravel())
    correct = np.bincount(cell[~responses.error], minlength=lengths.size).reshape(lengths.shape)
    return _agreeing(correct, responses.pairs) > _agreeing(lengths, responses.pairs) + 0.2 * int((lengths > 0).sum())


def _agreeing(counts: Integers, pairs: int) -> int:
    """How many blocks have the commonest count of their pair."""
    return sum(int(np.bincount(counts[:, pair::pairs].ravel())[1:].max(initial=0)) for pair in range(pairs))
