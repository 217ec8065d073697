"""How the answers to one question about an item, in the order in which they came, give its result.

A rule uses only as many labels as it asks for, and asks only for labels that it is sure to use. So a late or restored
label cannot overfill an item, and nobody is paid for a label that turns out not to be needed.
"""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple


class Verdict(NamedTuple):
    """How many labels a rule used and still needs, and its result. With none needed and no result, it is unresolved."""

    used: int
    needed: int
    result: str | None = None


def majority_or_one_more(labels: Sequence[str], coders: int) -> Verdict:
    """Decide by majority, and ask one more coder if the first ones have none."""
    for count in (coders, coders + 1):
        if len(labels) < count:
            return Verdict(len(labels), count - len(labels))
        if (winner := _majority(labels[:count])) is not None:
            return Verdict(count, 0, winner)
    return Verdict(coders + 1, 0)


def majority_replacing(replaced: str, labels: Sequence[str], coders: int) -> Verdict:
    """Decide by majority, asking another coder for each label `replaced`, until there are `coders` of those."""
    others: list[str] = []
    for used, label in enumerate(labels, 1):
        if label != replaced:
            others.append(label)
        if len(others) == coders:
            return Verdict(used, 0, _majority(others))
        if used - len(others) == coders:
            return Verdict(used, 0, replaced)
    return Verdict(len(labels), coders - max(len(others), len(labels) - len(others)))


def mean(labels: Sequence[str], coders: int) -> Verdict:
    """Decide by the mean of the numbers so far. The result is empty if every coder declined."""
    used = labels[:coders]
    numbers = [float(label) for label in used if label]
    result = str(round(fmean(numbers), 10) + 0.0) if numbers else "" if used else None
    return Verdict(len(used), coders - len(used), result)


def _majority(labels: Sequence[str]) -> str | None:
    label, count = Counter(labels).most_common(1)[0]
    return label if 2 * count > len(labels) else None
