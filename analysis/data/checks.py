"""Checking an export's files against each other, to find missing rows."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd

from analysis.data import columns
from analysis.data.analysis_plan import Plan
from analysis.data.general import of
from analysis.page import apa
from iat.tables import Table, TableError, listing


def refuse(faults: Iterable[str]) -> None:
    if found := list(faults):
        raise TableError(
            f"{' '.join(found)} The export was cut short or edited, and would give wrong results. "
            "Export the data again. To leave someone out, exclude them in the console."
        )


def cut_short(name: str, rows: int, exported: int) -> Iterator[str]:
    if rows < exported:
        yield f"{name} has {apa.count(rows)} of the {apa.counted(exported, 'row')} that were exported."


def missing_trials(people: pd.DataFrame, trials: pd.DataFrame, plan: Plan) -> Iterator[str]:
    """Whoever did a sorting task and finished its wave must have all its scored trials. Others may have skipped it."""
    for task in plan.sortings:
        found = of(trials, task).groupby("participant").size().reindex(people.index, fill_value=0)
        did = people["finished" if task.wave == 1 else f"finished_{task.wave}"] & (
            people[task.column].notna() | found.gt(0)
        )
        due = people["condition"][did].map(
            {key: plan.scored_trials.get((task.step, task.wave, key), 0) for key in plan.conditions}
        )
        lacking = (due - found[did]).clip(lower=0)
        if short := sorted(lacking.index[lacking > 0]):
            yield (
                f"iat_trials.csv lacks {apa.count(lacking.sum())} of the finishers' {apa.count(due.sum())} scored "
                f"trials{f' of wave {task.wave}' * (task.wave > 1)}, from {_who(short)}."
            )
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
        yield f"labels.csv lacks the labels of {apa.counted(len(absent), 'upload')} in {uploads.name}."


def _who(participants: Collection[str]) -> str:
    return f"{apa.counted(len(participants), 'participant')} ({listing(participants, 5)})"
