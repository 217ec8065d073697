"""Checking an export's files against each other, to find missing rows."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd

from analysis.data import columns
from analysis.data.plan import Plan
from analysis.page import apa
from iat.tables import Table, TableError, listing

_ENTRIES = {
    "ratings.csv": "rounds",
    "iat_trials.csv": "scored trials",
    "answers.csv": "answers",
    "shown.csv": "pages of stimuli",
    "uploads.csv": "uploads",
    "pages.csv": "pages",
}


def refuse(faults: Iterable[str]) -> None:
    if found := list(faults):
        raise TableError(
            f"{' '.join(found)} The export was cut short or edited, and would give wrong results. "
            "Export the data again. To leave someone out, exclude them in the console."
        )


def cut_short(table: Table, exported: int) -> Iterator[str]:
    if len(table) < exported:
        yield f"{table.name} has {apa.count(len(table))} of the {apa.counted(exported, 'row')} that were exported."


def missing_rows(file: str, entries: pd.DataFrame, people: pd.DataFrame, plan: Plan) -> Iterator[str]:
    """Compare a table's entries, each with its participant, wave and step, with what the finishers must have given."""
    for wave in range(1, plan.waves + 1):
        dues = [vars(due) for due in plan.due if (due.file, due.wave) == (file, wave)]
        if not dues:
            continue
        finishers = people.loc[people["finished" if wave == 1 else f"finished_{wave}"], ["condition"]]
        due = finishers.reset_index().merge(pd.DataFrame(dues)).set_index(["participant", "step"])["count"]
        found = entries[entries["wave"] == wave].groupby(["participant", "step"]).size()
        lacking = (due - found.reindex(due.index, fill_value=0)).clip(lower=0)
        if short := sorted(set(lacking[lacking > 0].index.get_level_values("participant"))):
            what = (
                _ENTRIES[file]
                if wave == 1
                else "follow-up trials"
                if plan.paper
                else f"{_ENTRIES[file]} of wave {wave}"
            )
            yield (
                f"{file} lacks {apa.count(lacking.sum())} of the finishers' {apa.count(due.sum())} {what}, "
                f"from {_who(short)}."
            )


def missing_trials(people: pd.DataFrame, trials: pd.DataFrame, plan: Plan) -> Iterator[str]:
    yield from missing_rows("iat_trials.csv", trials, people, plan)
    if unknown := sorted(set(trials["participant"].unique()).difference(people.index)):
        who = f"{apa.counted(len(unknown), 'participant')} in iat_trials.csv ({listing(unknown, 5)})"
        yield f"participants.csv lacks {who}."


def missing_measures(people: pd.DataFrame, measures: pd.DataFrame, plan: Plan) -> Iterator[str]:
    for wave in range(1, plan.waves + 1):
        finishers = people.index[people["finished" if wave == 1 else f"finished_{wave}"]]
        if absent := sorted(set(finishers).difference(measures["participant"][measures["wave"] == wave])):
            yield f"measures.csv lacks wave {wave} of {_who(absent)}."


def differing_means(people: pd.DataFrame, rounds: pd.DataFrame, plan: Plan) -> Iterator[str]:
    """A finisher's measure must be the mean of their rounds, give or take a spreadsheet's rounding."""
    finishers = people[people["finished"]]
    for measure in (each for each in plan.measures if each.rounds and not each.options):
        means = rounds.groupby("participant")[measure.column].mean().reindex(finishers.index)
        same = np.isclose(means, finishers[measure.column], rtol=0, atol=0.011, equal_nan=True)
        if differing := sorted(finishers.index[~same]):
            yield f"In measures.csv, {measure.title} is not the mean of the rounds of {_who(differing)}."
            return


def missing_labels(uploads: Table, labels: pd.DataFrame | None, plan: Plan) -> Iterator[str]:
    results = {"upload_label", *(each.key for each in plan.measures if each.source == "coding")}
    settled = pd.concat([columns.words(uploads, name) for name in results], axis=1).replace("NA", None).notna()
    labelled = columns.words(uploads, "upload_item")[settled.any(axis=1)].dropna()
    if absent := set(labelled).difference(() if labels is None else labels["item"]):
        file = "ratings.csv" if plan.paper else "uploads.csv"
        yield f"labels.csv lacks the labels of {apa.counted(len(absent), 'upload')} in {file}."


def _who(participants: Collection[str]) -> str:
    return f"{apa.counted(len(participants), 'participant')} ({listing(participants, 5)})"
