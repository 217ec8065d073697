"""Phrases and tables that several sections use."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import isnan

import pandas as pd

from analysis.data.analysis_plan import Comparison, Plan
from analysis.data.dataset import Dataset, split, within
from analysis.page import Note, Result, Table, apa
from analysis.stats.groups import ALPHA

PLANNED, EXPLORATORY = "planned", "exploratory"
ESTIMATES = {"welch": "Difference", "adjusted": "Adjusted difference", "mean": "Mean"}
# Below this, normal theory leans hard on the shape of the data.
FEW_PEOPLE = 10
BY_ITEM_CAUTION = (
    "People are randomised, not items or ratings. The paper's tests over items or over single ratings take no account "
    "of how people differ from each other, and the more they differ, the more often those tests find an effect where "
    "there is none. They are shown for comparison with the paper. Where they disagree with a test by participant, "
    "trust the latter."
)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def tested(result: Result) -> bool:
    return not isnan(result.p)


def with_interval(result: Result, digits: int = 2, *, within_one: bool = False) -> str:
    estimate = (apa.bounded if within_one else apa.number)(result.estimate, digits)
    return f"{estimate}, 95% CI {apa.interval(result.ci_low, result.ci_high, digits, within_one=within_one)}"


def t_test(result: Result) -> str:
    return f"{apa.statistic('t', result.statistic, result.df)}, {apa.p(result.p)}"


def f_test(result: Result) -> str:
    return f"{apa.statistic('F', result.statistic, result.df, result.df2)}, {apa.p(result.p)}"


def rank_test(symbol: str, result: Result) -> str:
    return f"{symbol} = {apa.number(result.statistic, 1).removesuffix('.0')}, {apa.p(result.p)}"


def higher(result: Result, first: str, second: str) -> str:
    """The end of a sentence about a difference, which claims a direction only if the test supports one."""
    if result.p < ALPHA:
        return f"was {'higher' if result.estimate > 0 else 'lower'} in {first} than in {second}"
    return f"did not differ significantly between {first} and {second}"


def verdict(comparison: Comparison, result: Result) -> str:
    label = capital(comparison.outcome.label)
    if comparison.contrast:
        return f"{label} {higher(result, *comparison.contrast.labels)}."
    value = comparison.outcome.against_text
    if result.p < ALPHA:
        return f"{label} was {'above' if result.statistic > 0 else 'below'} {value} on average."
    return f"{label} did not differ significantly from {value}."


def method(comparison: Comparison) -> str:
    if comparison.method == "adjusted":
        return f"Lin's regression with {listed(each.name for each in comparison.outcome.covariates)} (HC2 errors)"
    return "Welch's t test" if comparison.contrast else f"the t test of the {comparison.name.lower()}"


def groups_of(data: Dataset, comparison: Comparison) -> dict[str, pd.Series]:
    """The analysed scores of each group, by its name."""
    column, contrast = comparison.outcome.column, comparison.contrast
    if not contrast:
        return {"the study": data.people[column].dropna()}
    return dict(zip(contrast.labels, split(data.people, column, contrast), strict=True))


def entered(plan: Plan) -> str:
    return "randomised" if len(plan.conditions) > 1 else "enrolled"


def related(result: Result) -> str:
    if result.p < ALPHA:
        return f"were {'positively' if result.estimate > 0 else 'negatively'} correlated"
    return "were not significantly correlated"


def correlated(result: Result) -> str:
    return f"{related(result)}, r = {with_interval(result, within_one=True)}, {t_test(result)}"


def waiting(what: str) -> Note:
    return Note(f"Waiting for {what}.")


def role(plan: Plan, comparison: Comparison) -> str:
    return PLANNED if comparison in plan.planned else EXPLORATORY


def described(data: Dataset, column: str, name: str, label: str, digits: int) -> Table:
    groups = {title: within(data.people, key)[column].dropna() for key, title in data.plan.conditions.items()}
    rows = [(title, len(values), values.mean(), values.std()) for title, values in groups.items()]
    formats = dict.fromkeys(("M", "SD"), partial(apa.number, digits=digits))
    frame = pd.DataFrame(rows, columns=["Condition", "n", "M", "SD"])
    return Table(name, f"{capital(label)}, over participants.", frame, formats)


def results_table(name: str, caption: str, rows: Sequence[dict[str, object]], digits: int = 3) -> Table:
    """Build a table whose columns are formatted by name, so that a statistic looks the same in every table."""
    frame, formats = pd.DataFrame(rows), {}
    for column in frame.select_dtypes("float").columns:
        if "p" in column.split():
            formats[column] = apa.p_value
        elif column == "df" and (frame[column].dropna() % 1 == 0).all():
            formats[column] = apa.count
        elif column in ("V", "W"):
            formats[column] = partial(apa.number, digits=1)
        else:
            formats[column] = partial(apa.number, digits=2 if column.split()[0] in ("t", "F", "df", "g") else digits)
    return Table(name, caption, frame, formats)


def estimate_columns(result: Result, title: str = "Difference") -> dict[str, object]:
    return {title: result.estimate, "CI low": result.ci_low, "CI high": result.ci_high}


def t_columns(result: Result) -> dict[str, object]:
    return {"t": result.statistic, "df": float(result.df), "p": result.p}
