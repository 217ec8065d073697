"""The one door from analysis to experiment: study files, and the data of the running study."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from analysis.data.analysis_plan import (
    Coded,
    Comparison,
    Contrast,
    Demographic,
    Factor,
    Measure,
    Outcome,
    PaperParts,
    Plan,
    Regression,
    Rounds,
)
from experiment.common.manuscript import blocks as manuscript
from experiment.common.manuscript.markdown import as_markdown
from experiment.common.manuscript.phrases import capital, listed
from experiment.common.manuscript.word import as_word
from experiment.common.redaction import without_ids
from experiment.design import preregistered as registered
from experiment.design.loading import bundled, parse_study
from experiment.design.measures import against, measures_of, neutral
from experiment.design.paper_layout import paper_layout, why_no_paper_layout
from experiment.design.prose.method import Method, method
from experiment.design.prose.references import references
from experiment.design.stored import load_resolved
from experiment.design.wide import WideColumn, wide_columns
from experiment.settings import SetupError
from experiment.spec import Study, StudyError
from experiment.spec.timeline import Placed
from experiment.upgrade import export_1
from experiment.upgrade.export_1 import has_short_names
from experiment.upgrade.study import current_stored, resolved_as_released
from iat.design import TASKS
from iat.tables import TableError

# For analysis.report.manuscript, which writes in the same words and formats as the preregistration.
__all__ = ["Method", "as_markdown", "as_word", "capital", "listed", "manuscript", "references"]
# For the reader of exports.
__all__ += ["Study", "WideColumn", "export_1", "resolved_as_released", "wide_columns", "without_ids"]

_Measures = dict[tuple[str, int], Measure]  # by name and wave


def write_live(stream: IO[bytes], names: Collection[str]) -> None:
    """Write a zip of the named files of the live data's export."""
    from experiment.live import write_chosen  # loads Flask and SQLAlchemy, which a report on files can do without

    try:
        write_chosen(stream, names)
    except (SetupError, StudyError) as error:
        raise TableError(str(error)) from None


def checked_study(source: str, name: str, tables: Path | dict[str, Any] | None = None) -> Study:
    """The study in a file's text, by today's rules and with today's defaults."""
    try:
        return parse_study(source, tables)
    except StudyError as error:
        raise TableError(f"{name}: {error}") from None


def stored_study(stored: dict[str, Any]) -> Study:
    """The study as it ran. No rule is checked again."""
    return load_resolved(current_stored(stored))


def read_plan(source: str, name: str, tables: Path | dict[str, Any] | None = None) -> Plan:
    """The plan in a study file's text."""
    return plan_for(checked_study(source, name, tables))


class Compared(NamedTuple):
    """A plan.json's hash and target, and how the study file differs from it, each as `KEY: what changed`."""

    hash: str
    target: int
    changes: list[str]
    unplanned: frozenset[str]  # the ids of the primary tests that it lacks, or defines otherwise


def describe(
    study: Study, flags: Mapping[str, str], plan: str | None, plan_name: str
) -> tuple[Method, Compared | None]:
    """A study in words, and compared with the text of a plan.json if there is one."""
    try:
        fixed = None if plan is None else registered.read_plan(plan, plan_name)
    except StudyError as error:
        raise TableError(str(error)) from None
    if fixed is None:
        return method(study, flags), None
    tests = registered.unplanned_tests(fixed, study)
    unplanned = frozenset(".".join(filter(None, (test.outcome, test.contrast))) for test in tests)
    return method(study, flags), Compared(fixed.hash, fixed.target, registered.deviations(fixed, study), unplanned)


def bundled_plan() -> Plan:
    return plan_for(bundled())


