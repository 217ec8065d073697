"""The paper's regressions."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from analysis.data.analysis_plan import Contrast, Outcome
from analysis.data.dataset import within
from analysis.page import Result
from analysis.paper.design import PaperData
from analysis.paper.published import labelled_cells
from analysis.stats.regression import clustered


@dataclass(frozen=True)
class Model:
    id: str
    formula: str
    rows: str
    term: str
    result: Result


def fit_models(data: PaperData) -> Iterator[Model]:
    plan = data.plan
    if not (lead := plan.lead):
        return
    if plan.explicit:
        yield from _of_ratings(data, plan.explicit, lead)
    if plan.explicit and plan.compares_uploads:
        yield from _of_uploads(data, plan.explicit, lead)
    if plan.explicit and plan.implicit:
        rounds, name = within(data.rounds, *plan.main), plan.explicit.id
        result = clustered(
            rounds, "d", plan.explicit.column, cluster="participant", controls=["condition"], absorb="item"
        )
        yield Model("model.implicit_on_explicit", f"D ~ {name} + condition + item", "main", name, result)
    if plan.follow_up:
        people = within(data.people, *plan.main, *lead.conditions).reset_index()
        days = people.melt(["participant", "condition"], ["d", "d_follow_up"], "wave", "score")
        result = effect_of_condition(days, "score", lead, "wave", absorb="")
        yield Model("model.implicit_over_days", "D ~ wave + condition", "main", lead.name, result)


def _of_ratings(data: PaperData, outcome: Outcome, lead: Contrast) -> Iterator[Model]:
    main = within(data.rounds, *data.plan.main, *lead.conditions)
    pair = within(main, *lead.conditions)
    key, formula, term = f"model.{outcome.id}", f"{outcome.id} ~ condition + item", lead.name
    yield Model(key, formula, "main", term, effect_of_condition(main, outcome.column, lead))
    if any(question.measure.question == "sex" for question in data.plan.demographics):
        result = effect_of_condition(main, outcome.column, lead, "sex")
        yield Model(f"{key}_with_sex", f"{formula} + sex", "main", term, result)
    result = effect_of_condition(pair, outcome.column, lead, "seconds")
    yield Model(f"{key}_with_time", f"{formula} + time", "pair", term, result)


def _of_uploads(data: PaperData, outcome: Outcome, lead: Contrast) -> Iterator[Model]:
    pair, name, term = within(data.rounds, *lead.conditions), outcome.id, lead.name
    result = effect_of_condition(pair, "label", lead, "sex")
    yield Model("model.upload_gender", "label ~ condition + sex + item", "pair", term, result)

    # With two values left, the label as a number is the label as a factor.
    result = effect_of_condition(pair[pair["label"].abs() == 1], outcome.column, lead, "label")
    yield Model("model.gendered_uploads", f"{name} ~ condition + label + item", "pair, not neutral", term, result)

    cells = labelled_cells(data, outcome, lead)
    result = clustered(cells, "rating", "label", cluster="item", controls=["condition"])
    yield Model("model.rating_on_uploads", "mean rating ~ mean label + condition", "cells", "mean label", result)
    result = clustered(cells, "explicit", "label_strength", cluster="item", controls=["condition"])
    formula = f"mean {name} ~ |mean label| + condition"
    yield Model(f"model.{name}_on_uploads", formula, "cells", "|mean label|", result)


def effect_of_condition(
    rows: pd.DataFrame, column: str, contrast: Contrast, *controls: str, absorb: str = "item"
) -> Result:
    """The coefficient of the contrast's first condition, with its second as the reference.

    If either has no rows there is no estimate, where a formula would quietly take another reference.
    """
    first, second = contrast.conditions
    rows = rows.assign(
        treated=(rows["condition"] == first).astype(float),
        others=rows["condition"].replace(first, second),
    )
    return clustered(rows, column, "treated", cluster="participant", controls=["others", *controls], absorb=absorb)
