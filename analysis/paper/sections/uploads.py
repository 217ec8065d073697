"""The report's section on uploads: their labels of gender, and how those relate to the ratings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from analysis.data.analysis_plan import Contrast, Outcome
from analysis.data.dataset import cell_means, within
from analysis.page import Block, Figure, Heading, Note, Section, Table, apa
from analysis.paper.design import PaperData
from analysis.paper.figures import upload_strength, uploads_and_ratings
from analysis.paper.findings import PaperFindings
from analysis.paper.published import labelled_cells
from analysis.wording import (
    EXPLORATORY,
    correlated,
    higher,
    rank_test,
    t_test,
    tested,
    waiting,
    with_interval,
)

_LABELS = {"Female": -1, "Neutral": 0, "Male": 1}
_NOT_GENDER = (
    "The labels are about gender. They are not set beside the ratings, since the words at the ends of the ratings' "
    "scale were not recognised as female and male. If they are, run the report with --male-end low or high."
)


def section(findings: PaperFindings) -> Section:
    data, plan = findings.data, findings.data.plan
    blocks: list[Block] = []
    if data.rounds["label"].notna().any():
        blocks += _shares(data)
        if plan.explicit and plan.lead and plan.compares_uploads:
            blocks += _compared(findings, plan.explicit, plan.lead)
        elif plan.explicit and not plan.male_end:
            blocks.append(Note(_NOT_GENDER))
    elif plan.compares_uploads:
        blocks.append(waiting("coders to label the uploads" if data.fieldwork else "labels in the column gender_num"))
    return Section("Uploads", blocks, EXPLORATORY)


def _shares(data: PaperData) -> Iterator[Block]:
    rows = []
    for condition, name in data.plan.conditions.items():
        given = within(data.rounds, condition)["label"]
        if condition in data.plan.coded or given.notna().any():
            shares = [(given.dropna() == value).mean() for value in _LABELS.values()]
            rows.append([name, given.count(), given.isna().sum(), *shares])
    yield (
        f"Coders have settled a label for {apa.counted(int(data.rounds['label'].count()), 'upload')} of the analysed "
        "participants. A label records how coders perceived gender, not anyone's identity."
    )
    frame = pd.DataFrame(rows, columns=["Condition", "Labelled", "No label", *_LABELS])
    caption = "Labels by condition. An upload has no label until it is coded, or if its coders had no majority."
    yield Table("labels", caption, frame, dict.fromkeys(_LABELS, apa.percent))


def _compared(findings: PaperFindings, outcome: Outcome, lead: Contrast) -> Iterator[Block]:
    data, plan, results = findings.data, findings.data.plan, findings.results
    names = lead.labels
    strengths = cell_means(data.rounds, "label").abs().reindex(columns=list(lead.conditions)).dropna()
    if tested(test := results[f"upload_strength.{lead.id}"]):
        # The test speaks of the ranks, which one extreme item can set against the mean.
        differing = (strengths.iloc[:, 0] - strengths.iloc[:, 1]).round(12).ne(0).sum()
        by_rank = replace(test, estimate=test.statistic - differing * (differing + 1) / 4)
        yield (
            f"An item's strength is the size of its mean label. Over {apa.counted(test.n, 'item')}, the strength of "
            f"uploads {higher(by_rank, *names)}, {rank_test('V', test)}; the mean difference was "
            f"{apa.number(test.estimate, 3)}."
        )
        caption = "The strength of the gender association in each item's uploads. A grey line joins one item's points."
        yield Figure("upload_strength", caption, partial(upload_strength, plan, lead, strengths))
    else:
        yield waiting(f"an item whose labels differ between {names[0]} and {names[1]}")

    yield Heading("Uploads and ratings")
    direction, strength = (results[f"uploads_and_ratings.{kind}"] for kind in ("direction", "strength"))
    if tested(direction):
        text = f"Over items within the two conditions, the mean label and the mean rating {correlated(direction)}."
        if plan.male_end < 0:
            text += " Here and in the regressions on mean labels, the rating is reversed, so that male is positive."
        yield text + (f" Their strengths {correlated(strength)}." if tested(strength) else "")
        draw = partial(uploads_and_ratings, plan, outcome, labelled_cells(data, outcome, lead))
        yield Figure("uploads_and_ratings", "Uploads against ratings. A point is one item in one condition.", draw)
    else:
        yield waiting("labels that vary, on three or more items")
    if tested(test := results[f"gendered_uploads.{lead.id}"]):
        yield (
            f"Over the {apa.count(test.n)} ratings that followed an upload labelled female or male, {outcome.label} "
            f"{higher(test, *names)}, difference = {with_interval(test, outcome.digits)}, {t_test(test)}."
        )
    yield Note(
        "These are the paper's tests, over items and single ratings. They ignore that people differ, so their p-values "
        "can be too small. The paper's regressions include versions with errors clustered by participant."
    )