def plan_for(study: Study) -> Plan:
    analysis = study.analysis
    baseline = analysis.baseline or study.conditions[-1].id
    conditions = _distinct({condition.id: condition.label for condition in study.conditions})
    factors = {
        each.id: Factor(
            each.id,
            each.label or each.id.replace("_", " "),
            _distinct({level.id: level.label for level in each.levels}),
            {condition.id: condition.levels[each.id] for condition in study.conditions},
        )
        for each in study.factors
    }
    measures = {(each.name, each.wave): each for each in _measures(study)}
    outcomes = {outcome.id: outcome for outcome in _outcomes(study, measures)}
    contrasts = {contrast.id: contrast for contrast in _contrasts(study, factors, baseline)}
    sortings = tuple(each for each in measures.values() if each.source == "sorting")
    return Plan(
        title=study.title,
        conditions=conditions,
        weights={condition.id: condition.weight for condition in study.conditions},
        factors=tuple(factors.values()),
        waves=study.wave_count,
        measures=tuple(measures.values()),
        repeats=tuple(dict.fromkeys(each.repeat.id for each in study.timelines if each.repeat)),
        outcomes=tuple(outcomes.values()),
        contrasts=tuple(contrasts.values()),
        primary=tuple(
            Comparison(outcomes[test.outcome], contrasts[test.contrast] if test.contrast else None)
            for test in analysis.primary
        ),
        moderators=tuple(measures[name, 1] for name in analysis.moderators),
        regressions=tuple(_regressions(study, factors, measures)),
        demographics=tuple(_demographics(study, measures)),
        coding=tuple(_coding(study)),
        scored_trials=dict(_scored_trials(study, sortings)),
        assignment=study.assignment,
        minutes=study.recruitment.minutes,
        reward=study.recruitment.reward,
        currency=study.recruitment.currency,
        pictures=bool(study.pictures),
        long_pause_minutes=analysis.long_pause_minutes,
        max_iat_error_rate=analysis.exclusions.max_iat_error_rate,
        min_median_round_seconds=analysis.exclusions.min_median_round_seconds,
        max_failed_checks=analysis.exclusions.max_failed_checks,
        excluding_flags=analysis.exclusions.flags,
        paper=_paper_parts(study, factors),
        short_names=has_short_names(study),
        why_no_paper=why_no_paper_layout(study),
        baseline=baseline,
        main=analysis.main or tuple(conditions),
    )


def _distinct(labels: dict[str, str]) -> dict[str, str]:
    if len(set(labels.values())) == len(labels):
        return labels
    return {key: f"{label} ({key})" for key, label in labels.items()}


def _measures(study: Study) -> Iterator[Measure]:
    """Add to each declared measure what depends on its wave: its rounds, and its column in a dataset.

    A single statement counts only if the plan names it.
    """
    plan = study.analysis
    named = {name for each in plan.outcomes for name in (each.measure, each.minus, each.before)}
    named |= {name.strip() for each in plan.models for term in (each.outcome, *each.terms) for name in term.split(":")}
    named |= {*plan.covariates, *plan.moderators}
    for wave in range(1, study.wave_count + 1):
        in_rounds = {
            each.step.id: each for each in reversed(list(study.timelines)) if each.wave == wave and each.repeat
        }
        for name, declared in measures_of(study, wave).items():
            if declared.is_text or (declared.statement and name not in named):
                continue
            column = name if wave == 1 else f"{name}.wave{wave}"
            if declared.source == "sorting" and has_short_names(study):
                column = "d" if wave == 1 else "d_follow_up"
            yield Measure(
                **vars(declared), wave=wave, column=column, rounds=_rounds(study, in_rounds.get(declared.step))
            )


def _rounds(study: Study, placed: Placed | None) -> Rounds | None:
    if not (placed and placed.repeat):
        return None
    return Rounds(placed.repeat.over, len(study.lists[placed.repeat.over]), placed.rounds)


