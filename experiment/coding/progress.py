"""What the console shows of a job. Nothing here tells which labels were given."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import aliased

from experiment.coding.coders import took_part
from experiment.coding.schemes import Scheme, scheme_of
from experiment.coding.uploads import Content, content_of
from experiment.storage.coding_models import Coder, Item, Label
from experiment.storage.database import db

CODERS_A_PAGE = 100
REPORTS_SHOWN = 48

_Other = aliased(Label)


@dataclass(frozen=True)
class Progress:
    states: dict[str, int]
    needed: int

    @property
    def items(self) -> int:
        return sum(self.states.values())


class CoderRow(NamedTuple):
    coder: Coder
    took_part: bool
    labels: int
    reports: int
    median_seconds: float | None
    agreement: list[float | None]


def progress(job_name: str) -> Progress:
    query = select(Item.state, func.count(), func.sum(Item.needed)).where(Item.job == job_name).group_by(Item.state)
    rows = db.session.execute(query).all()
    return Progress({state: count for state, count, _ in rows}, sum(needed for _, _, needed in rows))


def _mean_likeness(scheme: Scheme, pairs: Iterable[tuple[Any, Any, int]]) -> list[float | None]:
    """Return each question's mean `Scheme.likeness`, over pairs of labels that are each given with their count."""
    sums, counts = [0.0] * len(scheme.questions), [0] * len(scheme.questions)
    for one, other, count in pairs:
        for at, likeness in enumerate(scheme.likeness(one, other)):
            if likeness is not None:
                sums[at] += count * likeness
                counts[at] += count
    return [total / count if count else None for total, count in zip(sums, counts, strict=True)]


def agreement(job_name: str) -> list[float | None]:
    """Return each question's agreement between the first two valid labels of each item."""
    scheme = scheme_of(job_name)
    if len(scheme.questions) == 1:
        return [db.session.scalar(select(func.avg(Item.likeness)).where(Item.job == job_name))]
    pairs = (
        select(Label.value, _Other.value, func.count())
        .join(Item, Item.id == Label.item_id)
        .join(_Other, _Other.item_id == Label.item_id)
        .where(Item.job == job_name, Label.place == 1, _Other.place == 2)
        .group_by(Label.value, _Other.value)
    )
    return _mean_likeness(scheme, db.session.execute(pairs))


def coder_count(job_name: str) -> int:
    return db.session.scalar(select(func.count()).where(Coder.job == job_name)) or 0


def coder_rows(job_name: str, page: int) -> list[CoderRow]:
    """Return a page of a job's coders. Agreement is with the others' valid labels, so a voided coder has one too."""
    query = select(Coder).where(Coder.job == job_name).order_by(Coder.id)
    coders = db.session.scalars(query.limit(CODERS_A_PAGE).offset(CODERS_A_PAGE * (page - 1))).all()
    listed = Label.coder_id.in_([coder.id for coder in coders])
    theirs = listed & Label.value.is_not(None)
    reports: Counter[int] = Counter()
    seconds: dict[int, list[float | None]] = defaultdict(list)
    labels = select(Label.coder_id, Label.value, Label.seconds).where(listed)
    for coder_id, value, taken in db.session.connection().execute(labels).all():
        if value is None:
            reports[coder_id] += 1
        else:
            seconds[coder_id].append(taken)
    pairs = (
        select(Label.coder_id, Label.value, _Other.value, func.count())
        .join(_Other, (_Other.item_id == Label.item_id) & (_Other.id != Label.id))
        .where(theirs, _Other.place.is_not(None))
        .group_by(Label.coder_id, Label.value, _Other.value)
    )
    compared = defaultdict(list)
    for coder_id, own, other, count in db.session.execute(pairs).all():
        compared[coder_id].append((own, other, count))
    rows, scheme = [], scheme_of(job_name)
    for coder in coders:
        timed = [taken for taken in seconds[coder.id] if taken is not None]
        rows.append(
            CoderRow(
                coder,
                took_part(coder.recruiter_id),
                len(seconds[coder.id]),
                reports[coder.id],
                median(timed) if timed else None,
                _mean_likeness(scheme, compared[coder.id]),
            )
        )
    return rows


def last_report(job_name: str) -> int:
    """Return the id of the newest report of an item that awaits review, or 0."""
    query = select(func.max(Label.id)).join(Item).where(Item.job == job_name, Item.state == "reported")
    return db.session.scalar(query.where(Label.value.is_(None))) or 0


def set_aside(job_name: str, state: str) -> list[tuple[Item, Content]]:
    """Return the first items whose state is `reported` or `removed`, with their contents."""
    query = select(Item).where(Item.job == job_name, Item.state == state).order_by(Item.position)
    return [(item, content_of(item)) for item in db.session.scalars(query.limit(REPORTS_SHOWN)).all()]
