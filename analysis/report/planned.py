"""The tests that a study file's `[analysis]` asks for, in any design."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import pandas as pd

from analysis.data.analysis_plan import Comparison, Contrast, Factor, Measure, Outcome
from analysis.data.dataset import Dataset, split, within
from analysis.page import Result
from analysis.stats import linear
from analysis.stats.correlation import robust_pearson
from analysis.stats.groups import one_sample, welch
from analysis.stats.mixed import MixedFit, NotFittedError, fit_crossed
from analysis.stats.permutation import PERMUTATIONS, permutation_test

Named = Iterator[tuple[str, Result]]


def variable(values: pd.Series, of: Factor | Measure) -> pd.Series:
    """Numbers as they are, and categories in the study file's order. Combinations of a multiple choice come last."""
    known = list(of.levels if isinstance(of, Factor) else of.options)
    if not known:
        return values
    return values.astype(pd.CategoricalDtype([*known, *sorted(set(values.dropna()).difference(known))]))


def covariates_of(people: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    return pd.DataFrame({each.name: variable(people[each.column], each) for each in outcome.covariates}, people.index)


def main_test(people: pd.DataFrame, comparison: Comparison) -> Result:
    """The test that `comparison.method` names, among these people."""
    outcome, contrast = comparison.outcome, comparison.contrast
    if not contrast:
        return one_sample(people[outcome.column], outcome.against)
    if not outcome.covariates:
        return welch(*split(people, outcome.column, contrast))
    both = within(people, *contrast.conditions)
    return linear.adjusted(both[outcome.column], both["condition"].isin(contrast.first), covariates_of(both, outcome))


def effect(people: pd.DataFrame, comparison: Comparison) -> Result:
    """The same test, with a mean given as its distance from the value that it is tested against."""
    outcome = comparison.outcome
    if comparison.contrast:
        return main_test(people, comparison)
    return Result() if outcome.against is None else one_sample(people[outcome.column] - outcome.against, 0)


def of_outcomes(data: Dataset) -> Named:
    """Each outcome's mean and factorial tests, and the correlation of each pair."""
    plan, people = data.plan, data.people
    factors = pd.DataFrame({each.id: variable(people[each.column], each) for each in plan.crossed})
    for outcome in plan.outcomes:
        yield f"mean.{outcome.id}", one_sample(people[outcome.column], outcome.against)
        for names, result in linear.factorial(people[outcome.column], factors) if plan.crossed else ():
            yield f"factor.{outcome.id}.{':'.join(names)}", result
    for one, other in combinations(plan.outcomes, 2):
        yield f"correlation.{one.id}.{other.id}", robust_pearson(people[one.column], people[other.column])


def moderated(people: pd.DataFrame, outcome: Outcome, contrast: Contrast, moderator: Measure) -> linear.Moderation:
    both = within(people, *contrast.conditions)
    first = both["condition"].isin(contrast.first)
    return linear.moderation(both[outcome.column], first, variable(both[moderator.column], moderator))


def permuted(
    data: Dataset, outcome: Outcome, contrast: Contrast, seed: int, permutations: int = PERMUTATIONS
) -> Result:
    """Repeat the assignment of everyone who was randomised. Only those who are analysed have a score."""
    plan = data.plan
    seats = within(data.participants, *contrast.conditions)[["block", "condition"]]
    seats = seats.assign(score=data.people[outcome.column])
    # Someone who withdrew has no row, and nor has a seat that is still free in the last block.
    taken = Counter(zip(seats["block"], seats["condition"], strict=True))
    free = [
        (block, condition)
        for block in seats["block"].dropna().unique()
        for condition in contrast.conditions
        for _ in range(plan.weights[condition] - taken[block, condition])
    ]
    seats = pd.concat([seats, pd.DataFrame(free, columns=["block", "condition"])], ignore_index=True)
    # People swap only with those who share their levels of the other factors, whose effects are taken out first.
    others = [factor for factor in plan.factors if factor.id != contrast.factor]
    cells = seats["condition"].map({key: " ".join(each.level_of[key] for each in others) for key in plan.conditions})
    scores = seats["score"] - seats["score"].groupby(cells).transform("mean")
    strata = seats.groupby(["block", cells], dropna=False).ngroup()
    test = permutation_test(scores, seats["condition"].isin(contrast.first), strata, seed, permutations)
    return replace(test, estimate=welch(*split(data.people, outcome.column, contrast)).estimate)


def mixed(data: Dataset, outcome: Outcome, contrast: Contrast) -> MixedFit | NotFittedError:
    try:
        return fit_crossed(within(data.rounds, *contrast.conditions), outcome.column, contrast.first)
    except NotFittedError as error:
        return error
