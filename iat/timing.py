"""Whether response times could be a person's. People's have a long tail of slow ones, and a simple script's do not."""

import numpy as np
from numpy.typing import NDArray

MIN_SKEW = 0.5
# With fewer trials, the skew of a person's times is too often low by chance.
MIN_TRIALS = 50
# Times that typically stray less than this from their block's mean are a timer's, however its rare delays skew them.
MIN_SPREAD_MS = 20
_LONGEST_MS = 10_000

_Floats = NDArray[np.float64]
_Integers = NDArray[np.intp]
_Flags = NDArray[np.bool_]


def unnatural(person: _Integers, block: _Integers, latency: _Floats, error: _Flags, people: int) -> _Flags:
    """For each person, whether their times are too even or too symmetric. With too few trials to tell, they are not.

    The arrays have a row for each trial. `block` is any number from 0 that tells one person's blocks apart. The correct
    trials are also judged by themselves, since the time to correct an error would give any script a tail.
    """
    timed = (latency >= 0) & (latency <= _LONGEST_MS)
    cell = np.unique(person * (block.max(initial=0) + 1) + block, return_inverse=True)[1]
    every, correct = (_judge(person[used], cell[used], latency[used], people) for used in (timed, timed & ~error))
    return every | correct


def _judge(person: _Integers, cell: _Integers, latency: _Floats, people: int) -> _Flags:
    block_size, count = np.bincount(cell)[cell], np.bincount(person, minlength=people)

    def block_mean(values: _Floats) -> _Floats:
        return np.bincount(cell, values)[cell] / block_size

    def person_mean(values: _Floats) -> _Floats:
        return np.bincount(person, values, people) / np.maximum(count, 1)

    deviation = latency - block_mean(latency)
    standard = deviation / np.maximum(np.sqrt(block_mean(deviation**2)), 1)
    skew, spread = person_mean(standard * standard * standard), person_mean(np.abs(deviation))
    return (count >= MIN_TRIALS) & ((skew < MIN_SKEW) | (spread < MIN_SPREAD_MS))
