"""The tables of the face and category jobs, which an export has only if the data folder has that job."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from sqlalchemy import Row, func, select

from experiment.coding.schemes import Scheme, schemes
from experiment.design.current import current_study
from experiment.export.labels import label_cell
from experiment.spec.coding import CATEGORIES, FACES
from experiment.storage.coding_models import Face, Item, Job, Label
from experiment.storage.database import db
from experiment.storage.tidy import Column, Public, Table, simulated_column

FILES = ("faces.csv", "face_categories.csv", "judged_categories.csv")

# A category, and how many of its faces have each result.
Results = tuple[str, Counter[str | None]]


def category_tables() -> list[Table[Any]]:
    jobs = set(db.session.scalars(select(Job.name)))
    started = {scheme.job.of: scheme for name, scheme in schemes(current_study()).items() if name in jobs}
    tables: list[Table[Any]] = []
    if faces := started.get(FACES):
        tables.append(_faces(faces))
        if faces.has_labels("-1", "1", "non_binary", "not_face"):
            tables.append(_face_categories())
    return [*tables, _judged_categories(started[CATEGORIES])] if CATEGORIES in started else tables


def _result_columns(scheme: Scheme) -> list[Column[Row[Any]]]:
    """A job's one question gives the column `label` or `mean`. Several give a column JOB_QUESTION each."""

    def column(at: int) -> Column[Row[Any]]:
        question = scheme.questions[at]
        is_choice = question.id in scheme.labels
        name = scheme.job.column(question.id) if len(scheme.questions) > 1 else "label" if is_choice else "mean"
        rule = "The coders' majority, as in labels.csv; empty while unresolved." if is_choice else "The coders' mean."
        meaning = f"{rule} {question.meaning}"
        return Column(
            name,
            "string" if is_choice else "number",
            meaning,
            lambda row: label_cell(scheme.unpack(row.result)[at]),
            public=question.is_public,
        )

    return [column(at) for at in range(len(scheme.questions))]


def _faces(scheme: Scheme) -> Table[Row[Any]]:
    query = select(Face.name, Face.category, Item.key, Item.result).join(Item).order_by(Item.id, Face.name)
    columns: list[Column[Row[Any]]] = [
        Column("face", "string", "As in the manifest.", lambda row: row.name),
        Column("category", "string", "As in the manifest.", lambda row: row.category),
        Column("item", "string", "Its item in labels.csv. Faces with the same picture share one.", lambda row: row.key),
        *_result_columns(scheme),
        simulated_column(),
    ]
    query = query.execution_options(yield_per=2000)
    return Table("faces", "A row for each collected face.", ("face",), columns, lambda: db.session.execute(query))


def _face_categories() -> Table[Results]:
    def rows() -> list[Results]:
        found: dict[str, Counter[str | None]] = defaultdict(Counter)
        query = select(Face.category, Item.result, func.count()).join(Item).group_by(Face.category, Item.result)
        for category, result, count in db.session.execute(query):
            found[category][result] = count
        return sorted(found.items())

    score = "The share of male minus the share of female, among female and male faces; empty if there are none."
    columns: list[Column[Results]] = [
        Public("category", "string", "As in the manifest.", lambda row: row[0]),
        Public("faces", "integer", "Its crops: the sum of the next five columns.", lambda row: row[1].total()),
        Public("female", "integer", "Those that a majority saw as female.", _count("-1")),
        Public("male", "integer", "Those that a majority saw as male.", _count("1")),
        Public("non_binary", "integer", "Those that got as many non-binary labels as coders.", _count("non_binary")),
        Public("not_face", "integer", "Those that a majority saw as no human face.", _count("not_face")),
        Public("unresolved", "integer", "Those without a majority, not yet coded, or unsuitable.", _count(None)),
        Public("score", "number", score, _score),
        simulated_column(),
    ]
    return Table(
        "face_categories", "A row for each category of collected faces.", ("category",), columns, rows, public=True
    )


def _count(result: str | None) -> Callable[[Results], int]:
    return lambda row: row[1][result]


def _score(row: Results) -> float | None:
    female, male = row[1]["-1"], row[1]["1"]
    return (male - female) / (male + female) if male + female else None


def _judged_categories(scheme: Scheme) -> Table[Row[Any]]:
    def rows() -> list[Row[Any]]:
        query = select(Item.key, Item.result, func.count(Label.place).label("judgements")).outerjoin(Label)
        return sorted(db.session.execute(query.where(Item.job == scheme.name).group_by(Item.id)))

    columns: list[Column[Row[Any]]] = [
        Public("category", "string", "As in the list.", lambda row: row.key),
        Public("judgements", "integer", "Its valid judgements so far.", lambda row: row.judgements),
        *_result_columns(scheme),
        simulated_column(),
    ]
    return Table(
        "judged_categories", "A row for each category that coders judge.", ("category",), columns, rows, public=True
    )
