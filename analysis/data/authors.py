"""A ratings table in the column layout of the paper's authors: a row for each round."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data import columns
from analysis.data.analysis_plan import Plan
from analysis.data.dataset import Dataset
from analysis.page import apa
from iat.tables import Table, read_table

REQUIRED = ("ProlificID", "category", "condition", "gender.rate")
OPTIONAL = ("gender_num", "dscore", "dscore_day3", "Subj.Sex", "time")
CONDITIONS = {"Image": "image", "Text": "news_text", "Text.Neutral": "neutral_text", "Control": "control"}


def read_ratings_table(path: Path, plan: Plan) -> Dataset:
    """`plan` is the bundled study's, which has these conditions and the one rated outcome, strength."""
    table = read_table(path, expect=REQUIRED)
    rows = _checked_rows(table)
    notes = _notes(table, rows)
    rows = rows.assign(
        **{plan.outcomes[0].measure.column: rows["rating"], f"seconds:{plan.repeats[0]}": rows["seconds"]}
    )
    (sex,) = (each for each in plan.demographics if each.id == "sex")
    simulated = bool(columns.flags(table, "simulated").any())

    # Sorting makes every number, the permutation test's too, independent of the order of the rows.
    rows = rows.sort_values(["participant", "item"], ignore_index=True)
    participants = rows.groupby("participant")[["condition", "d", "d_follow_up", "sex"]].first()
    participants = participants.rename(columns={"sex": sex.measure.column}).assign(
        finished=True,
        screened_out=False,
        block=np.nan,
        exclusion="",
        only_by_experimenter=False,
        d_exclusion=np.where(participants["d"].isna(), "no D in the table", ""),
        finished_2=participants["d_follow_up"].notna(),
        d_follow_up_exclusion=np.where(participants["d_follow_up"].isna(), "no D in the table", ""),
        disrupted=False,
    )
    return Dataset(
        plan=replace(plan, title="Searching and gender associations", demographics=(sex,)),
        participants=participants,
        ratings=rows,
        source=f"the table {path.name}",
        hashes={path.name: hashlib.sha256(path.read_bytes()).hexdigest()},
        simulated=simulated,
        notes=notes,
    )


def _checked_rows(table: Table) -> pd.DataFrame:
    rows = pd.DataFrame(
        {
            "participant": columns.names(table, "ProlificID"),
            "condition": columns.choices(table, "condition", CONDITIONS),
            "item": columns.typed_words(table, "category"),
            "rating": columns.numbers(table, "gender.rate", -1, 1),
            "label": columns.labels(table, "gender_num"),
            "d": columns.d_scores(table, "dscore"),
            "d_follow_up": columns.d_scores(table, "dscore_day3"),
            "sex": columns.typed_words(table, "Subj.Sex"),
            "seconds": columns.numbers(table, "time", 0),
            "opened": np.nan,
            "wave": 1,
        }
    )
    who = rows["participant"]
    columns.one_each(table, "condition", who, rows["condition"], "is in two conditions")
    columns.no_duplicates(
        table,
        "category",
        rows[["participant", "item"]],
        lambda row: f"participant {who[row]!r} has already rated {rows['item'][row]!r}",
    )
    columns.one_each(table, "dscore", who, rows["d"], "has two D scores")
    columns.one_each(table, "dscore_day3", who, rows["d_follow_up"], "has two D scores")
    columns.one_each(table, "Subj.Sex", who, rows["sex"], "has two values")
    return rows


def _notes(table: Table, rows: pd.DataFrame) -> list[str]:
    """What was noticed in the table, and could surprise its owner."""
    notes = []
    if absent := [name for name in OPTIONAL if not table.has(name)]:
        notes.append(f"Optional columns that the table lacks: {', '.join(absent)}.")
    for column, name in (("rating", "gender.rate"), ("item", "category")):
        if missing := int(rows[column].isna().sum()):
            notes.append(f"{name} is missing in {apa.counted(missing, 'row')}, left out of whatever needs it.")
    given = columns.numbers(table, "str_stereo")
    if differing := int((given.notna() & ~((given - rows["rating"].abs()).abs() < 1e-6)).sum()):
        notes.append(
            f"str_stereo is not the absolute value of gender.rate in {apa.counted(differing, 'row')}. "
            "Strength is always taken from gender.rate."
        )
    return notes
