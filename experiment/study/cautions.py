"""Warnings: what a valid study file probably does not mean."""

from collections.abc import Iterator
from random import Random

from experiment.study.hands import least_dealt
from experiment.study.kinds import Show
from experiment.study.model import Study
from experiment.study.steps import Order, Repeat
from experiment.study.timeline import Placed
from experiment.study.wording import placeholders_in
from iat.tables import listing


def cautions(study: Study) -> list[str]:
    """A line for each warning, with its key and its cause."""
    return [*_late_measures(study), *_unasked_questions(study), *_undrawn_stimuli(study), *_repeated_stimuli(study)]


def _late_measures(study: Study) -> Iterator[str]:
    """To adjust for something that the manipulation may have changed biases the estimate of its effect."""
    analysis = study.analysis
    named = [(key, name) for key in ("covariates", "moderators") for name in getattr(analysis, key)]
    named += [(f"outcomes[{n}].before", each.before) for n, each in enumerate(analysis.outcomes, 1) if each.before]
    manipulated = (
        {placed.step.id for placed in study.timelines.distinct() if _differs(study, placed)} if named else set()
    )
    for key, name in named:
        measure = study.measures(1)[name]
        if measure.question and study.questions[measure.question].stable:
            continue
        if cause := next(_manipulations_before(study, measure.step, manipulated), None):
            stable = f", or set questions.{measure.question}.stable = true if nothing can change the answer"
            yield (
                f"analysis.{key}: {name} is not taken before “{cause}”, which differs between conditions and so may "
                f"change it; take it earlier{stable if measure.question else ''}"
            )


def _differs(study: Study, placed: Placed) -> bool:
    """Whether a step is not the same for every condition."""
    step = placed.step
    texts = [*step.texts(study), *(text for key in step.asks for text in study.questions[key].texts)]
    used = {name for _, text in texts for name in placeholders_in(text)} & placed.condition.values.keys()
    whens = [step.when, *(variant["when"] for variant in step.variants)]
    return any(len({each.matches(when) for each in study.conditions}) > 1 for when in whens) or any(
        len({each.values[name] for each in study.conditions}) > 1 for name in used
    )


def _manipulations_before(study: Study, step_id: str, manipulated: set[str]) -> Iterator[str]:
    """Those of the steps that someone may have met by the time they finish that one."""
    for condition in study.conditions:
        steps = study.timelines.steps(condition.id, 1)
        if step_id not in steps:
            continue
        passed = False
        for key, other in steps.items():
            shared = [parent for parent in other.parents if any(parent is own for own in steps[step_id].parents)]
            comes_round = any(isinstance(parent, Repeat) and parent.count(study) > 1 for parent in shared)
            if key in manipulated and (not passed or comes_round or (shared and isinstance(shared[-1], Order))):
                yield key
            passed = passed or key == step_id


def _unasked_questions(study: Study) -> Iterator[str]:
    asked = {key for placed in study.timelines.distinct() for key in placed.step.asks}
    asked |= {key for job in study.coding.values() for key in job.questions}
    return (f"questions.{key}: no step or coding job asks it" for key in study.questions if key not in asked)


def _undrawn_stimuli(study: Study) -> Iterator[str]:
    """A misspelt item or attribute would keep a row out of every draw unnoticed."""
    eligible: dict[str, set[str]] = {key: set() for key in study.stimuli}
    for placed in study.timelines.distinct():
        if isinstance(step := placed.step, Show):
            pool = study.stimuli[step.stimuli]
            for item in study.lists[placed.repeat.over] if placed.repeat and pool.has_items else [None]:
                eligible[step.stimuli].update(*(cards for cards, _ in step.needs(pool, item)))
    for key, pool in study.stimuli.items():
        if left := [row.id for row in pool.rows if row.id not in eligible[key]]:
            yield f"stimuli.{key}: no step can draw {listing(left)}; check the spelling of their items and attributes"


def _repeated_stimuli(study: Study) -> list[str]:
    """Name each step whose rounds draw more stimuli than its pool has for them."""
    found = {}
    for placed in study.timelines.distinct():
        if isinstance(step := placed.step, Show) and step.draw and not (pool := study.stimuli[step.stimuli]).has_items:
            needs = [(cards, size * placed.rounds) for cards, size in step.needs(pool, None)]
            if least_dealt({}, needs, Random(0)) is None:
                found[step.id] = (
                    f"steps.{step.id}.draw: {step.stimuli} has too few stimuli for {placed.rounds} rounds, "
                    "so each participant sees some of them again"
                )
    return list(found.values())