def _outcomes(study: Study, measures: _Measures) -> list[Outcome]:
    """The declared outcomes. A study that declares none still gets its numeric measures and its D reported."""
    analysis, layout = study.analysis, paper_layout(study)

    def covariates(own: Measure, *before: str | None) -> tuple[Measure, ...]:
        named = (measures[name, 1] for name in dict.fromkeys([*before, *analysis.covariates]) if name)
        return tuple(each for each in named if each != own)

    outcomes = [
        Outcome(
            each.id,
            each.label,
            measure := measures[each.measure, each.wave],
            each.absolute,
            each.equivalence_bound,
            measures[each.minus, each.wave] if each.minus else None,
            covariates(measure, each.before),
            against(study, each),
        )
        for each in analysis.outcomes
    ]
    numeric = [each for each in measures.values() if each.wave == 1 and not each.options and each.expect is None]
    numeric = [each for each in numeric if not each.is_auxiliary]
    if layout and has_short_names(study):
        rated = [each for each in numeric if each.step == layout.rating and not each.values and each.key != "d"]
        named = [] if outcomes else [(each.key, each.key.replace("_", " "), each) for each in rated]
        if layout.iat and not any(each.id == "d" or (each.is_d and each.measure.wave == 1) for each in outcomes):
            named.append(("d", "implicit association (D)", measures[f"{layout.iat}.d", 1]))
    else:
        stable = {each.id for each in _demographics(study, measures)}
        named = []
        for each in (each for each in numeric if not outcomes and each.name not in stable):
            key = re.sub(r"\W", "_", each.name)  # a pick is named after a value in the user's table
            taken = any(key == other for other, _, _ in named)
            named.append((f"{key}_{len(named) + 1}" if taken else key, each.name, each))
    return outcomes + [
        Outcome(key, label, each, covariates=covariates(each), against=neutral(study, each.name, 1))
        for key, label, each in named
    ]


def _contrasts(study: Study, factors: dict[str, Factor], baseline: str) -> list[Contrast]:
    """The declared contrasts, or else each level against the baseline's."""

    def contrast(key: str, factor: Factor, *sides: Iterable[str]) -> Contrast:
        first, second = (tuple(each for each, level in factor.level_of.items() if level in side) for side in sides)
        one, other = (" or ".join(factor.levels[level] for level in side) for side in sides)
        return Contrast(key, factor.id, first, second, (one, other))

    declared = [contrast(each.id, factors[each.factor], each.first, each.second) for each in study.analysis.contrasts]
    return declared or [
        contrast(f"{factor.id}_" * (len(factors) > 1) + f"{level}_vs_{base}", factor, [level], [base])
        for factor in factors.values()
        for level in factor.levels
        if level != (base := factor.level_of[baseline])
    ]


def _regressions(study: Study, factors: dict[str, Factor], measures: _Measures) -> Iterator[Regression]:
    for model in study.analysis.models:
        names = ([name.strip() for name in term.split(":")] for term in model.terms)
        terms = [tuple(factors.get(name) or measures[name, 1] for name in term) for term in names]
        conditions = tuple(each.id for each in study.conditions if each.matches(model.when))
        yield Regression(
            model.id, model.label, measures[model.outcome, 1], tuple(sorted(terms, key=len)), model.by_item, conditions
        )


def _demographics(study: Study, measures: _Measures) -> Iterator[Demographic]:
    """Yield the stable questions by their measure's name, or with short names those of the last page by their id."""
    for each in (each for each in measures.values() if each.source == "answer" and each.wave == 1 and not each.rounds):
        question = study.questions[str(each.question)]
        if each.statement:
            continue
        if has_short_names(study):
            yield Demographic(question.id, bool(question.grid), each)
        elif question.stable:
            yield Demographic(each.name, not each.options, each)


def _paper_parts(study: Study, factors: dict[str, Factor]) -> PaperParts | None:
    if not (found := paper_layout(study)):
        return None
    return PaperParts(factors[found.factor], found.repeat, found.rating, found.iat, tuple(found.searching_the_item))


def _scored_trials(study: Study, sortings: Iterable[Measure]) -> Iterator[tuple[tuple[str, int, str], int]]:
    for sorting in sortings:
        for placed in (each for each in study.timelines if (each.step.id, each.wave) == (sorting.step, sorting.wave)):
            lengths = vars(placed.step)["blocks"]
            count = sum(lengths[number - 1] for number in TASKS[sorting.task].pairs)
            yield (sorting.step, sorting.wave, placed.condition.id), count


def _coding(study: Study) -> Iterator[Coded]:
    for job in study.coding.values():
        for question in (study.questions[key] for key in job.questions):
            key = job.id if len(job.questions) == 1 else f"{job.id}.{question.id}"
            options = len(question.categories)
            yield Coded(key, job.id, question.id, options, job.coders)
