"""D scores of the sorting tasks, for many people at once. No score depends on anyone else's trials."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from iat.design import BRIEF_LEAD_IN

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]

TIMEOUT_MS = 10_000
FAST_MS = 300
MAX_FAST_SHARE = 0.10

# The order of the columns wherever an array has one for each scored block: the compatible block of each pair, then
# the incompatible ones. These are their names in an IAT.
BLOCKS = ("compatible_practice", "compatible_critical", "incompatible_practice", "incompatible_critical")

# Reasons for having no score.
NO_TRIALS = "no trials"
MISSING_BLOCK = "missing block"
TOO_FAST = "too fast"
NO_USABLE_TRIALS = "no usable trials in a block"
NO_VARIANCE = "latencies do not vary"


@dataclass(frozen=True)
class Algorithm:
    """A variant of D, which is the mean over pairs of blocks of their difference divided by their SD."""

    floor_ms: float = 0  # faster trials are dropped
    penalty_ms: float = 0  # an error becomes its block's mean plus this,
    penalty_sds: float = 0  # or plus so many of the block's SDs
    penalty_base: Literal["correct", "all"] = "correct"  # the trials of that mean
    # The trials of the divisor: as they enter the means, before errors are replaced, or the correct ones alone.
    sd_of: Literal["treated", "unpenalised", "correct"] = "treated"
    pairs: int = 2
    lead_in: int = 0  # so many trials at the start of each block are dropped
    ceiling_ms: float = TIMEOUT_MS  # slower trials are dropped
    clip_ms: tuple[float, float] | None = None  # the remaining latencies are brought within these
    # The trials of which at most `MAX_FAST_SHARE` may be under `FAST_MS`. With None, nobody is too fast.
    fast_among: Literal["recorded", "under_ceiling"] | None = "recorded"
    min_accuracy: float = 0  # whoever is below it in a block is marked, and still scored


# The IAT's, from Greenwald, Nosek and Banaji (2003).
ALGORITHMS = {
    "d1": Algorithm(),
    "d2": Algorithm(floor_ms=400),
    "d3": Algorithm(penalty_sds=2),
    "d4": Algorithm(penalty_ms=600),
    "d5": Algorithm(floor_ms=400, penalty_sds=2),
    "d6": Algorithm(floor_ms=400, penalty_ms=600),
}
# The other tasks have one each, from Nosek et al. (2014) and from Karpinski and Steinman (2006).
TASK_ALGORITHMS = {
    "brief_iat": Algorithm(lead_in=BRIEF_LEAD_IN, clip_ms=(400, 2000), fast_among="under_ceiling"),
    "single_iat": Algorithm(
        floor_ms=350,
        penalty_ms=400,
        penalty_base="all",
        sd_of="correct",
        pairs=1,
        ceiling_ms=math.inf,
        fast_among=None,
        min_accuracy=0.75,  # the rule of the R package implicitMeasures, and not of the paper
    ),
}


@dataclass
class Trials:
    """A row for each trial of the scored blocks, in presentation order.

    `person` counts from 0 to `people` - 1. `latency` is in ms; NaN or a negative value is a missing trial.
    `critical` is the trial's pair of blocks, from 0: in an IAT, false for practice and true for the critical blocks.
    `stimulus`, numbers or strings, only orders the split halves.
    """

    person: Integers
    compatible: Flags
    critical: NDArray[Any]
    latency: Floats
    error: Flags
    stimulus: NDArray[Any]
    people: int

    def __post_init__(self) -> None:
        self.person = np.asarray(self.person, dtype=np.intp)
        self.compatible = np.asarray(self.compatible, dtype=bool)
        pair = np.asarray(self.critical)
        self.critical = pair.astype(np.intp if pair.dtype.kind in "iu" and (pair > 1).any() else bool, copy=False)
        self.latency = np.asarray(self.latency, dtype=np.float64)
        self.error = np.asarray(self.error, dtype=bool)
        self.stimulus = np.asarray(self.stimulus)
        columns = (self.person, self.compatible, self.critical, self.latency, self.error, self.stimulus)
        if {column.shape for column in columns} != {(self.person.size,)}:
            raise ValueError("the trial arrays must be one-dimensional and of equal length")
        if self.person.size and not 0 <= self.person.min() <= self.person.max() < self.people:
            raise ValueError(f"person must be from 0 to people - 1, and people is {self.people}")

    def of(self, chosen: Flags) -> "Trials":
        """The trials of the people for whom `chosen` is true, with those people numbered afresh."""
        if chosen.all():
            return self
        rows = chosen[self.person]
        return self._rows(rows, (np.cumsum(chosen) - 1)[self.person[rows]], int(chosen.sum()))

    def after_lead_in(self, rule: Algorithm) -> "Trials":
        """Without the trials that the algorithm drops from the start of each block."""
        if not rule.lead_in:
            return self
        cells, rows = self.cells(rule.pairs), np.empty(self.person.size, dtype=bool)
        order = np.argsort(cells, kind="stable")
        rows[order] = positions(cells[order]) >= rule.lead_in
        return self._rows(rows, self.person[rows], self.people)

    def _rows(self, rows: Flags, person: Integers, people: int) -> "Trials":
        columns = self.compatible[rows], self.critical[rows], self.latency[rows], self.error[rows], self.stimulus[rows]
        return Trials(person, *columns, people)

    def cells(self, pairs: int = 2) -> Integers:
        """Each trial's place in a flattened people by blocks array."""
        if self.critical.size and not 0 <= self.critical.min() <= self.critical.max() < pairs:
            raise ValueError(f"critical must be from 0 to {pairs - 1}, since the algorithm's pairs is {pairs}")
        cells: Integers = (self.person * 2 + ~self.compatible) * pairs + self.critical
        return cells


