"""Jobs and their items. Whatever changes a label, a lease or a coder's standing must then `settle` the items."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from sqlalchemy import func, insert, select, update

from experiment.coding.schemes import Scheme, scheme_of
from experiment.storage.coding_models import Coder, Item, Job, Label, Lease
from experiment.storage.database import db
from experiment.storage.site import site

POSITION_BITS = 56
_CHUNK = 500
_DERIVED = ("state", "needed", "queued", "result", "likeness")


def locked(name: str) -> Job:
    """Lock and return a job's row, inside `writing()`. Every change to a job waits here, which keeps leases safe."""
    return db.session.get_one(Job, name, with_for_update=True, populate_existing=True)


def locked_or_new(name: str) -> Job:
    """Lock and return a job's row, and first make it, closed, if it is not there yet."""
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


def _items_with_labels(ids: list[int]) -> Iterable[Any]:
    """Return a row for each label of these items, in order. An item without any has one row."""
    leased = select(func.count()).where(Lease.item_id == Item.id, Lease.expires_at.is_not(None)).scalar_subquery()
    item = (Item.id, Item.removed, *(getattr(Item, name) for name in _DERIVED), leased.label("leased"))
    label = (Label.id.label("label"), Label.value, Label.dismissed, Label.place, Coder.voided)
    query = select(*item, *label).outerjoin_from(Item, Label).outerjoin(Coder, Coder.id == Label.coder_id)
    return db.session.execute(query.where(Item.id.in_(ids)).order_by(Item.id, Label.id)).all()


def _settle(job: Job, ids: list[int]) -> None:
    scheme, items, places, lapsed = scheme_of(job.name), [], [], []
    for _, group in groupby(_items_with_labels(ids), lambda row: row.id):
        item, *later = group
        labels = [item, *later] if item.label else []
        derived, valid = _apply_rule(scheme, job, item.removed, labels)
        derived["queued"] = derived["needed"] > item.leased
        if any(getattr(item, name) != value for name, value in derived.items()):
            items.append({"id": item.id, **derived})
        if derived["state"] in ("reported", "removed") and item.leased:
            lapsed.append(item.id)
        place = {row.label: at for at, row in enumerate(valid, 1)}.get
        places += [{"id": row.label, "place": place(row.label)} for row in labels if row.place != place(row.label)]
    if items:
        db.session.execute(update(Item), items)
    if places:
        db.session.execute(update(Label), places)
    if lapsed:
        db.session.execute(update(Lease).where(Lease.item_id.in_(lapsed)).values(expires_at=None))


def _apply_rule(scheme: Scheme, job: Job, removed: bool, labels: list[Any]) -> tuple[dict[str, Any], list[Any]]:
    """Return what follows for an item from its labels, and those of them that are valid."""
    standing = [label for label in labels if not label.voided]
    if removed or any(label.value is None and not label.dismissed for label in standing):
        return {"state": "removed" if removed else "reported", "needed": 0, "result": None, "likeness": None}, []
    usable = [label for label in standing if label.value is not None]
    used, needed, results = scheme.decide([label.value for label in usable], job.coders)
    state = "open" if needed else "unresolved" if None in results else "settled"
    likeness = scheme.likeness(usable[0].value, usable[1].value)[0] if used > 1 else None
    return {"state": state, "needed": needed, "result": scheme.pack(results), "likeness": likeness}, usable[:used]
