"""Scoring a file's people: each one's D, reason and flags, the figures of each group, and what looks wrong."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from iat.design import TASKS
from iat.formats.sample import UNTRAINED, Sample
from iat.reliability import Summary, join_scores, score_and_summarise
from iat.scoring import Algorithm, Flags, Integers, Scores, Trials, algorithm_for, rule_of
from iat.tables import listing
from iat.timing import unnatural

PAIRINGS = ("compatible", "incompatible")

_BATCH_PEOPLE = 500
# Where trials can pass without a response and are left out, blocks differ in length as a matter of course.
_SLACK_WITH_DEADLINE = 0.25


@dataclass(frozen=True)
class Group:
    """The people of one wave and step, or everyone if the file has none."""

    title: str
    people: Integers
    summary: Summary


@dataclass(frozen=True)
class Results:
    """One task's results. The arrays have a row for each person of the sample."""

    sample: Sample
    algorithm: str
    rule: Algorithm
    scores: Scores
    reasons: NDArray[np.object_]
    flags: dict[str, Flags]
    first_pairing: NDArray[np.object_]
    usual_lengths: list[int]  # of each pair's blocks
    groups: list[Group]

    def scored(self, group: Group) -> Integers:
        return np.compress(self.scores.excluded[group.people] == "", group.people)

    def exclusions(self, group: Group) -> list[tuple[str, int]]:
        return [(reason, count) for reason, count in Counter(self.reasons[group.people]).most_common() if reason]

    def flag_counts(self, group: Group) -> dict[str, int]:
        """How many scored people have each flag."""
        scored = self.scored(group)
        return {flag: int(holds[scored].sum()) for flag, holds in self.flags.items() if holds[scored].any()}

    def by_order(self, group: Group) -> dict[str, Integers]:
        """The scored people who had each pairing first."""
        scored = self.scored(group)
        return {pairing: scored[self.first_pairing[scored] == pairing] for pairing in PAIRINGS}

    def with_several_sittings(self) -> list[str]:
        """Return the ids that have far more trials than is usual in every block, or come back to a block."""
        doubled = np.flatnonzero((self.scores.block_trials > 1.5 * np.tile(self.usual_lengths, 2)).all(axis=1))
        return list(dict.fromkeys([*(self.sample.participants[person] for person in doubled), *self.sample.returning]))

    def warnings(self) -> list[str]:
        """The gravest first."""
        found = []
        for group in self.groups:
            orders = [pairing for pairing, people in self.by_order(group).items() if len(people)]
            if len(orders) == 1 and group.summary.scored > 1:
                found.append(
                    f"nobody was counterbalanced{group.title and f' in wave {group.title}'}: all "
                    f"{group.summary.scored:,} scored people had the {orders[0]} pairing first. "
                    + (self.sample.order_advice or "The effect of that order is part of every D.")
                )
        if names := listing(self.with_several_sittings(), 10):
            found.append(f"these ids seem to cover more than one sitting, and each gets a single D: {names}")
        if self.rule.lead_in and set(self.usual_lengths) == {TASKS[self.sample.task].lengths[-1] - self.rule.lead_in}:
            found.append(
                f"the first {self.rule.lead_in} trials of each block are dropped, but the blocks' length suggests that "
                "they are already gone; if so, put them back"
            )
        return found + self.sample.warnings


def score_sample(sample: Sample, iat_algorithm: str, *, sd_before_penalty: bool = False) -> Results:
    algorithm = algorithm_for(sample.task, iat_algorithm)
    rule = replace(rule_of(algorithm), pairs=sample.responses.pairs)
    if sd_before_penalty and sample.task == "iat":
        rule = replace(rule, sd_of="unpenalised")
    deadline = TASKS[sample.task].deadline_ms is not None
    odd_timing = np.zeros(len(sample.participants), dtype=bool)

    def batches(people: Integers) -> Iterator[Trials]:
        for start in range(0, len(people), _BATCH_PEOPLE):
            some = people[start : start + _BATCH_PEOPLE]
            trials = sample.responses.trials(some)
            odd_timing[some] = unnatural(
                trials.person, trials.cells(rule.pairs), trials.latency, trials.error, len(some), has_deadline=deadline
            )
            yield trials

    parts, groups = [], []
    for title, people in _groups(sample).items():
        part, summary = score_and_summarise(batches(people), rule)
        parts.append(part)
        groups.append(Group(title, people, summary))
    scores = join_scores(parts, np.argsort(np.concatenate([group.people for group in groups])))

    reasons = scores.excluded.copy()
    reasons[list(sample.reasons)] = list(sample.reasons.values())
    usual = [_commonest(scores.block_trials[:, pair :: rule.pairs]) for pair in range(rule.pairs)]
    flags = _flags(sample, scores, usual) | {"unnatural timing": odd_timing}
    first_pairing = np.array(sample.first_pairing, dtype=object)
    return Results(sample, algorithm, rule, scores, reasons, flags, first_pairing, usual, groups)


def _groups(sample: Sample) -> dict[str, Integers]:
    parts = [sample.columns[name] for name in ("wave", "step") if name in sample.columns]
    titles = np.array([", ".join(part[person] for part in parts) for person in range(len(sample.participants))])
    return {title: np.flatnonzero(titles == title) for title in sorted(set(titles.tolist()))}


def _commonest(lengths: Integers) -> int:
    """On a tie, the longer."""
    counts = Counter(lengths[lengths > 0].tolist())
    return int(max(counts, key=lambda length: (counts[length], length), default=0))


def _flags(sample: Sample, scores: Scores, usual_lengths: list[int]) -> dict[str, Flags]:
    lengths, usual = scores.block_trials, np.tile(usual_lengths, 2)
    slack = _SLACK_WITH_DEADLINE if TASKS[sample.task].deadline_ms else 0
    flags: dict[str, Flags] = {
        "short block": ((lengths > 0) & (lengths < usual * (1 - slack))).sum(axis=1) > 0,
        "long block": (lengths > usual * (1 + slack)).sum(axis=1) > 0,
        "missing latency": (scores.missing > 0) & (not slack),
        "low accuracy": scores.inaccurate,
    }
    for flag, people in sample.flags.items():
        flags[flag] = np.isin(np.arange(len(lengths)), list(people))
    if UNTRAINED in flags:
        # Whoever left early lacks later training too, and has a reason that says more.
        flags[UNTRAINED] &= (lengths > 0).all(axis=1)
    return flags
