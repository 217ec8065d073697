"""The rules of the `[analysis]` table. The paths of its mistakes start there."""

from collections.abc import Iterator

from experiment.design.measures import against, measures_of
from experiment.spec import Study
from experiment.spec.mistakes import Key, Mistake, repeated, undefined


def analysis_mistakes(study: Study) -> Iterator[Mistake]:
    plan, conditions = study.analysis, [condition.id for condition in study.conditions]
    yield from undefined(("baseline",), [plan.baseline], conditions)
    yield from undefined(("main",), plan.main, conditions)
    if plan.main and plan.baseline not in plan.main:
        yield Mistake(("main",), "it must include the baseline")
    for key in ("outcomes", "contrasts", "models"):
        yield from repeated((key,), [each.id for each in getattr(plan, key)])
    yield from _outcomes(study)
    yield from _predictors(study)
    yield from _tests(study)


def _not_a_number(study: Study, path: Key, name: str | None, wave: int) -> Iterator[Mistake]:
    measures = measures_of(study, wave)
    if name in measures and measures[name].is_text:
        yield Mistake(path, f"“{name}” is a text and not a number")
    elif name in measures and measures[name].options:
        yield Mistake(path, f"“{name}” is a choice and not a number; give its question `values`")
    else:
        yield from undefined(path, [name], (each for each in measures if not measures[each].options))


def _outcomes(study: Study) -> Iterator[Mistake]:
    for number, outcome in enumerate(study.analysis.outcomes):
        if outcome.wave > study.wave_count:
            yield Mistake(("outcomes", number, "wave"), f"the study has no wave {outcome.wave}")
        elif unknown := [
            mistake
            for key, wave in (("measure", outcome.wave), ("minus", outcome.wave), ("before", 1))
            for mistake in _not_a_number(study, ("outcomes", number, key), getattr(outcome, key), wave)
        ]:
            yield from unknown


def untestable_means(study: Study) -> Iterator[Mistake]:
    """Find primary means with nothing to test against. They stop only a launch: a report gives them without a test."""
    alone = {test.outcome for test in study.analysis.primary if not test.contrast and len(study.conditions) == 1}
    for number, outcome in enumerate(study.analysis.outcomes):
        if outcome.id in alone and against(study, outcome) is None:
            yield Mistake(
                ("analysis", "outcomes", number, "against"),
                f"it is missing, and the primary test of “{outcome.id}” needs a value to compare the mean with, "
                "such as the middle of the scale",
            )


def _predictors(study: Study) -> Iterator[Mistake]:
    plan, measures = study.analysis, {name: each for name, each in measures_of(study, 1).items() if not each.is_text}
    in_rounds = {placed.step.id for placed in study.timelines if placed.wave == 1 and placed.repeat}
    for key in ("covariates", "moderators"):
        for measure in map(measures.get, getattr(plan, key)):
            if measure and measure.options and measure.step in in_rounds:
                cause = f"{measure.name} is a choice in each round, and has no mean; give its options values"
                yield Mistake((key,), cause)
        yield from undefined((key,), getattr(plan, key), measures)
    names = [*(factor.id for factor in study.factors), *measures]
    for number, model in enumerate(plan.models):
        yield from _not_a_number(study, ("models", number, "outcome"), model.outcome, 1)
        terms = [name.strip() for term in model.terms for name in term.split(":")]
        yield from undefined(("models", number, "terms"), terms, names)
        yield from study.level_mistakes(("models", number, "when"), model.when)


def _tests(study: Study) -> Iterator[Mistake]:
    plan = study.analysis
    levels = {factor.id: [level.id for level in factor.levels] for factor in study.factors}
    for number, contrast in enumerate(plan.contrasts):
        yield from undefined(("contrasts", number, "factor"), [contrast.factor], levels)
        if contrast.factor in levels:
            yield from undefined(("contrasts", number, "first"), contrast.first, levels[contrast.factor])
            yield from undefined(("contrasts", number, "second"), contrast.second, levels[contrast.factor])
        if set(contrast.first) & set(contrast.second):
            yield Mistake(("contrasts", number), "a level is in both first and second")
    for number, test in enumerate(plan.primary):
        yield from undefined(("primary", number, "outcome"), [test.outcome], (each.id for each in plan.outcomes))
        yield from undefined(("primary", number, "contrast"), [test.contrast], (each.id for each in plan.contrasts))
        if test.contrast is None and len(study.conditions) > 1:
            yield Mistake(("primary", number, "contrast"), "it is missing, and the study has several conditions")
        if plan.primary.index(test) < number:
            yield Mistake(("primary", number), "it is there more than once")
