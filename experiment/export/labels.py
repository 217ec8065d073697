"""labels.csv and coders.csv."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import case, select

from experiment.coding.schemes import schemes
from experiment.coding.screening import demographics
from experiment.design.current import current_study
from experiment.participants.identity import digest
from experiment.storage.coding_models import Coder, Item, Label
from experiment.storage.database import db
from experiment.storage.models import Absence, Participant
from experiment.storage.site import site
from experiment.storage.tidy import Column, Public, Table, question_column, simulated_column

_JOB = "The coding job's id in the study file."
_ITEM = "An upload's `upload_item` in ratings.csv or uploads.csv, a face's `item` in faces.csv, or a category."
_LABEL = (
    "The answer to `question`: a number, or an option's label. Empty if the coder declined it, or reported the item "
    "instead. It records what the coder perceived, not anyone's identity."
)
_WHY_NOT = (
    "`report`: the coder reported the item; `failed_check` or `voided`: so is the coder; `unsuitable`: the item is "
    "reported or left out; `surplus`: the item already had the labels that it needs."
)
_WHY_NOT_VALID = case(
    (Label.place.is_not(None), None),
    (Label.value.is_(None), "report"),
    (Coder.voided & Coder.passed_check.is_(False), "failed_check"),
    (Coder.voided, "voided"),
    (Item.state.in_(("reported", "removed")), "unsuitable"),
    else_="surplus",
)


class _Answer(NamedTuple):
    job: str
    item: str
    coder: str
    question: str | None
    label: object
    why_not_valid: str | None
    seconds: float | None
    saved_at: datetime


def label_cell(value: str | None) -> object:
    """Numbers as numbers, or a minus sign would be guarded as the start of a formula."""
    if not value or not re.fullmatch(r"-\d+(\.\d+)?(e-\d+)?", value):
        return value or None
    return int(value) if value[1:].isdigit() else float(value)


def _questions_in_words() -> str:
    sentences = ["The question's id in the study file; empty for a report."]
    for scheme in schemes(current_study()).values():
        for question in scheme.questions:
            sentences.append(f"`{question.id}`, in the job `{scheme.name}`: {question.meaning}")
            if scheme.job.labels:
                sentences.append(f"Their labels are: {'; '.join(scheme.job.labels)}.")
    return " ".join(sentences)


def labels() -> Table[_Answer]:
    def rows() -> Iterator[_Answer]:
        declared = schemes(current_study())

        @lru_cache(maxsize=10_000)
        def answers(job: str, value: str | None) -> list[tuple[str | None, object]]:
            if value is None or job not in declared:
                return [(None, label_cell(value))]
            given = zip(declared[job].questions, declared[job].unpack(value), strict=True)
            return [(question.id, label_cell(each)) for question, each in given]

        query = (
            select(Item.job, Item.key, Coder.pseudonym, Label.value, _WHY_NOT_VALID, Label.seconds, Label.saved_at)
            .select_from(Label)
            .join(Item)
            .join(Coder, Coder.id == Label.coder_id)
            .order_by(Item.id, Label.id)
        )
        found = db.session.connection().execute(query.execution_options(yield_per=2000))
        for job, item, coder, value, why_not, seconds, saved_at in chain.from_iterable(found.partitions()):
            for question, label in answers(job, value):
                yield _Answer(job, item, coder, question, label, why_not, seconds, saved_at)

    valid, seconds = "Whether it counts towards the item's result.", "From sending the item to receiving its answers."
    columns: list[Column[_Answer]] = [
        Public("job", "string", _JOB, attrgetter("job")),
        Public("item", "string", _ITEM, attrgetter("item")),
        Public("coder", "string", "The coder's pseudonym.", attrgetter("coder")),
        Public("label", "string", _LABEL, attrgetter("label")),
        Public("valid", "boolean", valid, lambda row: not row.why_not_valid),
        Public("not_valid_because", "string", _WHY_NOT, attrgetter("why_not_valid")),
        Column("seconds", "number", seconds, attrgetter("seconds")),
        Column("imported", "boolean", "It was made elsewhere.", lambda row: row.seconds is None),
        Column("saved_at", "datetime", "When it was given or imported.", attrgetter("saved_at")),
        Public("question", "string", _questions_in_words(), attrgetter("question")),
        simulated_column(),
    ]
    meaning = "A row for each coder's answer to each question. An item's are in the order in which they came."
    return Table("labels", meaning, ("job", "item", "coder", "question"), columns, rows, public=True)


def coders() -> Table[Coder]:
    check = "Empty if they left before the attention check, or their labels were imported."
    later = "After coding, they joined the study under the same id. Their labels count unless they are voided."
    took_part = cache(_joined_the_study)
    columns: list[Column[Coder]] = [
        Column("job", "string", _JOB, lambda coder: coder.job),
        Column("coder", "string", "A pseudonym, the same in every job.", lambda coder: coder.pseudonym),
        Column("passed_check", "boolean", check, lambda coder: coder.passed_check),
        Column("voided", "boolean", "By a failed check, or by the experimenter.", lambda coder: coder.voided),
        Column("consented_at", "datetime", "Empty if they only coded elsewhere.", lambda coder: coder.consented_at),
        Column("finished_at", "datetime", "When they got their code.", lambda coder: coder.finished_at),
        *(question_column(question, _demographics) for question in demographics(current_study())),
        Column("took_part", "boolean", later, lambda coder: coder.recruiter_id in took_part()),
        simulated_column(),
    ]
    query = select(Coder).order_by(Coder.id).execution_options(yield_per=500)
    meaning = "A row for each coder in each job."
    return Table("coders", meaning, ("job", "coder"), columns, lambda: db.session.scalars(query))


def _joined_the_study() -> set[str]:
    """The ids of the coders for whom `coding.coders.took_part` holds, without two queries for each."""
    present = set(db.session.scalars(select(Participant.recruiter_key)))
    withdrawn = set(db.session.scalars(select(Absence.digest).where(Absence.reason == "withdrawn")))
    _held = site()  # so that the session keeps it, and each digest does not read its key again
    names = db.session.scalars(select(Coder.recruiter_id).distinct()).all()
    return {name for name in names if name.lower() in present or (withdrawn and digest(name) in withdrawn)}


def _demographics(coder: Coder) -> dict[str, Any] | None:
    return coder.demographics
