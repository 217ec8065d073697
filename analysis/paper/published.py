"""The paper's own tests, on the study's first rated outcome. Each drops the rounds that lack its own variables."""

from collections.abc import Iterator

import pandas as pd

from analysis.data.analysis_plan import Contrast, Outcome
from analysis.data.dataset import cell_means, split, within
from analysis.page import Result
from analysis.paper.design import PaperData
from analysis.stats.correlation import kendall, pearson, robust_pearson
from analysis.stats.groups import rank_sum, signed_rank, welch


def published_tests(data: PaperData) -> Iterator[tuple[str, Result]]:
    plan = data.plan
    if plan.explicit and plan.lead and plan.compares_uploads:
        yield from _uploads(data, plan.explicit, plan.lead)
    for contrast in plan.pairs:
        if plan.explicit:
            column = plan.explicit.column
            yield f"explicit_by_occupation.{contrast.id}", _over_items(cell_means(data.rounds, column), contrast)
            yield f"explicit_by_participant.{contrast.id}", welch(*split(data.people, column, contrast))
        if plan.implicit:
            yield f"implicit_ranksum.{contrast.id}", rank_sum(*split(data.people, "d", contrast))
            yield f"implicit_welch.{contrast.id}", welch(*split(data.people, "d", contrast))
    if plan.explicit and plan.implicit:
        rounds, people = ratings_with_d(data, plan.explicit)
        yield "explicit_and_implicit.by_participant", robust_pearson(people["explicit"], people["d"])
        yield "explicit_and_implicit.trend_by_rating", kendall(rounds["explicit"], rounds["d"])
    if plan.follow_up:
        main = within(data.people, *plan.main)
        yield "retest.correlation", robust_pearson(main["d"], main["d_follow_up"])
        for contrast in plan.contrasts:
            yield f"follow_up_welch.{contrast.id}", welch(*split(data.people, "d_follow_up", contrast))


def labelled_cells(data: PaperData, outcome: Outcome, contrast: Contrast) -> pd.DataFrame:
    """The mean label and rating of each item in each of two conditions, over the rounds that have both.

    The rating is turned, if need be, so that male is positive as in the labels.
    """
    rounds = within(data.rounds, *contrast.conditions).dropna(subset=["label", "rating"])
    rounds = rounds.rename(columns={outcome.column: "explicit"})
    cells = rounds.groupby(["item", "condition"])[["label", "rating", "explicit"]].mean().reset_index()
    return cells.assign(rating=cells["rating"] * data.plan.male_end, label_strength=cells["label"].abs())


def ratings_with_d(data: PaperData, outcome: Outcome) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The main conditions' rounds that have both measures, and each participant's mean over them."""
    rounds = within(data.rounds, *data.plan.main).rename(columns={outcome.column: "explicit"})
    rounds = rounds.dropna(subset=["explicit", "d"])
    people = rounds.groupby("participant").agg({"condition": "first", "explicit": "mean", "d": "first"})
    return rounds, people


def _uploads(data: PaperData, outcome: Outcome, lead: Contrast) -> Iterator[tuple[str, Result]]:
    yield f"upload_strength.{lead.id}", _over_items(cell_means(data.rounds, "label").abs(), lead)
    cells = labelled_cells(data, outcome, lead)
    yield "uploads_and_ratings.direction", pearson(cells["label"], cells["rating"])
    yield "uploads_and_ratings.strength", pearson(cells["label_strength"], cells["explicit"])
    gendered = data.rounds[data.rounds["label"].abs() == 1]
    yield f"gendered_uploads.{lead.id}", welch(*split(gendered, outcome.column, lead))


def _over_items(cells: pd.DataFrame, contrast: Contrast) -> Result:
    pair = cells.reindex(columns=list(contrast.conditions))
    return signed_rank(pair.iloc[:, 0] - pair.iloc[:, 1])
