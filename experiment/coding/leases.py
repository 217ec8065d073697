"""Handing items out. Call these with the job's lock held."""

import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from random import Random

from sqlalchemy import BigInteger, Integer, String, bindparam, exists, select

from experiment.coding.items import POSITION_BITS, settle
from experiment.coding.schemes import scheme_of
from experiment.coding.uploads import queue_new_uploads
from experiment.common.clock import now
from experiment.spec.coding import CATEGORIES
from experiment.storage import rows
from experiment.storage.coding_models import Coder, Item, Job, Label, Lease
from experiment.storage.prepared import Prepared

LEASE_MINUTES = 10

_JOB, _CODER = bindparam("job_name", type_=String), bindparam("coder", type_=Integer)
_START = bindparam("start", type_=BigInteger)
_OWN = Prepared[Lease](select(Lease).where(Lease.coder_id == _CODER).order_by(Lease.turn))
_EXPIRED = Prepared[Lease](select(Lease).join(Coder).where(Lease.expires_at < bindparam("now"), Coder.job == _JOB))
_FIRST_UNSEEN = (
    select(Item.id, Item.position)
    .where(Item.job == _JOB, Item.queued == True)  # noqa: E712
    .where(~exists().where(Label.item_id == Item.id, Label.coder_id == _CODER))
    .where(~exists().where(Lease.item_id == Item.id, Lease.coder_id == _CODER))
    .order_by(Item.position)
    .limit(1)
)
_ANYWHERE = Prepared[Item](_FIRST_UNSEEN)
_FROM_START = Prepared[Item](_FIRST_UNSEEN.where(Item.position >= _START))
_BEFORE_START = Prepared[Item](_FIRST_UNSEEN.where(Item.position < _START))


def leases_of(coder: Coder) -> list[Lease]:
    """Copies, in the order in which they are shown."""
    return _OWN.all(coder=coder.id)


def new_lease(coder: Coder, item_id: int, turn: int, ticket: str) -> Lease:
    return rows.add(Lease, ticket=ticket, item_id=item_id, coder_id=coder.id, turn=turn, expires_at=_expiry())


def lapse(leases: Iterable[Lease]) -> None:
    for lease in leases:
        rows.change(Lease, lease, expires_at=None)


def hold(job: Job, coder: Coder, count: int) -> list[Lease]:
    """Leave the coder with that many fresh leases, in order, or with as many as there are items for them."""
    _reclaim(job)
    own = leases_of(coder)
    held = [lease for lease in own if lease.expires_at][:count]
    for lease in own:
        if lease in held:
            rows.change(Lease, lease, expires_at=_expiry())
        else:
            rows.remove(Lease, lease)
    settle(job, [lease.item_id for lease in own if lease not in held])
    while len(held) < count and (item := _next_item(job, coder, urgent=not held)):
        coder.position = item.position
        held.append(new_lease(coder, item.id, held[-1].turn + 1 if held else 0, secrets.token_hex(12)))
        settle(job, [item.id])
    return held


def has_work(job: Job, coder: Coder | None = None) -> bool:
    """For this coder, or for a newcomer."""
    if not job.open:
        return False
    _reclaim(job)
    return _next_item(job, coder, urgent=True) is not None


def _reclaim(job: Job) -> None:
    expired = _EXPIRED.all(now=now(), job_name=job.name)
    lapse(expired)
    settle(job, [lease.item_id for lease in expired])


def _expiry() -> datetime:
    return now() + timedelta(minutes=LEASE_MINUTES)


def _next_item(job: Job, coder: Coder | None, *, urgent: bool) -> Item | None:
    """New uploads are looked for only if the coder would otherwise have nothing."""
    given = {"job_name": job.name, "coder": coder.id if coder else None, "start": _start(job, coder) if coder else 0}
    item = _FROM_START.first(**given) or _BEFORE_START.first(**given)
    if item is None and urgent and scheme_of(job.name).job.is_of_uploads:
        queue_new_uploads(job)
        return _ANYWHERE.first(**given)
    return item


def _start(job: Job, coder: Coder) -> int:
    """Going through the queue in order finishes items early. But a judgement depends on the judge and on what came
    before, so categories are drawn at random: otherwise twenty people would judge the same five in the same order."""
    if scheme_of(job.name).job.of != CATEGORIES:
        return coder.position
    return Random(f"{coder.pseudonym}:{coder.answered}:{coder.position}").getrandbits(POSITION_BITS)