@dataclass(frozen=True)
class Scores:
    """A row for each person. The scores, means, SDs and error rate of an excluded person are NaN.

    "Critical" is the last pair of blocks, and "practice" the first of several. Only `block_trials` counts a lead-in.
    """

    d: Floats
    excluded: NDArray[np.object_]
    d_practice: Floats
    d_critical: Floats
    block_means: Floats  # people by blocks, after any penalty
    sd_practice: Floats
    sd_critical: Floats
    error_rate: Floats  # among the trials within the cut-offs
    fast_rate: Floats  # under 300 ms, among the recorded trials, or those that the algorithm's rule counts
    block_trials: Integers  # people by blocks, recorded trials
    timeouts: Integers
    below_floor: Integers  # dropped by the algorithm's lower cut-off
    errors: Integers  # among the trials within the cut-offs
    missing: Integers  # trials with a negative latency or none
    usable: Integers  # trials within the cut-offs
    pair_d: Floats  # people by pairs
    pair_sd: Floats
    inaccurate: Flags  # under the algorithm's `min_accuracy` in some block, among the trials within the cut-offs


def score(trials: Trials, algorithm: str | Algorithm = "d1") -> Scores:
    """Score everyone. A positive D means faster answers in the compatible blocks."""
    rule, people = rule_of(algorithm), trials.people

    def by_block(cells: Integers) -> Integers:
        return np.bincount(cells, minlength=people * 2 * rule.pairs).reshape(people, 2 * rule.pairs)

    block_trials = by_block(trials.cells(rule.pairs)[trials.latency >= 0])
    trials = trials.after_lead_in(rule)
    cells, raw = trials.cells(rule.pairs), trials.latency

    def count(chosen: Flags) -> Integers:
        return np.bincount(trials.person[chosen], minlength=people)

    recorded, within = raw >= 0, _within_cut_offs(raw, rule)
    timeouts, fast = count(raw > rule.ceiling_ms), count(recorded & (raw < FAST_MS))
    counted = count(recorded) - (timeouts if rule.fast_among == "under_ceiling" else 0)
    usable, errors = by_block(cells[within]), by_block(cells[within & trials.error])
    latency = treated_latencies(trials, rule)
    means, sds, parts = standardise(cells, latency, divisor_latencies(trials, latency, rule), people, rule.pairs)

    # The most basic reason is written last, so that it is the one that stays.
    excluded = np.full(people, "", dtype=object)
    excluded[np.isnan(parts).any(axis=1)] = NO_VARIANCE
    excluded[np.isnan(means).any(axis=1)] = NO_USABLE_TRIALS
    if rule.fast_among:
        excluded[fast > counted * MAX_FAST_SHARE] = TOO_FAST
    excluded[(block_trials == 0).any(axis=1)] = MISSING_BLOCK
    excluded[(block_trials == 0).all(axis=1)] = NO_TRIALS

    error_rate, none = ratio(errors.sum(axis=1), usable.sum(axis=1)), np.full(people, np.nan)
    for values in (means, sds, parts, error_rate):
        values[excluded != ""] = np.nan
    return Scores(
        d=parts.mean(axis=1),
        excluded=excluded,
        d_practice=parts[:, 0] if rule.pairs > 1 else none,
        d_critical=parts[:, -1],
        block_means=means,
        sd_practice=sds[:, 0] if rule.pairs > 1 else none,
        sd_critical=sds[:, -1],
        error_rate=error_rate,
        fast_rate=ratio(fast, counted),
        block_trials=block_trials,
        timeouts=timeouts,
        below_floor=count(recorded & (raw < rule.floor_ms)),
        errors=errors.sum(axis=1),
        missing=count(~recorded),
        usable=usable.sum(axis=1),
        pair_d=parts,
        pair_sd=sds,
        inaccurate=(usable - errors < rule.min_accuracy * usable).sum(axis=1) > 0,
    )


