"""The report's section on each outcome: the raw data beside the estimates, and the tests."""

from collections.abc import Iterator
from functools import partial

from analysis import wording
from analysis.data.analysis_plan import Comparison, Measure, Outcome
from analysis.figures.conditions import data_and_estimates
from analysis.figures.marks import SMALL_GROUPS
from analysis.page import Block, Claim, Figure, Section, Table, apa
from analysis.report.findings import Findings, Planned
from analysis.stats.groups import ALPHA
from analysis.wording import capital, listed, t_test, tested, with_interval


def sections(findings: Findings) -> Iterator[Section]:
    for outcome in findings.data.plan.outcomes:
        yield Section(capital(outcome.label), list(_blocks(findings, outcome)))


def _blocks(findings: Findings, outcome: Outcome) -> Iterator[Block]:
    data, plan = findings.data, findings.data.plan
    if data.people[outcome.column].isna().all():
        lacking = f"a finisher's {outcome.label}" if data.fieldwork or not outcome.is_d else "the column dscore"
        yield wording.waiting(lacking)
        return
    yield _definition(outcome)
    comparisons = [Comparison(outcome, contrast) for contrast in plan.contrasts or [None]]
    tests = [(each, findings.test(each)) for each in comparisons]
    caption = f"A point is a participant; beside them are the mean and its 95% interval. {SMALL_GROUPS}"
    shown = [(each, test) for each, test in tests if each.contrast and tested(test)]
    if shown:
        caption += " On the right are the differences, with 95% intervals; a filled point is a planned test."
    height = 0.9 + 0.42 * max(len(plan.conditions), len(shown), 2)
    yield Figure(
        f"by_condition_{outcome.id}", caption, partial(data_and_estimates, data, outcome, shown), (7.6, height)
    )
    for planned in findings.planned:
        if planned.comparison.outcome == outcome and tested(planned.result):
            yield _claim(findings, planned)
    if shown and (len(tests) > 1 or comparisons[0] not in plan.primary):
        yield _table(findings, outcome, comparisons)
    elif not plan.contrasts and comparisons[0] not in plan.primary and (mean := tests[0][1]).se > 0:
        text = f"Over {apa.counted(mean.n, 'participant')}, the mean was {with_interval(mean, outcome.digits)}"
        if tested(mean):
            yield Claim(wording.verdict(comparisons[0], mean), f"{text}, {t_test(mean)}.", wording.EXPLORATORY)
        else:
            yield f"{text}."


def _definition(outcome: Outcome) -> str:
    measure = outcome.measure
    if outcome.is_d:
        return f"A positive D ({measure.title}) means faster sorting with {measure.pairing}."
    value = f"{_source(measure)} minus {_source(outcome.minus)}" if outcome.minus else _source(measure)
    value = f"the absolute value of {value}" if outcome.absolute else value
    text = f"This is each participant's mean, over their rounds, of {value}." if outcome.rounds else f"This is {value}."
    return f"{text} {_range(measure)}".strip()


def _source(measure: Measure) -> str:
    if not measure.prompt:
        return measure.title
    what = "mean score on" if measure.statements else "coders' answer to" if measure.source == "coding" else "answer to"
    return f"the {what} “{measure.prompt}” ({measure.title})"


def _range(measure: Measure) -> str:
    low, high = (f"{end:g}".replace("-", "−") for end in measure.scale)
    if measure.source == "pick":
        return f"A pick counts as {measure.meaning}"
    if measure.ends and "{" not in "".join(measure.ends):
        return f"Answers run from {low} ({measure.ends[0]}) to {high} ({measure.ends[1]})."
    return f"Answers run from {low} to {high}." if measure.prompt else ""


def _claim(findings: Findings, planned: Planned) -> Claim:
    comparison, test, corrected = planned.comparison, planned.unadjusted, planned.result
    outcome = comparison.outcome
    means = " against ".join(
        f"M = {apa.number(group.mean(), outcome.digits)} (SD = {apa.number(group.std(), outcome.digits)})"
        for group in wording.groups_of(findings.data, comparison).values()
    )
    estimate = f"the {wording.ESTIMATES[comparison.method].lower()} was {with_interval(test, outcome.digits)}"
    text = (
        f"With {means}, {estimate}" if comparison.contrast else f"Over {apa.counted(test.n, 'participant')}, {estimate}"
    )
    text += f", {t_test(test)}"
    if len(findings.planned) > 1:
        text += f", Holm-adjusted {apa.p(corrected.p)}"
    g = findings.of("hedges_g", comparison)
    if comparison.method == "welch":
        text += f", Hedges' g = {with_interval(g)}"
    if comparison.method == "adjusted":
        text += f". It allows for {listed(each.name for each in outcome.covariates)}"
        if tested(plain := findings.of("welch", comparison)):
            text += (
                f"; without that, it was {with_interval(plain, outcome.digits)}, Hedges' g = {apa.number(g.estimate)}"
            )
    text += "."
    if test.p < ALPHA <= corrected.p:
        text += " It would be significant alone, but is not once the other primary tests are allowed for."
    role = wording.role(findings.data.plan, comparison)
    return Claim(wording.verdict(comparison, corrected), text + _size(findings, planned), role)


def _size(findings: Findings, planned: Planned) -> str:
    """A sentence on the equivalence test: whether the difference is within the study's bound for a negligible one."""
    test, significant = findings.of("equivalence", planned.comparison), planned.result.p < ALPHA
    if not tested(test):
        return "" if significant else " This does not show that there is no difference."
    bound = f"the equivalence bound of ±{planned.comparison.outcome.bound:g}"
    if test.p < ALPHA:
        it = "It" if planned.comparison.contrast else f"Its distance from {planned.comparison.outcome.against_text}"
        return f" {it} is {'nonetheless ' if significant else ''}significantly smaller than {bound}, {apa.p(test.p)}."
    if significant:
        return ""
    return f" The result is inconclusive: a difference as large as {bound} is not ruled out, {apa.p(test.p)}."


def _table(findings: Findings, outcome: Outcome, comparisons: list[Comparison]) -> Table:
    method, rows = comparisons[0].method, []
    for comparison in comparisons:
        test, g = findings.test(comparison), findings.of("hedges_g", comparison)
        row: dict[str, object] = {"Contrast": comparison.name, "Role": wording.role(findings.data.plan, comparison)}
        row |= wording.estimate_columns(test, wording.ESTIMATES[method]) | wording.t_columns(test)
        rows.append(row | {"g": g.estimate, "g low": g.ci_low, "g high": g.ci_high})
    caption = f"{capital(wording.method(comparisons[0]))}, by participant, with 95% intervals and no correction of p."
    if method == "adjusted":
        caption += " Hedges' g does not allow for covariates."
    return wording.results_table(f"by_participant_{outcome.id}", caption, rows, outcome.digits)
