"""The report's section on the paper's own tests of the ratings and of D."""

from collections.abc import Iterator
from functools import partial

from analysis import wording
from analysis.data.analysis_plan import Outcome
from analysis.figures.marks import SMALL_GROUPS
from analysis.page import Block, Figure, Heading, Note, Section, apa
from analysis.paper.figures import d_by_quartile
from analysis.paper.findings import PaperFindings
from analysis.paper.published import ratings_with_d
from analysis.wording import EXPLORATORY, capital, correlated, listed, related, tested, waiting

_FEWEST_FOR_QUARTILES = 12


def section(findings: PaperFindings) -> Section:
    plan = findings.data.plan
    blocks: list[Block] = []
    if plan.explicit:
        blocks += _over_items(findings, plan.explicit)
    if plan.implicit:
        blocks += _rank_sums(findings)
    if plan.explicit and plan.implicit:
        blocks += _with_ratings(findings, plan.explicit)
    return Section("The paper's tests", blocks, EXPLORATORY)


def _over_items(findings: PaperFindings, outcome: Outcome) -> Iterator[Block]:
    rows = []
    for contrast in findings.data.plan.pairs:
        person, item = (findings.results[f"explicit_by_{unit}.{contrast.id}"] for unit in ("participant", "occupation"))
        rows.append(
            {"Contrast": contrast.name, "p by participant": person.p}
            | {"Items": item.n, "Difference over items": item.estimate, "V": item.statistic, "p by item": item.p}
        )
    if any(row["Items"] for row in rows):
        yield Heading("Ratings, over items")
        caption = f"{capital(outcome.label)}: the test by participant, beside the signed-rank test over items."
        yield wording.results_table("by_item", caption, rows, outcome.digits)
        yield Note(wording.BY_ITEM_CAUTION)


def _rank_sums(findings: PaperFindings) -> Iterator[Block]:
    tests = {each: findings.results[f"implicit_ranksum.{each.id}"] for each in findings.data.plan.pairs}
    if any(map(tested, tests.values())):
        rows = [{"Contrast": each.name, "n": test.n, "W": test.statistic, "p": test.p} for each, test in tests.items()]
        caption = "D: the paper's rank-sum tests, by participant. They assume that D varies alike in both groups."
        yield Heading("D, by ranks")
        yield wording.results_table("rank_sum_d", caption, rows)


def _with_ratings(findings: PaperFindings, outcome: Outcome) -> Iterator[Block]:
    plan, results = findings.data.plan, findings.results
    if not tested(test := results["explicit_and_implicit.by_participant"]):
        yield waiting("three participants in the main conditions with both ratings and a D score")
        return
    yield Heading("Explicit and implicit together")
    main = listed(plan.conditions[condition] for condition in plan.main)
    text = f"Over the participants in {main}, {outcome.label} and D {correlated(test)}."
    if tested(trend := results["explicit_and_implicit.trend_by_rating"]):
        text += (
            f" In the paper's trend test, the two {related(trend)}, τ = {apa.bounded(trend.estimate, 3)}, "
            f"{apa.statistic('z', trend.statistic)}, {apa.p(trend.p)}; but it counts each D once for every rating, "
            f"{apa.count(trend.n)} in all, so trust the test by participant."
        )
    yield text
    _, people = ratings_with_d(findings.data, outcome)
    if len(people) >= _FEWEST_FOR_QUARTILES:
        caption = f"Mean D, with its 95% interval, by the quartile of a participant's {outcome.label}. {SMALL_GROUPS}"
        yield Figure("d_by_quartile", caption, partial(d_by_quartile, plan, outcome, people), (7, 3.2))