def rule_of(algorithm: str | Algorithm) -> Algorithm:
    """An algorithm, or the one of that name."""
    if isinstance(algorithm, Algorithm):
        return algorithm
    named = ALGORITHMS | TASK_ALGORITHMS
    if algorithm not in named:
        raise ValueError(f"the algorithm is {algorithm!r}; it must be one of {', '.join(named)}")
    return named[algorithm]


def algorithm_for(task: str, iat_algorithm: str) -> str:
    """The name of the algorithm that scores a task, given the one that was chosen for IATs."""
    return task if task in TASK_ALGORITHMS else iat_algorithm


def treated_latencies(trials: Trials, algorithm: str | Algorithm) -> Floats:
    """Each trial's latency as it enters a mean: NaN outside the cut-offs, and replaced if it is a penalised error."""
    rule = rule_of(algorithm)
    latency = _unpenalised(trials, rule)
    if not (rule.penalty_ms or rule.penalty_sds):
        return latency
    cells = trials.cells(rule.pairs)
    base = latency if rule.penalty_base == "all" else np.where(trials.error, np.nan, latency)
    count, mean, squares = _moments(cells, base, trials.people * 2 * rule.pairs)
    penalty = rule.penalty_sds * _sd(squares, count) if rule.penalty_sds else rule.penalty_ms
    penalised = trials.error & ~np.isnan(latency)
    latency[penalised] = (mean + penalty)[cells[penalised]]
    return latency


def divisor_latencies(trials: Trials, treated: Floats, rule: Algorithm) -> Floats | None:
    """Each trial's latency as it enters an SD, or None if that is as it enters a mean."""
    if rule.sd_of == "treated":
        return None
    return np.where(np.isnan(treated) | (trials.error & (rule.sd_of == "correct")), np.nan, _unpenalised(trials, rule))


def standardise(
    cells: Integers, latency: Floats, divisor: Floats | None, people: int, pairs: int
) -> tuple[Floats, Floats, Floats]:
    """Block means (people by blocks), then the SD and the D of each pair of blocks (people by pairs)."""
    shape, size = (people, 2, pairs), people * 2 * pairs  # person, pairing, pair
    moments = _moments(cells, latency, size)
    means = moments[1].reshape(shape)
    count, mean, squares = (
        each.reshape(shape) for each in (moments if divisor is None else _moments(cells, divisor, size))
    )
    together = count.sum(axis=1)
    # A block may have a mean and still give the divisor no trial.
    between = np.nan_to_num(mean[:, 1] - mean[:, 0]) ** 2 * ratio(count.prod(axis=1), together)
    sds = _sd(squares.sum(axis=1) + between, together)
    return means.reshape(people, 2 * pairs), sds, (means[:, 1] - means[:, 0]) / sds


def positions(sorted_cells: Integers) -> Integers:
    """Each trial's place in its block, from 0."""
    sizes = np.bincount(sorted_cells)
    return np.arange(len(sorted_cells)) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def ratio(top: Any, bottom: Any) -> Floats:
    """Divide, with NaN wherever the divisor is not positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan), dtype=np.float64)


def _within_cut_offs(latency: Floats, rule: Algorithm) -> Flags:
    return (latency >= rule.floor_ms) & (latency <= rule.ceiling_ms)


def _unpenalised(trials: Trials, rule: Algorithm) -> Floats:
    latency = np.where(_within_cut_offs(trials.latency, rule), trials.latency, np.nan)
    return latency.clip(*rule.clip_ms) if rule.clip_ms else latency


def _moments(cells: Integers, values: Floats, size: int) -> tuple[Integers, Floats, Floats]:
    """Each cell's count, mean and sum of squared deviations, ignoring NaN."""
    present = ~np.isnan(values)
    cells, values = cells[present], values[present]
    count = np.bincount(cells, minlength=size)
    mean = ratio(np.bincount(cells, values, size), count)
    return count, mean, np.bincount(cells, (values - mean[cells]) ** 2, size).astype(np.float64)


def _sd(squares: Floats, count: Integers) -> Floats:
    """The sample SD; NaN if it is zero, which for equal fractional latencies means rounding noise."""
    sd = np.sqrt(ratio(squares, count - 1))
    return np.where(sd > 1e-9, sd, np.nan)
