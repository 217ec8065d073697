"""Jobs and their items. Whatever changes a label, a lease or a coder's standing must then `settle` the items."""

import hashlib
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Integer, bindparam, insert, select, update

from experiment.coding.schemes import Scheme, scheme_of
from experiment.storage.coding_models import Coder, Item, Job, Label, Lease
from experiment.storage.database import db
from experiment.storage.site import site

POSITION_BITS = 56
_CHUNK = 500
# Built once, since each label needs them, and building a query takes longer than running it.
_IDS = bindparam("ids", type_=Integer, expanding=True)
_LABELS = select(Label, Coder.voided).join(Coder).where(Label.item_id.in_(_IDS)).order_by(Label.id)
_LEASED = select(Lease.item_id).where(Lease.item_id.in_(_IDS), Lease.expires_at.is_not(None))
_ITEMS = select(Item).where(Item.id.in_(_IDS))


def locked(name: str) -> Job:
    """Inside `writing()`. All changes to one job take turns here, which is what makes a lease safe on PostgreSQL."""
    return db.session.get_one(Job, name, with_for_update=True, populate_existing=True)


def locked_or_new(name: str) -> Job:
    """Like `locked`, but makes the job, closed, if it is not there yet."""
    site(lock=True)
    if db.session.get(Job, name) is not None:
        return locked(name)
    declared = scheme_of(name).job
    job = Job(
        name=name,
        secret=secrets.token_urlsafe(18),
        open=False,
        coders=declared.coders,
        batch=declared.batch,
        more_batches=False,
        code=secrets.token_hex(4).upper(),
    )
    db.session.add(job)
    db.session.flush()
    return job


def add_items(job: Job, files: Mapping[str, str | None]) -> None:
    """Queue an item for each key, with its file if it has one of its own."""
    if files:
        seed = site().seed
        shared = {"job": job.name, "needed": job.coders}
        rows = [{"key": key, "file": file, "position": _position(seed, key), **shared} for key, file in files.items()]
        db.session.execute(insert(Item), rows)


def _position(seed: str, key: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}:{key}".encode()).digest()[: POSITION_BITS // 8])


def settle(job: Job, item_ids: Iterable[int]) -> None:
    """Work out afresh which labels of these items count, their results, and whether they need another coder."""
    ids = sorted(set(item_ids))
    for start in range(0, len(ids), _CHUNK):
        _settle(job, ids[start : start + _CHUNK])


def _settle(job: Job, ids: list[int]) -> None:
    answers: dict[int, list[tuple[Label, bool]]] = defaultdict(list)
    for label, voided in db.session.execute(_LABELS, {"ids": ids}):
        answers[label.item_id].append((label, voided))
    leased, scheme = Counter(db.session.scalars(_LEASED, {"ids": ids})), scheme_of(job.name)
    for item in db.session.scalars(_ITEMS, {"ids": ids}).all():
        _apply_rule(scheme, job, item, answers[item.id])
        item.queued = item.needed > leased[item.id]
        if item.state in ("reported", "removed") and leased[item.id]:
            db.session.execute(update(Lease).where(Lease.item_id == item.id).values(expires_at=None))


def _apply_rule(scheme: Scheme, job: Job, item: Item, answers: list[tuple[Label, bool]]) -> None:
    valid: list[Label] = []
    if item.removed or any(label.value is None and not label.dismissed and not voided for label, voided in answers):
        item.state, item.needed, item.result = "removed" if item.removed else "reported", 0, None
    else:
        usable = [label for label, voided in answers if label.value is not None and not voided]
        used, item.needed, results = scheme.decide([str(label.value) for label in usable], job.coders)
        item.state = "open" if item.needed else "unresolved" if None in results else "settled"
        item.result = scheme.pack(results)
        valid = usable[:used]
    item.likeness = scheme.likeness(str(valid[0].value), str(valid[1].value))[0] if len(valid) > 1 else None
    for label, _ in answers:
        label.place = valid.index(label) + 1 if label in valid else None
