"""The value that an outcome's mean is tested against."""

from itertools import combinations
from statistics import fmean

from experiment.study.analysis import Outcome
from experiment.study.iat import Sorting
from experiment.study.kinds import Show
from experiment.study.model import Study
from experiment.study.questions import Choice, NumberBox, Question, Slider
from experiment.study.timeline import Placed


def against(study: Study, outcome: Outcome) -> float | None:
    """Return the outcome's `against`, or else its default. None means that its mean cannot be tested."""
    if outcome.against is not None or outcome.absolute:
        return outcome.against
    own = neutral(study, outcome.measure, outcome.wave)
    if not outcome.minus:
        return own
    # Two picks can differ by chance alone, if more stimuli of one kind are shown.
    other = neutral(study, outcome.minus, outcome.wave)
    return 0.0 if own is None or other is None else round(own - other, 12)


def neutral(study: Study, name: str, wave: int) -> float | None:
    """Return a measure's mean if nobody leant either way: 0 for a D or a centred scale, and chance for a pick."""
    measure = study.measures(wave)[name]
    step = study.steps[measure.step]
    if measure.question:
        return 0.0 if _is_centred(study.questions[measure.question]) else None
    if isinstance(step, Sorting):
        return 0.0 if measure.key == "d" else None
    if not isinstance(step, Show):
        return None
    attribute, value = step.picks(study)[measure.key]
    places = (each for each in study.timelines.distinct() if (each.wave, each.step.id) == (wave, step.id))
    shares = {share for placed in places for share in _chance_shares(study, placed, attribute, value)}
    return shares.pop() if len(shares) == 1 else None


def _is_centred(question: Question) -> bool:
    if isinstance(question, Slider | NumberBox):
        return question.min == -question.max
    return isinstance(question, Choice) and sorted(question.values) == sorted(-each for each in question.values)


def _chance_shares(study: Study, placed: Placed, attribute: str, value: str) -> list[float | None]:
    """Return nothing if the step has no such pick here, and else its share of the stimuli shown, or None if unknown."""
    step = placed.step
    assert isinstance(step, Show)
    pool, shares = study.stimuli[step.stimuli], []
    if not (step.pick and attribute in pool.attributes):
        return []
    for item in study.lists[placed.repeat.over] if placed.repeat and pool.has_items else [None]:
        cards, sizes = zip(*step.needs(pool, item), strict=True)
        parts = [fmean(pool.by_id[card].value_of(attribute) == value for card in part) for part in cards]
        # Where two parts of a draw compete for stimuli, one takes from the other's mix.
        pairs = combinations(zip(cards, parts, strict=True), 2)
        if any(a != b and set(a) & set(b) and {one, other} - {0, 1} for (a, one), (b, other) in pairs):
            return [None]
        shares.append(fmean(parts, sizes))
    return [round(fmean(shares), 12)]
