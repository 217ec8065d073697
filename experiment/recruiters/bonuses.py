"""Who is owed a bonus, and the record that keeps anyone from getting it twice.

A bonus goes into a batch before anyone may pay it, by Prolific's API or by a pasted list. It is then offered to nobody
else, until the batch is settled as paid or as not paid.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby
from typing import Literal

from sqlalchemy import select

from experiment.common.clock import now
from experiment.participants.quality import AUTOMATION, flags_on_finishing
from experiment.recruiters.unpaid import BONUS, forget_ids, kept_ids, payee, payment_key
from experiment.settings import SetupError
from experiment.spec import Study
from experiment.storage.activity import GONE_STATUSES
from experiment.storage.database import db, writing
from experiment.storage.events import log_action
from experiment.storage.models import BonusPayment, Participant
from experiment.storage.site import site

# Prolific advises no more in one request.
BATCH_SIZE = 200
# Prolific pays a batch "over the next minutes", so until then its absence there proves nothing.
SETTLING_MINUTES = 10

Origin = Literal["list", "prolific", "restore"]
EXCLUDED, FLAGGED = "excluded", "signs of automation"


class BonusError(SetupError):
    """The record of bonuses does not allow this. Nothing was changed."""


@dataclass(frozen=True)
class Bonus:
    """What one person has earned. Someone who withdrew has no pseudonym and no study id.

    `doubts` are reasons for the experimenter to decide before it is paid.
    """

    person: str
    cents: int
    payment: BonusPayment | None
    pseudonym: str | None = None
    study_id: str | None = None
    doubts: tuple[str, ...] = ()

    @property
    def amount(self) -> str:
        """In dollars or pounds, as a recruiter takes it."""
        return f"{self.cents / 100:.2f}"


@dataclass(frozen=True)
class Batch:
    """Bonuses that may have been paid."""

    name: str
    origin: str
    bonuses: list[Bonus]


def total(bonuses: Iterable[Bonus]) -> float:
    return sum(bonus.cents for bonus in bonuses) / 100


def as_lines(bonuses: Iterable[Bonus]) -> str:
    return "\n".join(f"{bonus.person},{bonus.amount}" for bonus in bonuses)


def all_bonuses(study: Study) -> list[Bonus]:
    """Return every bonus above 0, but those of previews and of people who have both withdrawn and been paid."""
    payments = {row.digest: row for row in db.session.scalars(select(BonusPayment))}

    def bonus(person: str, amount: float | None) -> Bonus:
        return Bonus(person, round(100 * round(amount or 0, 2)), payments.get(payment_key(person)))

    flags, query = flags_on_finishing(), select(Participant).where(~Participant.preview, Participant.bonus > 0)
    found = [
        replace(
            bonus(payee(study, each), each.bonus),
            pseudonym=each.pseudonym,
            study_id=each.recruiter_study_id,
            doubts=tuple(_doubts(each, flags.get(each.id, []))),
        )
        for each in db.session.scalars(query.order_by(Participant.id))
    ]
    found += [bonus(row.recruiter_id, row.bonus) for row in kept_ids() if row.wave == BONUS]
    return [each for each in found if each.cents]


def _doubts(participant: Participant, flags: Collection[str]) -> Iterator[str]:
    if participant.exclusion_reason:
        yield EXCLUDED
    if not AUTOMATION.keys().isdisjoint(flags):
        yield FLAGGED
    if participant.recruiter_status in (*GONE_STATUSES, "REJECTED"):
        yield f"the submission is {participant.recruiter_status}"


def owed(bonuses: Iterable[Bonus]) -> list[Bonus]:
    return [each for each in bonuses if each.payment is None]


def paid(bonuses: Iterable[Bonus]) -> list[Bonus]:
    return [each for each in bonuses if each.payment and each.payment.paid]


def open_batches(bonuses: Iterable[Bonus]) -> list[Batch]:
    batches: dict[str, Batch] = {}
    for bonus in bonuses:
        if (row := bonus.payment) and not row.paid:
            batches.setdefault(row.batch, Batch(row.batch, row.origin, [])).bonuses.append(bonus)
    return list(batches.values())


def in_requests(bonuses: Iterable[Bonus]) -> Iterator[list[Bonus]]:
    """Split bonuses into groups that a recruiter takes at once: of one study there, and at most BATCH_SIZE."""
    ordered = sorted(bonuses, key=lambda each: each.study_id or "")
    for _, group in groupby(ordered, key=lambda each: each.study_id):
        alike = list(group)
        yield from (alike[start : start + BATCH_SIZE] for start in range(0, len(alike), BATCH_SIZE))


def hand_over(study: Study, chosen: Sequence[Bonus], origin: Origin, batch: str) -> None:
    """Record that these bonuses are about to be paid: all of them, or none if one is no longer as it was offered."""
    with writing():
        site(lock=True)
        still = {each.person: each for each in owed(all_bonuses(study))}
        for bonus in chosen:
            found = still.get(bonus.person)
            if found is None or found.cents != bonus.cents or not set(found.doubts) <= set(bonus.doubts):
                raise BonusError(f"The bonus of {bonus.person} has meanwhile been paid, put on a list or held back.")
            db.session.add(BonusPayment(digest=payment_key(bonus.person), origin=origin, batch=batch, since=now()))
        log_action(f"Began to pay {len(chosen)} bonuses, as the batch {batch}")


def settle(study: Study, batch: str, people: Collection[str] | None, *, was_paid: bool, certain: bool = False) -> int:
    """Record whether those `people` of a batch were paid, or with None all of it, and count them.

    Those who were not are owed again. Unless that is `certain`, it has to wait until Prolific would show the payment.
    """
    with writing():
        site(lock=True)
        found = next((each for each in open_batches(all_bonuses(study)) if each.name == batch), None)
        if found is None:
            raise BonusError(f"No batch {batch} is waiting to be settled.")
        rows = {each.person.lower(): each.payment for each in found.bonuses if each.payment}
        keys = rows.keys() if people is None else {person.lower() for person in people}
        if strangers := sorted(keys - rows.keys()):
            raise BonusError(f"{strangers[0][:70]} is not waiting in the batch {batch}.")
        for row in (rows[key] for key in keys):
            if was_paid:
                row.paid = True
            elif certain or row.origin != "prolific" or now() - row.since > timedelta(minutes=SETTLING_MINUTES):
                db.session.delete(row)
            else:
                raise BonusError(
                    f"Prolific may still be paying it. Look again {SETTLING_MINUTES} minutes after it was sent."
                )
        if was_paid:
            forget_ids(BONUS, keys)
        log_action(f"Recorded {len(keys)} bonuses of the batch {batch} as {'paid' if was_paid else 'not paid'}")
    return len(keys)


def hold_after_restore(study: Study) -> int:
    """Put everyone who is not known to be paid into one batch, since they may have been after the backup was made.

    That includes people who had not yet finished. Returns how many bonuses are to be settled now.
    """
    if not study.recruitment.bonus:
        return 0
    with writing():
        people = [payee(study, each) for each in db.session.scalars(select(Participant).where(~Participant.preview))]
        people += [row.recruiter_id for row in kept_ids() if row.wave == BONUS]
        known = {row.digest: row for row in db.session.scalars(select(BonusPayment))}
        for key in set(map(payment_key, people)):
            # An open batch may have been settled as not paid, and its people then paid in another.
            if not (key in known and known[key].paid):
                db.session.merge(BonusPayment(digest=key, origin="restore", batch="restored", since=now()))
    return sum(len(batch.bonuses) for batch in open_batches(all_bonuses(study)))
