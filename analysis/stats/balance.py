"""Tests of attrition and demographic balance between conditions, and Lee bounds."""

from collections.abc import Iterable
from math import nan

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from analysis.page import Result
from analysis.stats.groups import Floats, present, varies


def independence(counts: ArrayLike, seed: int) -> Result:
    """Pearson's chi-square. With an expected count under 5, p comes from random tables with the same margins."""
    table = np.asarray(counts, dtype=int)
    n = int(table.sum())
    table = table[table.sum(axis=1) > 0][:, table.sum(axis=0) > 0]
    if min(table.shape) < 2:
        return Result(n=n)
    test = stats.chi2_contingency(table, correction=False)
    p = test.pvalue
    if test.expected_freq.min() < 5:
        method = stats.MonteCarloMethod(rng=np.random.default_rng(seed))
        p = stats.chi2_contingency(table, correction=False, method=method).pvalue
    return Result(statistic=float(test.statistic), p=float(p), n=n, df=test.dof)


def equal_means(samples: Iterable[ArrayLike]) -> Result:
    """One-way analysis of variance."""
    groups = [group for group in map(present, samples) if len(group)]
    n = sum(map(len, groups))
    if len(groups) < 2 or not any(map(varies, groups)):
        return Result(n=n)
    test = stats.f_oneway(*groups)
    return Result(statistic=float(test.statistic), p=float(test.pvalue), n=n, df=len(groups) - 1, df2=n - len(groups))


def lee_bounds(
    first: ArrayLike, randomised_first: float, second: ArrayLike, randomised_second: float
) -> tuple[float, float]:
    """Lee's (2009) bounds on the difference among people who would have given an outcome in either condition.

    The group that kept the larger share is trimmed to the other's share, from above and from below.
    """
    a, b = np.sort(present(first)), np.sort(present(second))
    if not (len(a) and len(b)):
        return nan, nan
    share = min(len(a) / randomised_first, len(b) / randomised_second)
    keep_a, keep_b = share * randomised_first, share * randomised_second
    return _mean_of_first(a, keep_a) - _mean_of_first(b[::-1], keep_b), (
        _mean_of_first(a[::-1], keep_a) - _mean_of_first(b, keep_b)
    )


def _mean_of_first(values: Floats, keep: float) -> float:
    """The mean of the first `keep` values. If `keep` is not whole, the value at the cut counts in part."""
    return float(np.average(values, weights=np.clip(keep - np.arange(len(values)), 0, 1)))
