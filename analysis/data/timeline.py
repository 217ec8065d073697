"""The rounds and measures of any design, from measures.csv, answers.csv, shown.csv, uploads.csv and pages.csv."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.data import columns
from analysis.data.plan import Measure, Plan
from iat.tables import Table

_ROUND = ["participant", "wave", "item"]
_PAGE = ["participant", "wave", "step", "round"]
_PLACE = ("participant", "condition", "wave", "step", "round", "item")


@dataclass(frozen=True)
class Timeline:
    """The tables. Each row has its participant and wave, and outside measures.csv its step, round and item."""

    measures: pd.DataFrame
    answers: pd.DataFrame
    shown: pd.DataFrame
    uploads: pd.DataFrame
    pages: pd.DataFrame

    @property
    def final_answers(self) -> pd.DataFrame:
        """Of a check that was tried twice, only the second answer."""
        last = self.answers.groupby([*_PAGE, "question"])["attempt"].transform("max")
        return self.answers[self.answers["attempt"] == last]

    def entries(self) -> dict[str, pd.DataFrame]:
        """By file, a row for each thing that `Plan.due` counts."""
        return {
            "answers.csv": self.answers.drop_duplicates([*_PAGE, "question"]),
            "shown.csv": self.shown.drop_duplicates(_PAGE),
            "uploads.csv": self.uploads,
            "pages.csv": self.pages,
        }


def read_timeline(table: Callable[..., Table], plan: Plan, people: pd.DataFrame) -> Timeline:
    """`table` opens a file by its name, and the columns that it must have."""
    return Timeline(
        read_measures(table, [each for each in plan.measures if not (each.options and each.rounds)], plan, people),
        _answers(table("answers.csv", *_PLACE, "question", "statement", "answer", "value"), plan, people),
        _shown(table("shown.csv", *_PLACE, "stimulus", "picked"), plan, people),
        _uploads(table("uploads.csv", *_PLACE), plan, people),
        _pages(table("pages.csv", *_PLACE, "seconds"), plan, people),
    )


def read_measures(
    table_of: Callable[..., Table], wanted: Sequence[Measure], plan: Plan, people: pd.DataFrame
) -> pd.DataFrame:
    named = dict.fromkeys(each.name for each in wanted if each.source != "coding")
    table = table_of("measures.csv", "participant", "condition", "wave", *named)
    rows = columns.owners(table, people, plan).assign(wave=columns.numbers(table, "wave", 1, plan.waves))
    columns.no_duplicates(table, "wave", rows, lambda _: "the participant and wave are the same")
    values = {each.column: columns.measured(table, each.name, each).where(rows["wave"] == each.wave) for each in wanted}
    return pd.concat([rows, pd.DataFrame(values, rows.index)], axis=1)


def _places(table: Table, plan: Plan, people: pd.DataFrame) -> pd.DataFrame:
    return columns.owners(table, people, plan).assign(
        wave=columns.numbers(table, "wave", 1),
        step=columns.words(table, "step"),
        round=columns.numbers(table, "round", 1).fillna(0),
        item=columns.words(table, "item").fillna(""),
    )


def _answers(table: Table, plan: Plan, people: pd.DataFrame) -> pd.DataFrame:
    rows = _places(table, plan, people).assign(
        attempt=columns.numbers(table, "attempt", 1).fillna(1),
        **{name: columns.words(table, name).fillna("") for name in ("question", "statement", "answer")},
    )
    columns.no_duplicates(table, "answer", rows, lambda _: "it is the same answer on the same page")
    return rows.assign(value=columns.numbers(table, "value"), seconds=columns.numbers(table, "seconds", 0))


def _shown(table: Table, plan: Plan, people: pd.DataFrame) -> pd.DataFrame:
    return _places(table, plan, people).assign(
        stimulus=columns.words(table, "stimulus"), picked=columns.flags(table, "picked")
    )


def _uploads(table: Table, plan: Plan, people: pd.DataFrame) -> pd.DataFrame:
    rows = _places(table, plan, people)
    columns.no_duplicates(table, "round", rows[_PAGE], lambda _: "the participant, wave, step and round are the same")
    return rows.assign(
        opened=columns.numbers(table, "search_clicked", 0, 1),
        seconds=columns.numbers(table, "upload_seconds", 0),
        **{each.column: columns.measured(table, each.key, each) for each in plan.measures if each.source == "coding"},
    )


def _pages(table: Table, plan: Plan, people: pd.DataFrame) -> pd.DataFrame:
    rows = _places(table, plan, people).assign(attempt=columns.numbers(table, "attempt", 1).fillna(1))
    columns.no_duplicates(table, "round", rows, lambda _: "it is the same page")
    return rows.assign(seconds=columns.numbers(table, "seconds", 0))


def of(rows: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """The rows of a table that a measure comes from."""
    own = (rows["wave"] == measure.wave) & (rows["step"] == measure.step)
    return rows[own & (rows["question"] == measure.key)] if "question" in rows else rows[own]


def scored(answers: pd.DataFrame, measure: Measure) -> pd.Series:
    """The values of a question's answers, with reversed statements turned round."""
    return answers["value"].mask(answers["statement"].isin(measure.reverse), sum(measure.scale) - answers["value"])


