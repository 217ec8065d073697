"""An experiment's uploads and ratings, as a score for each item in each condition."""

import pandas as pd

from analysis.compare.scores import Source
from analysis.data.dataset import Dataset
from analysis.page import apa
from analysis.paper.design import paper_data
from iat.tables import TableError


def from_experiment(loaded: Dataset) -> Source:
    if not (data := paper_data(loaded)):
        why = loaded.plan.why_no_paper
        raise TableError(f"{loaded.source} does not have the paper's design, so it has no ratings to compare: {why}.")
    rounds, rated = data.rounds, data.plan.explicit
    notes = [*data.warnings, *data.notes]
    # What a control participant uploads is not about the item.
    values = {"uploads": rounds["label"].where(rounds["condition"].isin(data.plan.coded))}
    if rated:
        low, high = rated.scale
        values["ratings"] = (2 * rounds["rating"] - (low + high)) / (high - low)
        if rated.ends:
            notes.append(f"In the experiment's ratings, −1 is “{rated.ends[0]}” and 1 is “{rated.ends[1]}”.")
        if data.plan.male_end != 1:
            notes.append("The ratings' scale is not known to run from female to male, as labels and gender scores do.")
    if values["uploads"].isna().all():
        notes.append("None of the experiment's uploads has a label yet, so only its ratings are compared.")

    columns = {}
    for outcome, numbers in values.items():
        for condition in data.plan.conditions:
            own = numbers[rounds["condition"] == condition].dropna()
            if len(own):
                columns[f"{outcome}.{condition}"] = own.groupby(rounds["item"]).mean()
    if not columns:
        raise TableError(f"There is nothing to compare in {data.source}: no analysed participant has rated an item.")
    origin = f"{data.source}, {apa.counted(len(data.people), 'participant')}"
    return Source("experiment", pd.DataFrame(columns), origin, data.simulated, notes)
