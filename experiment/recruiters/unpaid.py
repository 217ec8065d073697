"""The ids of people who withdrew before they were paid. Each is kept apart from all else, until they are paid."""

from collections.abc import Iterable

from sqlalchemy import select

from experiment.recruiters.screen_outs import may_be_owed_pay
from experiment.spec import Study
from experiment.storage.database import db
from experiment.storage.erasures import erased_digest, note_erased, queue_erasing
from experiment.storage.models import BonusPayment, LaterWave, Participant, Unpaid
from experiment.storage.site import keyed_hash

# The statuses of submissions that are paid, or that the experimenter has refused.
SETTLED = ("APPROVED", "PARTIALLY APPROVED", "SCREENED OUT", "REJECTED")
# In the place of a wave's number, this marks an id that is kept for a bonus.
BONUS = 0


def payee(study: Study, participant: Participant) -> str:
    """Return the id under which someone's bonus is paid. A plain link has only their pseudonym."""
    return (study.recruitment.platform.person and participant.recruiter_id) or participant.pseudonym


def payment_key(person: str) -> str:
    return keyed_hash(f"bonus {person.lower()}")


def earnings(study: Study, participant: Participant) -> list[tuple[Unpaid, bool]]:
    """Return a row for a bonus and for each wave that someone finished or was screened out of, and if it is settled."""
    platform, person = study.recruitment.platform, participant.recruiter_id
    if not platform.person or not person:
        return []
    found, last = [], participant.waves_finished
    if participant.screened_out and may_be_owed_pay(study, last + 1):
        last += 1
    for wave in range(1, last + 1):
        later = db.session.get(LaterWave, (participant.id, wave))
        sign_up = later.submission_id if later and not platform.lasting_ids else None
        row = Unpaid(recruiter_id=sign_up or person, wave=wave, screened_out=wave > participant.waves_finished)
        found.append((row, (later or participant).recruiter_status in SETTLED))
    if bonus := round(participant.bonus or 0, 2):
        payment = db.session.get(BonusPayment, payment_key(person))
        row = Unpaid(recruiter_id=person, wave=BONUS, screened_out=False, bonus=bonus)
        found.append((row, bool(payment and payment.paid)))
    return found


def is_owed_pay(study: Study, participant: Participant) -> bool:
    return not all(settled for _, settled in earnings(study, participant))


def keep_id(study: Study, participant: Participant, *, paid: bool) -> None:
    """Keep the id of someone who is being deleted, for each wave that is not settled, unless they are `paid`."""
    for row, settled in earnings(study, participant):
        if paid or settled:
            note_erased(_name(row))
        else:
            db.session.merge(row)


def kept_ids(person: str | None = None) -> list[Unpaid]:
    """Return the ids that are kept for pay: all of them, or those of one person."""
    rows = db.session.scalars(select(Unpaid).order_by(Unpaid.wave, Unpaid.recruiter_id))
    return [row for row in rows if person is None or row.recruiter_id.lower() == person.lower()]


def forget_ids(wave: int, people: Iterable[str]) -> int:
    """Delete those of these ids that are kept for a wave, and count them. Call this inside `writing()`."""
    keys = {person.lower() for person in people}
    paid = [row for row in kept_ids() if row.wave == wave and row.recruiter_id.lower() in keys]
    for row in paid:
        note_erased(_name(row))
        queue_erasing(digest_of(row))
        db.session.delete(row)
    return len(paid)


def digest_of(row: Unpaid) -> str:
    """Return the keyed hash that records the deletion of this id."""
    return erased_digest(_name(row))


def _name(row: Unpaid) -> str:
    return f"id {row.wave} {row.recruiter_id.lower()}"
