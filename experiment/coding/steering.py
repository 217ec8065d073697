"""What the experimenter can change in a job. Each change is logged with it, and asking twice changes nothing."""

import secrets

from sqlalchemy import ColumnElement, delete, exists, select, update

from experiment.coding.coders import find_coder
from experiment.coding.items import locked, locked_or_new, settle
from experiment.coding.leases import lapse, leases_of
from experiment.coding.uploads import queue_new_uploads
from experiment.storage.coding_models import Coder, Item, Job, Label
from experiment.storage.database import db, writing
from experiment.storage.erasures import coder_name, note_erased, queue_erasing
from experiment.storage.events import log_action
from experiment.storage.models import Event
from experiment.storage.site import site


def open_job(
    name: str,
    *,
    coders: int | None = None,
    batch: int | None = None,
    code: str | None = None,
    more_batches: bool | None = None,
) -> Job:
    """Open it, or change the settings of an open one. A batch that has begun keeps its size."""
    with writing():
        job = locked_or_new(name)
        before = _settings(job)
        job.open, job.batch, job.code = True, batch or job.batch, code or job.code
        job.more_batches = job.more_batches if more_batches is None else more_batches
        if coders and coders != job.coders:
            job.coders = coders
            settle(job, db.session.scalars(select(Item.id).where(Item.job == name)))
        queue_new_uploads(job)
        if _settings(job) != before:
            log_action(f"Opened the coding job {name}, with {job.coders} coders an item and batches of {job.batch}")
    return job


def _settings(job: Job) -> tuple[object, ...]:
    return job.open, job.coders, job.batch, job.code, job.more_batches


def close_job(name: str) -> None:
    with writing():
        if (job := locked(name)).open:
            job.open = False
            log_action(f"Closed the coding job {name}")


def replace_link(name: str, leaked: str | None = None) -> None:
    """Give a job a new secret link. If `leaked` is given and is no longer its secret, nothing changes."""
    with writing():
        job = locked(name)
        if leaked in (None, job.secret):
            job.secret = secrets.token_urlsafe(18)
            log_action(f"Replaced the link of the coding job {name}")


def refresh(name: str) -> None:
    """Take in the uploads that have come since the job last looked."""
    with writing():
        queue_new_uploads(locked(name), quickly=True)


def change_standing(job: Job, coder: Coder, *, voided: bool) -> None:
    """Void or restore a coder, and work out their items' results again. Call this with the job's lock held."""
    coder.voided = voided
    if voided:
        lapse(leases_of(coder))
    settle(job, _items_of(coder))


def set_voided(name: str, pseudonym: str, *, voided: bool) -> bool:
    """Void or restore a coder, and log it. Returns False if there is no such coder."""
    with writing():
        job, coder = locked(name), find_coder(name, pseudonym)
        if coder and coder.voided != voided:
            change_standing(job, coder, voided=voided)
            log_action(f"{'Voided' if voided else 'Restored'} the coder {pseudonym} in the job {name}")
    return coder is not None


def delete_coder(name: str, pseudonym: str) -> bool:
    """Delete a coder with their labels, and return False if there never was one. Call `erase_in_background` next."""
    with writing():
        site(lock=True)
        locked(name)
        coder = find_coder(name, pseudonym)
        if coder is None:
            return bool(db.session.scalar(select(exists().where(Event.what == _deletion(name, pseudonym)))))
        remove_coder(coder)
    return True


def remove_coder(coder: Coder) -> None:
    """Delete a coder, and work out their items' results again. Call this inside `writing()`."""
    job, items = locked(coder.job), _items_of(coder)
    for consented_at in {coder.consented_at, None}:  # an older backup may know them from imported labels alone
        note_erased(coder_name(coder.job, coder.pseudonym, consented_at))
    queue_erasing(coder.pseudonym)
    log_action(_deletion(coder.job, coder.pseudonym))
    db.session.execute(delete(Coder).where(Coder.id == coder.id))
    settle(job, items)


def _deletion(name: str, pseudonym: str) -> str:
    """Return the log's line for a coder's deletion, which tells a second click from a mistyped pseudonym."""
    return f"Deleted the coder {pseudonym} of the job {name}, with their labels"


def review(name: str, item_id: int, *, remove: bool) -> bool:
    """Leave a reported item out, or put it back. Its reporter does not see it again. False if it has no report."""
    with writing():
        job, item = locked(name), db.session.get(Item, item_id)
        reported = db.session.scalar(select(exists().where(Label.item_id == item_id, Label.value.is_(None))))
        if item is None or item.job != name or not (reported or item.removed):
            return False
        if item.removed != remove or item.state == "reported":
            item.removed = remove
            _close_reports(Label.item_id == item_id)
            settle(job, [item_id])
            log_action(f"{'Left out' if remove else 'Put back'} a reported item of the job {name}")
    return True


def put_all_back(name: str, last_report: int) -> None:
    """Put back the items that await review. Reports newer than `last_report`, a label's id, have not been seen."""
    with writing():
        job = locked(name)
        waiting = select(Item.id).where(Item.job == name, Item.state == "reported")
        if items := _close_reports(Label.item_id.in_(waiting) & (Label.id <= last_report)):
            settle(job, items)
            log_action(f"Put back the reported items of the job {name}: {len(items):,}")


def _close_reports(which: ColumnElement[bool]) -> set[int]:
    """Dismiss the open reports that match, and return the ids of their items."""
    reports = which & Label.value.is_(None) & ~Label.dismissed
    items = select(Label.item_id).where(reports)
    found = set(db.session.scalars(items))
    # An undo would otherwise hand the item to its reporter again.
    db.session.execute(update(Coder).where(Coder.last_item_id.in_(items)).values(last_item_id=None))
    db.session.execute(update(Label).where(reports).values(dismissed=True))
    return found


def _items_of(coder: Coder) -> list[int]:
    labelled = db.session.scalars(select(Label.item_id).where(Label.coder_id == coder.id)).all()
    return [*labelled, *(lease.item_id for lease in leases_of(coder))]
