"""Matching Prolific's submissions with our participants, to record their statuses and to pay them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from experiment.design.current import current_study
from experiment.participants.identity import waves_before_withdrawing
from experiment.participants.quality import AUTOMATION, flags_on_finishing
from experiment.recruiters.prolific_api import Prolific, ProlificError, Refused, Submission
from experiment.recruiters.screen_outs import may_be_owed_pay
from experiment.recruiters.unpaid import SETTLED, forget_ids, kept_ids
from experiment.settings import SetupError
from experiment.spec.recruitment import RECRUITERS
from experiment.storage.database import db, writing
from experiment.storage.events import log_action, log_event
from experiment.storage.models import LaterWave, Participant
from experiment.storage.site import site

AWAITING = "AWAITING REVIEW"
FLAGGED = "signs of automation"
SCREENED_OUT = "screened out, and not settled"
PAYS_UNREVIEWED = "After 21 days Prolific approves and pays any submission that still awaits review, finished or not."


@dataclass(frozen=True)
class Review:
    """A submission that may be owed pay, and why it is not offered for approval, if it is not."""

    submission: Submission
    participant: Participant | None
    objection: str | None
    flags: list[str]


def submissions_by_links(api: Prolific, *, wave: int) -> tuple[list[Submission], dict[str, ProlificError]]:
    """Return the submissions of every study whose id a link carried, and Prolific's errors by study id.

    Anyone can put any id into a link, and Prolific's Preview makes some up, so such an id must not stop the others.
    """
    column = Participant.recruiter_study_id if wave == 1 else LaterWave.recruiter_study_id
    query = (
        select(column)
        .select_from(Participant)
        .where(column.is_not(None))
        .group_by(column)
        .order_by(func.min(Participant.id))
    )
    query = query if wave == 1 else query.join(LaterWave).where(LaterWave.number == wave)
    study_ids = [str(study_id) for study_id in db.session.scalars(query)]
    if not study_ids:
        raise SetupError("Nobody has come by a link with a study id yet. Give it with --study-id.")
    found, skipped = [], {}
    for study_id in study_ids:
        try:
            found += api.submissions(study_id)
        except ProlificError as error:
            if RECRUITERS["prolific"].is_usual(study_id) and not isinstance(error, Refused):
                raise
            skipped[study_id] = error
    if len(skipped) == len(study_ids):
        reasons = (f"  {study_id}: {error}" for study_id, error in skipped.items())
        raise ProlificError("\n".join(["No study in participants' links could be read:", *reasons]))
    return found, skipped


def matched(
    submissions: Sequence[Submission], *, wave: int
) -> Iterator[tuple[Submission, Participant | None, int | None]]:
    """Each submission with its participant and the waves that they finished. After a withdrawal, only the waves.

    A submission is a participant's if both ids agree. Someone who typed their id or withdrew has no submission id here,
    and may have submitted to several studies. Only the furthest advanced is theirs, or they would be paid twice.
    """
    people = {person.recruiter_key: person for person in db.session.scalars(select(Participant))}
    rows = db.session.execute(select(LaterWave.participant_id, LaterWave.submission_id).where(LaterWave.number == wave))
    later = dict(rows.all())
    unique = {submission.id: submission for submission in submissions}.values()
    furthest: dict[str, str] = {}
    for each in sorted(unique, key=lambda it: (it.status not in SETTLED, it.status != AWAITING, it.status != "ACTIVE")):
        furthest.setdefault(each.participant_id.lower(), each.id)
    for submission in unique:
        key = submission.participant_id.lower()
        person = people.get(key)
        linked = person and (person.submission_id if wave == 1 else later.get(person.id))
        if submission.id == (linked or furthest[key]):
            yield submission, person, person.waves_finished if person else waves_before_withdrawing(key)
        else:
            yield submission, None, None


def record_statuses(submissions: Sequence[Submission], *, wave: int) -> Counter[str]:
    """Store our participants' statuses, and count them by status.

    An id kept for pay is deleted once that is settled.
    """
    counts: Counter[str] = Counter()
    with writing():
        site(lock=True)
        for submission, person, _ in matched(submissions, wave=wave):
            if person:
                counts[submission.status] += 1
                if _set_status(person, wave, submission.status):
                    log_event(f"Status {f'of wave {wave} ' * (wave > 1)}on Prolific: {submission.status}", person)
        forget_ids(wave, (each.participant_id for each in submissions if each.status in SETTLED))
        log_action(f"Synced {counts.total()} submissions with Prolific")
    return counts


def _set_status(person: Participant, wave: int, status: str) -> bool:
    """Store a submission's status, and return whether it changed. A later wave that was never opened has none."""
    row = person if wave == 1 else db.session.get(LaterWave, (person.id, wave))
    if row is None or row.recruiter_status == status:
        return False
    row.recruiter_status = status
    return True


def reviews(submissions: Sequence[Submission], *, wave: int, with_excluded: bool, with_flagged: bool) -> list[Review]:
    """Return the submissions that await review, and the unsettled ones of people who finished or were screened out."""
    found, flagged = [], flags_on_finishing()
    pays_screen_outs = may_be_owed_pay(current_study(), wave)
    left = {row.recruiter_id.lower() for row in kept_ids() if row.wave == wave and row.screened_out}
    for submission, person, waves in matched(submissions, wave=wave):
        finished = waves is not None and waves >= wave
        screened_out = waves == wave - 1 and (
            person.screened_out if person else submission.participant_id.lower() in left
        )
        owed = finished or (screened_out and pays_screen_outs)
        if submission.status in SETTLED or (submission.status != AWAITING and not owed):
            continue
        objection, flags = None, flagged.get(person.id, []) if person else []
        if waves is None:
            objection = "not a participant here (never consented, or another submission)"
        elif screened_out:
            objection = SCREENED_OUT
        elif not finished:
            objection = "did not finish"
        elif submission.status != AWAITING:
            objection = f"FINISHED AND UNPAID, but the submission is {submission.status}"
        elif person and person.exclusion_reason and not with_excluded:
            objection = f"excluded: {person.exclusion_reason}"
        elif person and not AUTOMATION.keys().isdisjoint(flags) and not with_flagged:
            objection = f"{FLAGGED}: {person.pseudonym}  {' '.join(flags)}"
        found.append(Review(submission, person, objection, flags))
    return found


def record_approval(review: Review, *, wave: int) -> None:
    with writing():
        site(lock=True)
        forget_ids(wave, [review.submission.participant_id])
        person = db.session.scalar(
            select(Participant).where(Participant.recruiter_key == review.submission.participant_id.lower())
        )
        if person:
            _set_status(person, wave, "APPROVED")
            log_action(f"Approved {f'wave {wave} ' if wave > 1 else ''}on Prolific", person)
