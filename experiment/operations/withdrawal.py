"""Withdrawal. What remains is one more in a count, and a keyed hash that bars the person and keeps their pay."""

from sqlalchemy import delete, func, select

from experiment.coding.uploads import forgetting_uploads
from experiment.common.clock import now
from experiment.operations.erasing import erase_in_background
from experiment.participants.assignment import give_back
from experiment.participants.identity import by_token, digest
from experiment.steps.page import PageName
from experiment.steps.plan import describe
from experiment.storage.database import db, writing
from experiment.storage.events import detach_actions, log_action, log_event
from experiment.storage.models import Absence, Participant, Site
from experiment.storage.site import site
from experiment.study import Study


def request_withdrawal(token: str) -> None:
    """For someone who may not be who they seem: the study stops until the experimenter decides."""
    with writing():
        participant = by_token(token)
        if participant and participant.withdrawal_requested_at is None:
            participant.withdrawal_requested_at = now()
            log_event("Asked to withdraw", participant)


def withdraw(token: str, *, by_experimenter: bool = False) -> None:
    with writing():
        row = site(lock=True)
        participant = by_token(token)
        if participant is None:
            return
        if participant.recruiter_id:
            waves = participant.waves_finished
            db.session.merge(Absence(digest=digest(participant.recruiter_id), reason="withdrawn", waves_finished=waves))
            row.withdrawn = row.withdrawn | {participant.condition: row.withdrawn.get(participant.condition, 0) + 1}
        pseudonym = _delete(row, participant)
        if by_experimenter:
            log_action(f"Withdrew a {'finisher' if participant.finished_at else 'participant'} and deleted their data")
    erase_in_background(pseudonym)


def discard(study: Study, token: str) -> None:
    """Delete the experimenter's own test as if it had never come. If nobody else has, the design may change again."""
    with writing():
        row = site(lock=True)
        participant = by_token(token)
        if participant is None:
            return
        give_back(study, participant)
        if participant.id == db.session.scalar(select(func.min(Participant.id)).where(~Participant.preview)):
            row.first_version_id = None  # a test does not fix the plan
        pseudonym = _delete(row, participant)
        if not row.withdrawn and not db.session.scalar(select(Participant.id).where(~Participant.preview).limit(1)):
            row.randomised, row.repeatable = 0, False
        log_action(f"Discarded a test participant who had reached: {describe(study, PageName.parse(participant.step))}")
    erase_in_background(pseudonym)


def _delete(row: Site, participant: Participant) -> str:
    pseudonym = participant.pseudonym
    row.erasing = [*row.erasing, pseudonym]
    detach_actions(participant)
    with forgetting_uploads(participant):
        # The database deletes everything that belongs to this row along with it.
        db.session.execute(delete(Participant).where(Participant.id == participant.id))
    return pseudonym