def by_person(measures: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Each participant's measures, from the waves that count."""
    counted = _counted(measures, people).drop(columns=["condition", "wave"])
    return counted.groupby("participant").first().reindex(people.index)


def by_round(timeline: Timeline, plan: Plan, people: pd.DataFrame) -> pd.DataFrame:
    """A row for each item of each participant in each wave, so that two repeats over the same items are paired."""
    values = dict(_round_values(timeline, plan)) | {"opened": timeline.uploads.groupby(_ROUND)["opened"].mean()}
    rows = pd.concat(values, axis=1).reset_index()
    rows["participant"] = rows["participant"].astype("str")
    return _counted(rows.assign(condition=rows["participant"].map(people["condition"])), people)


def _round_values(timeline: Timeline, plan: Plan) -> Iterator[tuple[str, pd.Series]]:
    answers, picks = timeline.final_answers, timeline.shown[timeline.shown["picked"]]
    for measure in (each for each in plan.measures if each.rounds):
        if measure.source == "coding":
            yield measure.column, of(timeline.uploads, measure).groupby(_ROUND)[measure.column].first()
        elif measure.source == "pick":
            rows = of(picks, measure)
            rows = rows.assign(value=rows["stimulus"].isin(measure.stimuli).astype(float))
            yield measure.column, rows.groupby(_ROUND)["value"].mean()
        elif measure.options:
            rows = of(answers, measure)
            yield measure.column, rows[rows["answer"] != ""].groupby(_ROUND)["answer"].agg("; ".join)
        else:
            rows = of(answers, measure)
            parts = rows.assign(value=scored(rows, measure)).groupby(_ROUND)["value"]
            yield measure.column, parts.mean() if measure.statements else parts.sum(min_count=1)


def _counted(rows: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows of a later wave that was not finished."""
    keep = rows["wave"] == 1
    for wave in rows["wave"][~keep].dropna().unique():
        if (finished := f"finished_{wave:.0f}") in people:
            keep |= (rows["wave"] == wave) & rows["participant"].isin(people.index[people[finished]])
    return rows[keep]


def round_seconds(timeline: Timeline, plan: Plan) -> pd.DataFrame:
    """The seconds that each round of the first wave took, over all of its pages."""
    pages = pd.concat([timeline.pages, timeline.answers, timeline.uploads], ignore_index=True)
    pages = pages.drop_duplicates([*_PAGE, "attempt"])
    pages = pages[pages["wave"] == 1]
    repeats = pages["step"].map({step: repeat for (wave, step), repeat in plan.repeats.items() if wave == 1})
    return pages.groupby(["participant", repeats, "round"])["seconds"].sum(min_count=1).reset_index()
