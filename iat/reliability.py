"""Figures for a whole sample: exclusion rates, split-half reliability and Cronbach's alpha."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from iat.scoring import (
    TOO_FAST,
    Algorithm,
    Floats,
    Trials,
    divisor_latencies,
    positions,
    ratio,
    rule_of,
    score,
    standardise,
    treated_latencies,
)


@dataclass(frozen=True)
class Summary:
    """The statistics of a whole sample. One that cannot be computed is NaN."""

    people: int
    complete: int  # people with trials in all the scored blocks
    scored: int
    too_fast: int
    too_fast_rate: float  # among the complete
    timeouts: int
    timeout_rate: float  # among all recorded trials, excluded people's too
    below_floor_rate: float  # likewise
    error_rate: float  # among scored people's trials within the cut-offs
    mean_d: float
    sd_d: float
    split_half_r: float
    reliability: float  # split_half_r after the Spearman-Brown correction
    alpha_practice: float
    alpha_critical: float
    alpha: float


def summarise(trials: Trials, algorithm: str | Algorithm = "d1") -> Summary:
    """Describe the sample. Reliability and alpha are over the scored people."""
    rule = rule_of(algorithm)
    scores = score(trials, rule)
    scored = scores.excluded == ""
    d = scores.d[scored]
    recorded = scores.usable + scores.timeouts + scores.below_floor
    complete = int((scores.block_trials > 0).all(axis=1).sum())
    too_fast = int((scores.excluded == TOO_FAST).sum())

    trials = trials.after_lead_in(rule)
    latency = np.where(scored[trials.person], treated_latencies(trials, rule), np.nan)
    r = _correlation(*split_halves(trials, latency, rule))
    items = _items(trials, latency, rule.pairs)
    return Summary(
        people=trials.people,
        complete=complete,
        scored=len(d),
        too_fast=too_fast,
        too_fast_rate=float(ratio(too_fast, complete)),
        timeouts=int(scores.timeouts.sum()),
        timeout_rate=float(ratio(scores.timeouts.sum(), recorded.sum())),
        below_floor_rate=float(ratio(scores.below_floor.sum(), recorded.sum())),
        error_rate=float(ratio(scores.errors[scored].sum(), scores.usable[scored].sum())),
        mean_d=float(ratio(d.sum(), len(d))),
        sd_d=float(d.std(ddof=1)) if len(d) > 1 else math.nan,
        split_half_r=r,
        reliability=2 * r / (1 + r) if r > -1 + 1e-12 else math.nan,
        alpha_practice=_alpha(items[0]) if rule.pairs > 1 else math.nan,
        alpha_critical=_alpha(items[-1]),
        alpha=_alpha(np.hstack(items)),
    )


def split_halves(trials: Trials, latency: Floats, algorithm: str | Algorithm = "d1") -> tuple[Floats, Floats]:
    """Each person's D from the odd and from the even trials, once each block is sorted by stimulus."""
    rule = rule_of(algorithm)
    cells, divisor = trials.cells(rule.pairs), divisor_latencies(trials, latency, rule)
    stimuli, rank = np.unique(trials.stimulus, return_inverse=True)
    order = np.argsort(cells * len(stimuli) + rank, kind="stable")
    first = positions(cells[order]) % 2 == 0
    odd, even = (
        standardise(cells[half], latency[half], None if divisor is None else divisor[half], trials.people, rule.pairs)
        for half in (order[first], order[~first])
    )
    return odd[2].mean(axis=1), even[2].mean(axis=1)


def _correlation(x: Floats, y: Floats) -> float:
    both = ~np.isnan(x + y)
    if both.sum() < 2 or np.ptp(x[both]) == 0 or np.ptp(y[both]) == 0:
        return math.nan
    return float(np.corrcoef(x[both], y[both])[0, 1])


def _items(trials: Trials, latency: Floats, pairs: int) -> list[Floats]:
    """For each pair of blocks, the compatible minus the incompatible latency at each place in them."""
    cells, size = trials.cells(pairs), trials.people * 2 * pairs
    usable = np.bincount(cells[~np.isnan(latency)], minlength=size).reshape(trials.people, 2 * pairs)
    scored = usable.any(axis=1)
    if scored.sum() < 2:
        return [np.empty((0, 0))] * pairs
    widths = [Counter(counts.tolist()).most_common(1)[0][0] for counts in usable[scored].T]
    order = np.argsort(cells, kind="stable")
    cells, latency = cells[order], latency[order]
    place = positions(cells)
    kept = place < max(widths)
    grid = np.full((size, max(widths)), np.nan)
    grid[cells[kept], place[kept]] = latency[kept]
    blocks = grid.reshape(trials.people, 2 * pairs, -1)
    differences = (blocks[:, :pairs] - blocks[:, pairs:])[scored]
    return [differences[:, pair, : min(widths[pair], widths[pairs + pair])] for pair in range(pairs)]


def _alpha(items: Floats) -> float:
    """Cronbach's alpha, with each covariance over the people who have both items."""
    present = (~np.isnan(items)).astype(np.float64)
    values = np.nan_to_num(items - ratio(np.nansum(items, axis=0), present.sum(axis=0)))
    pairs, sums = present.T @ present, values.T @ present
    covariance = ratio(values.T @ values - ratio(sums * sums.T, pairs), pairs - 1)
    varies = np.diag(covariance) > 1e-9
    covariance, k = covariance[np.ix_(varies, varies)], int(varies.sum())
    if k < 2:
        return math.nan
    return k / (k - 1) * (1 - float(ratio(np.trace(covariance), covariance.sum())))
