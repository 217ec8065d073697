"""The permutation test, which repeats the random assignment within blocks."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.page import Result
from analysis.stats.groups import Floats, varies

PERMUTATIONS = 9_999
_VALUES_AT_ONCE = 1_000_000


def permutation_test(
    values: ArrayLike, first: ArrayLike, blocks: ArrayLike, seed: int, permutations: int = PERMUTATIONS
) -> Result:
    """Reassign the flag `first` within blocks, and compare Welch's t. People whose block is missing form one block.

    Someone with no value is reassigned too, so that the others in their block can still change groups. With t, and
    not the plain difference, the test also holds if the groups differ in variance alone.
    """
    block = pd.factorize(np.asarray(blocks), use_na_sentinel=False)[0]
    order = block.argsort(kind="stable")
    scores, flags, block = np.asarray(values, float)[order], np.asarray(first, bool)[order], block[order]
    has = ~np.isnan(scores)
    n, sizes = int(has.sum()), np.bincount(block)[block]
    movable = (np.bincount(block, flags)[block] % sizes > 0) & (np.bincount(block, has)[block] > 0)
    if min((has & flags).sum(), (has & ~flags).sum()) < 2 or not (movable.any() and varies(scores[has])):
        return Result(n=n)

    standard = np.where(has, scores - scores[has].mean(), 0) / scores[has].std()
    powers = np.column_stack([has, standard, standard**2])
    rng = np.random.default_rng(seed)
    sums = np.tile(powers[flags & ~movable].sum(axis=0), (permutations, 1))
    for size in np.unique(sizes[movable]):
        chosen = movable & (sizes == size)
        rows, own = flags[chosen].reshape(-1, size).astype(float), powers[chosen]
        step = max(1, _VALUES_AT_ONCE // rows.size)
        for start in range(0, permutations, step):
            batch = sums[start : start + step]
            shuffled = rng.permuted(np.broadcast_to(rows, (len(batch), *rows.shape)), axis=2)
            batch += shuffled.reshape(len(batch), -1) @ own

    sums = sums[(sums[:, 0] >= 2) & (sums[:, 0] <= n - 2)]  # only these have a t, as the real assignment has
    observed, *others = _welch_t(np.vstack([powers[flags].sum(axis=0), sums]), powers.sum(axis=0))
    extreme = np.count_nonzero(np.abs(others) >= abs(observed) * (1 - 1e-9) - 1e-9)  # a tie counts, however rounded
    difference = scores[has & flags].mean() - scores[has & ~flags].mean()
    return Result(estimate=float(difference), p=float((extreme + 1) / (len(others) + 1)), n=n)


def _welch_t(first: Floats, everyone: Floats) -> Floats:
    """Welch's t from the count, sum and sum of squares of standardised scores. It is huge if neither group varies."""
    n, total, squares = np.stack([first.T, (everyone - first).T], axis=1)
    variance = ((squares - total**2 / n) / (n - 1) / n).sum(axis=0)
    return np.asarray((total[0] / n[0] - total[1] / n[1]) / np.sqrt(variance.clip(min=1e-12)))
