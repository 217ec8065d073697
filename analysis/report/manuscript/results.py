"""The planned results as a paper states them, with their tables."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from analysis.data.dataset import split, within
from analysis.data.live import capital, manuscript
from analysis.page import apa
from analysis.report.findings import Findings, Planned


def results(findings: Findings, first_table: int) -> Iterator[manuscript.Block]:
    planned = findings.planned
    if findings.data.plan.outcomes:
        tests = f", and Table {first_table + 1} the primary test{'s' * (len(planned) > 1)}" * bool(planned)
        yield f"Table {first_table} gives the descriptive statistics{tests}."
    yield from (_paragraph(findings, each) for each in planned)
    if findings.data.plan.outcomes:
        yield _descriptives(findings)
    yield _tests(findings) if planned else "The study file names no primary test."


def _spread(values: pd.Series, digits: int) -> str:
    mean, sd = (apa.number(each, digits) for each in (values.mean(), values.std()))
    return f"M = {mean}, SD = {sd}, n = {apa.count(len(values))}"


def _paragraph(findings: Findings, planned: Planned) -> manuscript.Entry:
    outcome, contrast, test = planned.comparison.outcome, planned.comparison.contrast, planned.unadjusted
    name, digits = (
        capital(outcome.label) + (f", {' versus '.join(contrast.labels)}" if contrast else ""),
        outcome.digits,
    )
    name += " (exploratory, since the plan did not have this test in this form)" * (
        planned.comparison not in findings.data.plan.planned
    )
    if not contrast and outcome.against is None:
        spread = _spread(findings.data.people[outcome.column].dropna(), digits)
        return manuscript.Entry(name, f"The mean ({spread}) was not tested: the plan has no value to compare it with.")
    if isnan(test.p):
        return manuscript.Entry(name, f"This test could not be computed from these data (n = {test.n}).")
    interval = apa.interval(test.ci_low, test.ci_high, digits)
    evidence = f"95% CI {interval}, {apa.statistic('t', test.statistic, test.df)}, {apa.p(test.p)}"
    evidence += f", Holm-adjusted {apa.p(planned.result.p)}" * (len(findings.planned) > 1)
    significant = planned.result.p < 0.05
    if not contrast and outcome.against is not None:
        verdict = (
            f"significantly {'above' if test.statistic > 0 else 'below'}"
            if significant
            else "not significantly different from"
        )
        scores = findings.data.people[outcome.column].dropna()
        size = f"Cohen's d = {apa.number((scores.mean() - outcome.against) / scores.std())}"
        return manuscript.Entry(
            name, f"The mean ({_spread(scores, digits)}) was {verdict} {outcome.against_text}, {evidence}; {size}."
        )
    assert contrast
    groups = zip(contrast.labels, split(findings.data.people, outcome.column, contrast), strict=True)
    first, second = (f"{label} ({_spread(values, digits)})" for label, values in groups)
    adjusted = planned.comparison.method == "adjusted"
    verdict = f"was significantly {'higher' if test.estimate > 0 else 'lower'} for {first} than for {second}"
    if not significant:
        verdict = f"did not differ significantly between {first} and {second}"
    g = findings.of("hedges_g", planned.comparison)
    size = f"Hedges' g = {apa.number(g.estimate)}, 95% CI {apa.interval(g.ci_low, g.ci_high)}"
    return manuscript.Entry(
        name,
        f"{'Adjusted for the covariates, the' if adjusted else 'The'} mean {verdict}. The {'adjusted ' * adjusted}"
        f"difference was {apa.number(test.estimate, digits)}, {evidence}; {size}."
        + " The means and g are not adjusted."
        * adjusted,
    )


def _descriptives(findings: Findings) -> manuscript.Table:
    plan, rows = findings.data.plan, []
    several = len(plan.conditions) > 1
    for outcome in plan.outcomes:
        for number, (key, label) in enumerate(plan.conditions.items()):
            values = within(findings.data.people, key)[outcome.column].dropna()
            numbers = [
                apa.count(len(values)),
                *(apa.number(each, outcome.digits) for each in (values.mean(), values.std())),
            ]
            rows.append(["" if number else capital(outcome.label), *[label] * several, *numbers])
    header = ["Outcome", *["Condition"] * several, "n", "M", "SD"]
    return manuscript.Table(f"Outcomes{' by Condition' * several}", header, rows, words=1 + several)


def _tests(findings: Findings) -> manuscript.Table:
    rows, family = [], len(findings.planned) > 1
    for each in findings.planned:
        outcome, test = each.comparison.outcome, each.unadjusted
        estimate = (
            f"{apa.number(test.estimate, outcome.digits)} {apa.interval(test.ci_low, test.ci_high, outcome.digits)}"
        )
        numbers = [apa.number(test.statistic), apa.number(test.df).removesuffix(".00"), apa.p_value(test.p)]
        rows.append(
            [capital(outcome.label), each.comparison.name, estimate, *numbers, *[apa.p_value(each.result.p)] * family]
        )
    header = ["Outcome", "Comparison", "Estimate [95% CI]", "t", "df", "p", *["Holm"] * family]
    note = "CI = confidence interval. Tests are two-sided."
    if any(each.comparison.method == "adjusted" for each in findings.planned):
        note += " The estimate of an outcome with covariates is adjusted for them."
    note += (
        " Holm = the p value adjusted for all these tests; the intervals are not adjusted for their number." * family
    )
    return manuscript.Table(f"Primary Test{'s' * family}", header, rows, note, words=2)
