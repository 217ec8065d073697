"""The report's section on the paper's regressions."""

from analysis import wording
from analysis.page import Block, Section
from analysis.paper.findings import PaperFindings
from analysis.wording import EXPLORATORY, listed, t_test, tested, waiting, with_interval

_TITLE = "The paper's regressions"


def section(findings: PaperFindings) -> Section | None:
    plan = findings.data.plan
    if not (plan.lead and findings.models):
        return None
    first, second = plan.lead.labels
    fitted = [model for model in findings.models if tested(model.result)]
    if not fitted:
        return Section(_TITLE, [waiting(f"more participants in {first} and {second}, for the regressions")])

    blocks: list[Block] = []
    if plan.explicit and tested(result := findings.models[0].result):
        blocks.append(
            f"With the item held constant, {plan.explicit.label} {wording.higher(result, first, second)}, "
            f"b = {with_interval(result, plan.explicit.digits)}, {t_test(result)}."
        )
    rows = [
        {"Model": model.formula, "Rows": model.rows, "Term": model.term}
        | wording.estimate_columns(model.result, "b")
        | wording.t_columns(model.result)
        | {"df": int(model.result.df), "n": model.result.n}
        for model in fitted
    ]
    caption = (
        f"Least squares with cluster-robust errors and 95% intervals. Main rows are those of "
        f"{listed(plan.conditions[key] for key in plan.main)}, and the pair is {first} and {second}; their errors are "
        "clustered by participant."
    )
    if any(model.rows == "cells" for model in fitted):
        caption += " A cell is one item in one condition of the pair; those errors are clustered by item."
    blocks.append(wording.results_table("regressions", caption, rows))
    if pending := [model.formula for model in findings.models if not tested(model.result)]:
        blocks.append(waiting(f"enough rows with every variable of these models: {'; '.join(pending)}"))
    return Section(_TITLE, blocks, EXPLORATORY)
