"""What coding stores. Columns marked as derived are written by `items.settle` alone."""

from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from experiment.storage.database import Base

JobName = Annotated[str, mapped_column(ForeignKey("coding_job.name"))]
ItemId = Annotated[int, mapped_column(ForeignKey("coding_item.id", ondelete="CASCADE"))]
CoderId = Annotated[int, mapped_column(ForeignKey("coder.id", ondelete="CASCADE"))]
Position = Annotated[int, mapped_column(BigInteger)]


class Job(Base):
    """The console's settings for one coding job. Whoever changes anything in a job locks this row first."""

    __tablename__ = "coding_job"

    name: Mapped[str] = mapped_column(primary_key=True)
    secret: Mapped[str] = mapped_column(unique=True)
    open: Mapped[bool]
    coders: Mapped[int]
    batch: Mapped[int]
    more_batches: Mapped[bool]
    code: Mapped[str]
    # When it last took in new uploads.
    looked_at: Mapped[datetime | None]


class Item(Base):
    """One thing to label. An upload's item holds no copy of it, and its `key` starts with the upload's hash."""

    __tablename__ = "coding_item"
    __table_args__ = (
        UniqueConstraint("job", "key"),
        Index("ix_coding_item_queue", "job", "queued", "position"),
        Index("ix_coding_item_progress", "job", "state", "needed", "likeness"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    job: Mapped[JobName]
    key: Mapped[str]
    # The crop of a face, in the file store.
    file: Mapped[str | None] = mapped_column(unique=True)
    # A random place in the queue, so that its order says nothing about a participant or a category.
    position: Mapped[Position]
    removed: Mapped[bool] = mapped_column(default=False)

    # Derived. `state` is open, settled, unresolved, reported or removed; `queued` says that a place is not leased.
    state: Mapped[str] = mapped_column(default="open")
    needed: Mapped[int]
    queued: Mapped[bool] = mapped_column(default=True)
    result: Mapped[str | None]
    # Of its first two valid labels: `Scheme.likeness` for the first question.
    likeness: Mapped[float | None]


class Face(Base):
    """A row of a manifest. Faces with the same picture share an item."""

    __tablename__ = "face"

    name: Mapped[str] = mapped_column(primary_key=True)
    category: Mapped[str]
    item_id: Mapped[ItemId] = mapped_column(index=True)


class Coder(Base):
    """One person in one job. Someone known only from imported labels has not consented here."""

    __tablename__ = "coder"
    __table_args__ = (UniqueConstraint("pseudonym", "job"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    job: Mapped[JobName]
    pseudonym: Mapped[str]
    recruiter_id: Mapped[str]
    consented_at: Mapped[datetime | None]
    demographics: Mapped[dict[str, Any] | None]
    passed_check: Mapped[bool | None]
    voided: Mapped[bool] = mapped_column(default=False)

    # Answers given here, reports among them, and the counts at which this batch began and ends.
    answered: Mapped[int] = mapped_column(default=0)
    batch_start: Mapped[int] = mapped_column(default=0)
    batch_end: Mapped[int] = mapped_column(default=0)
    finished_at: Mapped[datetime | None]
    # How far they have come in the queue, so that a search for the next item skips all that they have labelled.
    position: Mapped[Position] = mapped_column(default=0)
    # The answer that can be undone.
    last_ticket: Mapped[str | None]
    last_item_id: Mapped[int | None] = mapped_column(ForeignKey("coding_item.id", ondelete="SET NULL"), index=True)


class Lease(Base):
    """An item that is reserved for a coder.

    Once the lease has lapsed it reserves nothing, but its answer is still taken.
    """

    __tablename__ = "lease"
    __table_args__ = (UniqueConstraint("item_id", "coder_id"),)

    ticket: Mapped[str] = mapped_column(primary_key=True)
    item_id: Mapped[ItemId]
    coder_id: Mapped[CoderId] = mapped_column(index=True)
    # The order in which a coder's leases are shown.
    sequence: Mapped[int] = mapped_column("turn")
    shown_at: Mapped[datetime | None]
    # None once it has lapsed.
    expires_at: Mapped[datetime | None] = mapped_column(index=True)


class Label(Base):
    """A coder's answers about one item, as `Scheme.pack` writes them.

    Without a `value` it reports the item as unsuitable, which sets it aside unless `dismissed`.
    """

    __tablename__ = "label"
    __table_args__ = (UniqueConstraint("item_id", "coder_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[ItemId]
    coder_id: Mapped[CoderId] = mapped_column(index=True)
    value: Mapped[str | None]
    dismissed: Mapped[bool] = mapped_column(default=False)
    # None if it was imported.
    seconds: Mapped[float | None]
    saved_at: Mapped[datetime]

    # Derived: its place, from 1, among the item's valid labels. None if it does not count.
    place: Mapped[int | None]
