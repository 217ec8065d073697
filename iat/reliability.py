"""Figures for a whole sample: exclusion rates, split-half reliability and Cronbach's alpha."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from iat.scoring import (
    TOO_FAST,
    Algorithm,
    Flags,
    Floats,
    Integers,
    Scores,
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


@dataclass(frozen=True)
class _Timeline:
    """Scored people's treated latencies, block by block in the order shown. The counts are people by blocks."""

    latency: Floats
    sizes: Integers
    usable: Integers


def summarise(trials: Trials, algorithm: str | Algorithm = "d1") -> Summary:
    """Describe the sample. Reliability and alpha are over the scored people."""
    return score_and_summarise([trials], rule_of(algorithm))[1]


def score_and_summarise(batches: Iterable[Trials], rule: Algorithm) -> tuple[Scores, Summary]:
    """Score a sample that comes some people at a time, so that a large one needs little memory."""
    parts, halves, timelines = [], [], []
    for batch in batches:
        parts.append(score(batch, rule))
        trials = batch.after_lead_in(rule).of(parts[-1].excluded == "")
        latency = treated_latencies(trials, rule)
        halves.append(split_halves(trials, latency, rule))
        timelines.append(_timeline(trials, latency, rule.pairs))
    scores = join_scores(parts)
    scored = scores.excluded == ""
    d = scores.d[scored]
    recorded = scores.usable + scores.timeouts + scores.below_floor
    complete = int((scores.block_trials > 0).all(axis=1).sum())
    too_fast = int((scores.excluded == TOO_FAST).sum())

    r = _correlation(*np.concatenate(halves, axis=1))
    covariance, pair = _item_covariance(timelines, rule.pairs)
    return scores, Summary(
        people=len(scored),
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
        alpha_practice=_alpha(covariance, pair == 0) if rule.pairs > 1 else math.nan,
        alpha_critical=_alpha(covariance, pair == rule.pairs - 1),
        alpha=_alpha(covariance, pair >= 0),
    )


def join_scores(parts: Sequence[Scores], order: Integers | slice = slice(None)) -> Scores:
    return Scores(*(np.concatenate([getattr(part, each.name) for part in parts])[order] for each in fields(Scores)))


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


def _timeline(trials: Trials, latency: Floats, pairs: int) -> _Timeline:
    cells, shape = trials.cells(pairs), (trials.people, 2 * pairs)
    sizes, usable = (np.bincount(some, minlength=math.prod(shape)) for some in (cells, cells[~np.isnan(latency)]))
    return _Timeline(latency[np.argsort(cells, kind="stable")], sizes.reshape(shape), usable.reshape(shape))


def _item_covariance(timelines: Sequence[_Timeline], pairs: int) -> tuple[Floats, Integers]:
    """Each covariance of alpha's items, over the people who have both, and the pair of blocks of each item.

    An item is the compatible minus the incompatible latency at one place in a pair of blocks.
    """
    usable = np.concatenate([timeline.usable for timeline in timelines])
    if len(usable) < 2:
        return np.empty((0, 0)), np.empty(0, dtype=np.intp)
    usual = np.array([Counter(counts.tolist()).most_common(1)[0][0] for counts in usable.T])
    widths = usual.reshape(2, pairs).min(axis=0)
    pair = np.repeat(np.arange(pairs), widths)
    both, sums, products = np.zeros((3, len(pair), len(pair)))
    centre = None
    for items in _items(timelines, pair):
        present = (~np.isnan(items)).astype(np.float64)
        if centre is None:
            # Any centre gives the same covariances; one near the mean keeps their precision.
            centre = np.nan_to_num(ratio(np.nansum(items, axis=0), present.sum(axis=0)))
        values = np.nan_to_num(items - centre)
        both += present.T @ present
        sums += values.T @ present
        products += values.T @ values
    return ratio(products - ratio(sums * sums.T, both), both - 1), pair


def _items(timelines: Sequence[_Timeline], pair: Integers) -> Iterator[Floats]:
    place = positions(pair)
    for timeline in timelines:
        if len(sizes := timeline.sizes):
            starts = np.cumsum(sizes).reshape(sizes.shape) - sizes
            compatible, incompatible = (
                np.where(place < sizes[:, block], timeline.latency.take(starts[:, block] + place, mode="clip"), np.nan)
                for block in (pair, pair + sizes.shape[1] // 2)
            )
            yield compatible - incompatible


def _alpha(covariance: Floats, chosen: Flags) -> float:
    """Cronbach's alpha of the chosen items, without those that do not vary."""
    varies = chosen & (np.diag(covariance) > 1e-9)
    covariance, k = covariance[np.ix_(varies, varies)], int(varies.sum())
    if k < 2:
        return math.nan
    return k / (k - 1) * (1 - float(ratio(np.trace(covariance), covariance.sum())))
