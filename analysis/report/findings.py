"""Every number of the report, by its id in results.csv."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.data.analysis_plan import Comparison, Contrast, Outcome
from analysis.data.dataset import Dataset, split, within
from analysis.page import Result
from analysis.paper.findings import PaperFindings, paper_findings
from analysis.report import planned, quality
from analysis.report.planned import Named
from analysis.report.regressions import Fitted, regression
from analysis.report.samples import samples
from analysis.stats import balance
from analysis.stats.agreement import Agreement
from analysis.stats.groups import equivalence, hedges_g, holm, welch
from analysis.stats.linear import Moderation
from analysis.stats.mixed import MixedFit, NotFittedError


@dataclass(frozen=True)
class Planned:
    """A primary test. `result` is primary.ID, whose p is Holm's; `unadjusted` is the same test as METHOD.ID."""

    comparison: Comparison
    result: Result
    unadjusted: Result


@dataclass(frozen=True)
class Findings:
    data: Dataset
    seed: int
    results: dict[str, Result]
    paper: PaperFindings | None
    regressions: dict[str, Fitted]  # the study file's, by id
    moderations: dict[str, Moderation]  # by OUTCOME.CONTRAST.MEASURE
    mixed: dict[str, MixedFit | NotFittedError]  # by OUTCOME.CONTRAST
    agreements: dict[str, Agreement]  # by `Coded.id`

    def of(self, method: str, comparison: Comparison) -> Result:
        return self.results.get(f"{method}.{comparison.id}", Result())

    def test(self, comparison: Comparison) -> Result:
        """The test that answers a comparison, with no correction for multiple tests."""
        return self.of(comparison.method, comparison)

    @property
    def planned(self) -> list[Planned]:
        """The primary tests, in the study file's order. `Plan.planned` has those that were registered as they are."""
        return [Planned(each, self.of("primary", each), self.test(each)) for each in self.data.plan.primary]


def analyse(data: Dataset, seed: int) -> Findings:
    plan = data.plan
    paper, agreements = paper_findings(data), quality.agreements(data)
    regressions = {model.id: regression(data, model) for model in plan.regressions}
    pairs = [(outcome, contrast) for outcome in plan.outcomes for contrast in plan.contrasts]
    moderations = {
        f"{outcome.id}.{contrast.id}.{moderator.name}": planned.moderated(data.people, outcome, contrast, moderator)
        for outcome, contrast in pairs
        for moderator in plan.moderators_of(outcome)
    }
    mixed = {f"{each.id}.{contrast.id}": planned.mixed(data, each, contrast) for each, contrast in pairs if each.rounds}
    named = [
        *_primary(data),
        *(paper.results.items() if paper else ()),
        *(row for outcome, contrast in pairs for row in _by_participant(data, outcome, contrast, seed)),
        *_equivalent_means(data),
        *planned.of_outcomes(data),
        *((f"moderation.{key}", found.test) for key, found in moderations.items()),
        *((f"model.{key}.{term}", result) for key, fit in regressions.items() for term, result in fit.terms.items()),
        *((f"mixed.{key}", fit.test if isinstance(fit, MixedFit) else Result()) for key, fit in mixed.items()),
        *_sample(data, seed),
        *quality.sorting_tasks(data),
        *quality.scales(data),
        *quality.checks(data, seed),
        *quality.flags(data, seed),
        *quality.agreement_results(plan, agreements),
    ]
    results = {key: replace(result, id=key) for key, result in named}
    return Findings(data, seed, results, paper, regressions, moderations, mixed, agreements)


def _primary(data: Dataset) -> Named:
    """The primary tests in each sample, with p adjusted by Holm's method."""
    for name, _, _, people in samples(data):
        tests = [planned.main_test(people, each) for each in data.plan.primary]
        for comparison, test, p in zip(data.plan.primary, tests, holm([test.p for test in tests]), strict=True):
            yield f"{name}.{comparison.id}", replace(test, p=p)


def _by_participant(data: Dataset, outcome: Outcome, contrast: Contrast, seed: int) -> Named:
    comparison = Comparison(outcome, contrast)
    first, second = split(data.people, outcome.column, contrast)
    test = welch(first, second)
    yield f"welch.{comparison.id}", test
    main = planned.main_test(data.people, comparison) if outcome.covariates else test
    if outcome.covariates:
        yield f"adjusted.{comparison.id}", main
    yield f"hedges_g.{comparison.id}", hedges_g(first, second)
    yield f"permutation.{comparison.id}", planned.permuted(data, outcome, contrast, seed)
    if outcome.bound:
        yield f"equivalence.{comparison.id}", equivalence(main, outcome.bound)
    if data.fieldwork:
        sizes = [data.settled(*group, wave=outcome.measure.wave) for group in (contrast.first, contrast.second)]
        low, high = balance.lee_bounds(first, sizes[0], second, sizes[1])
        yield f"lee_lower.{comparison.id}", Result(estimate=low, n=test.n)
        yield f"lee_upper.{comparison.id}", Result(estimate=high, n=test.n)


def _equivalent_means(data: Dataset) -> Named:
    """With one condition, it is an outcome's distance from its `against` that may be too small to matter."""
    for outcome in data.plan.outcomes:
        if outcome.bound and len(data.plan.conditions) == 1:
            test = planned.effect(data.people, Comparison(outcome, None))
            yield f"equivalence.{outcome.id}", equivalence(test, outcome.bound)


def _sample(data: Dataset, seed: int) -> Named:
    if data.fieldwork:
        finished = {key: len(within(data.finishers, key)) for key in data.plan.conditions}
        table = [[n, round(data.settled(key)) - n] for key, n in finished.items()]
        yield "attrition", balance.independence(table, seed)
    for condition in data.plan.conditions:
        if len(opened := within(data.rounds, condition)["opened"].dropna()):
            yield f"search_opened.{condition}", Result(estimate=opened.mean(), n=len(opened))
    for question in data.plan.demographics:
        answers, conditions = data.people[question.column], data.people["condition"]
        if question.numeric:
            yield f"balance.{question.id}", balance.equal_means(group for _, group in answers.groupby(conditions))
        else:
            yield f"balance.{question.id}", balance.independence(pd.crosstab(conditions, answers), seed)
