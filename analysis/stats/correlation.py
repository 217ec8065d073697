"""Pearson's and Kendall's correlations. Pairs that lack either value are dropped."""

from dataclasses import replace
from math import asinh, atanh, copysign, inf, isnan, sqrt, tanh

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from analysis.page import Result
from analysis.stats.groups import Floats, varies
from analysis.stats.regression import least_squares


def robust_pearson(first: ArrayLike, second: ArrayLike) -> Result:
    """Pearson's r, with the HC2 test of the slope of the second on the first, which allows for unequal variances.

    The interval lies around Fisher's z, with the slope's margin in place of the usual one. So it leaves out 0 exactly
    when the test rejects, and for normal scores is about the usual interval.
    """
    x, y = _complete(first, second)
    if len(x) < 3 or not (varies(x) and varies(y)):
        return Result(n=len(x))
    r = float(np.corrcoef(x, y)[0, 1])
    slope = least_squares(pd.Series(y), pd.DataFrame({"x": x})).term("x")
    if isnan(slope.p):
        return Result(estimate=r, n=len(x))
    margin = asinh((slope.ci_high - slope.estimate) * x.std() / (y - slope.estimate * x).std())
    return replace(slope, estimate=r, se=np.nan, ci_low=tanh(atanh(r) - margin), ci_high=tanh(atanh(r) + margin))


def pearson(first: ArrayLike, second: ArrayLike) -> Result:
    """Pearson's r with its usual test, as the paper has it over items."""
    x, y = _complete(first, second)
    if len(x) < 3 or not (varies(x) and varies(y)):
        return Result(n=len(x))
    test = stats.pearsonr(x, y)
    r, df = float(test.statistic), len(x) - 2
    t = r * sqrt(df / (1 - r**2)) if abs(r) < 1 else copysign(inf, r)
    low, high = test.confidence_interval() if len(x) > 3 else (-1.0, 1.0)
    return Result(estimate=r, statistic=t, p=float(test.pvalue), n=len(x), ci_low=low, ci_high=high, df=df)


def kendall(first: ArrayLike, second: ArrayLike) -> Result:
    """Kendall's tau-b, and its z with the correction for ties."""
    x, y = _complete(first, second)
    n = len(x)
    if n < 3 or not (varies(x) and varies(y)):
        return Result(n=n)
    test = stats.kendalltau(x, y, method="asymptotic")
    # scipy does not return z, and its p underflows long before z is too large to report.
    pairs, triples, spread = _tie_sums(np.array([n]))
    x_pairs, x_triples, x_spread = _tie_sums(np.unique(x, return_counts=True)[1])
    y_pairs, y_triples, y_spread = _tie_sums(np.unique(y, return_counts=True)[1])
    score = test.statistic * sqrt((pairs - x_pairs) * (pairs - y_pairs)) / 2
    variance = (
        (spread - x_spread - y_spread) / 18 + x_pairs * y_pairs / (2 * pairs) + x_triples * y_triples / (9 * triples)
    )
    return Result(estimate=float(test.statistic), statistic=float(score / sqrt(variance)), p=float(test.pvalue), n=n)


def _tie_sums(counts: ArrayLike) -> tuple[float, float, float]:
    t = np.asarray(counts, dtype=float)
    pairs = t * (t - 1)
    return pairs.sum(), (pairs * (t - 2)).sum(), (pairs * (2 * t + 5)).sum()


def _complete(first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats]:
    x, y = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    both = ~(np.isnan(x) | np.isnan(y))
    return x[both], y[both]
