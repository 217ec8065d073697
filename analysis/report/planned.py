"""The tests that a study file's `[analysis]` asks for, in any design."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from analysis.data.dataset import Dataset, split, within
from analysis.data.plan import Comparison, Contrast, Factor, Measure, Outcome, Regression
from analysis.page import Result
from analysis.stats import linear
from analysis.stats.correlation import pearson
from analysis.stats.groups import one_sample, welch
from analysis.stats.regression import least_squares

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
        return one_sample(people[outcome.column])
    if not outcome.covariates:
        return welch(*split(people, outcome.column, contrast))
    both = within(people, *contrast.conditions)
    return linear.adjusted(both[outcome.column], both["condition"].isin(contrast.first), covariates_of(both, outcome))


def of_outcomes(data: Dataset) -> Named:
    """Each outcome's mean and factorial tests, and the correlation of each pair."""
    plan, people = data.plan, data.people
    factors = pd.DataFrame({each.id: variable(people[each.column], each) for each in plan.crossed})
    for outcome in plan.outcomes:
        yield f"mean.{outcome.id}", one_sample(people[outcome.column])
        for names, result in linear.factorial(people[outcome.column], factors) if plan.crossed else ():
            yield f"factor.{outcome.id}.{':'.join(names)}", result
    for one, other in combinations(plan.outcomes, 2):
        yield f"correlation.{one.id}.{other.id}", pearson(people[one.column], people[other.column])


def moderated(people: pd.DataFrame, outcome: Outcome, contrast: Contrast, moderator: Measure) -> linear.Moderation:
    both = within(people, *contrast.conditions)
    first = both["condition"].isin(contrast.first)
    return linear.moderation(both[outcome.column], first, variable(both[moderator.column], moderator))


class Fitted(NamedTuple):
    """Each coefficient by its TERM, and the reference of each variable with categories."""

    terms: dict[str, Result]
    references: dict[str, str]


def regression(data: Dataset, model: Regression) -> Fitted:
    """There is a row for each round if the outcome has rounds, or else each person."""
    rounds = model.outcome.rounds
    source = within(data.rounds if rounds else data.people, *model.conditions)

    def values(part: Factor | Measure) -> pd.Series:
        if isinstance(part, Factor):
            return variable(source["condition"].map(part.level_of), part)
        return variable(data.in_rounds(part, rounds)[source.index] if rounds else source[part.column], part)

    def name(part: Factor | Measure) -> str:
        return part.id if isinstance(part, Factor) else part.name

    parts = [model.outcome, *(part for term in model.terms for part in term)]
    rows = pd.DataFrame({name(part): values(part) for part in parts}).dropna()
    terms = (
        reduce(linear.product, (linear.dummies(key, rows[key]) for key in map(name, term))) for term in model.terms
    )
    design, source = pd.concat(terms, axis=1), source.loc[rows.index]
    design = design.loc[:, ~design.columns.duplicated()]
    items = source["item"] if rounds and model.by_item else None
    fit = least_squares(rows[model.outcome.name], design, source["participant"] if rounds else "HC2", items)
    references = {str(key): each.sort_values().iloc[0] for key, each in rows.select_dtypes("category").items() if fit.n}
    return Fitted({term: fit.term(term) for term in design.columns}, references)
