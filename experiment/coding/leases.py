"""Handing items out. Call these with the job's lock held."""

import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from random import Random

from sqlalchemy import exists, select

from experiment.coding.items import POSITION_BITS, settle
from experiment.coding.schemes import scheme_of
from experiment.coding.uploads import queue_new_uploads
from experiment.common.clock import now
from experiment.spec.coding import CATEGORIES
from experiment.storage.coding_models import Coder, Item, Job, Label, Lease
from experiment.storage.database import db

LEASE_MINUTES = 10


def leases_of(coder: Coder) -> list[Lease]:
    """Return a coder's leases, in the order in which their items are shown."""
    return list(db.session.scalars(select(Lease).where(Lease.coder_id == coder.id).order_by(Lease.sequence)))


def held_item(pseudonym: str, ticket: str) -> Item | None:
    """Return the item of that lease, if it is this coder's and has not lapsed."""
    query = select(Item).join(Lease).join(Coder, Coder.id == Lease.coder_id).where(Coder.pseudonym == pseudonym)
    return db.session.scalar(query.where(Lease.ticket == ticket, Lease.expires_at.is_not(None)))


def new_lease(coder: Coder, item_id: int, sequence: int, ticket: str) -> Lease:
    lease = Lease(ticket=ticket, item_id=item_id, coder_id=coder.id, sequence=sequence, expires_at=_expiry())
    db.session.add(lease)
    return lease


def lapse(leases: Iterable[Lease]) -> None:
    for lease in leases:
        lease.expires_at = None


def hold(job: Job, coder: Coder, count: int) -> list[Lease]:
    """Leave the coder with that many fresh leases, in order, or with as many as there are items for them."""
    _reclaim(job)
    own = leases_of(coder)
    held = [lease for lease in own if lease.expires_at][:count]
    for lease in own:
        if lease in held:
            lease.expires_at = _expiry()
        else:
            db.session.delete(lease)
    settle(job, [lease.item_id for lease in own if lease not in held])
    while len(held) < count and (item := _next_item(job, coder, urgent=not held)):
        coder.position = item.position
        held.append(new_lease(coder, item.id, held[-1].sequence + 1 if held else 0, secrets.token_hex(12)))
        settle(job, [item.id])
    return held


def has_work(job: Job, coder: Coder | None = None) -> bool:
    """Whether a job is open and has an item for this coder, or for a newcomer."""
    if not job.open:
        return False
    _reclaim(job)
    return _next_item(job, coder, urgent=True) is not None


def _reclaim(job: Job) -> None:
    expired = db.session.scalars(select(Lease).join(Coder).where(Lease.expires_at < now(), Coder.job == job.name)).all()
    lapse(expired)
    settle(job, [lease.item_id for lease in expired])


def _expiry() -> datetime:
    return now() + timedelta(minutes=LEASE_MINUTES)


def _next_item(job: Job, coder: Coder | None, *, urgent: bool) -> Item | None:
    """Return the next item for a coder, or None. If there is none and it is `urgent`, new uploads are queued first."""
    unseen = select(Item).where(Item.job == job.name, Item.queued == True).order_by(Item.position).limit(1)  # noqa: E712
    if coder:
        for seen in (Label, Lease):
            unseen = unseen.where(~exists().where(seen.item_id == Item.id, seen.coder_id == coder.id))
    start = _start(job, coder) if coder else 0
    item = db.session.scalar(unseen.where(Item.position >= start)) or db.session.scalar(unseen)
    if item is None and urgent and scheme_of(job.name).job.is_of_uploads:
        queue_new_uploads(job)
        return db.session.scalar(unseen)
    return item


def _start(job: Job, coder: Coder) -> int:
    """Return the place in the queue at which to look for a coder's next item.

    Going in order finishes items early. But categories start at random, or twenty people would judge the same five in
    the same order, and a judgement depends on what came before.
    """
    if scheme_of(job.name).job.of != CATEGORIES:
        return coder.position
    return Random(f"{coder.pseudonym}:{coder.answered}:{coder.position}").getrandbits(POSITION_BITS)
