"""Places in a study with a plain link, where no recruiter caps the sample and the target does."""

from datetime import timedelta

from experiment.common.clock import now
from experiment.common.refusals import TurnedAway
from experiment.participants.assignment import seats_taken
from experiment.spec import Study
from experiment.storage.models import Participant, Site
from experiment.storage.site import site


def are_limited(study: Study) -> bool:
    return study.recruitment.recruiter == "link"


def has_room(study: Study, row: Site) -> bool:
    """Whether a newcomer may enrol."""
    return row.enrolment == "open" and not _is_full(study, row)


def check_place(study: Study, participant: Participant, *, lock: bool = False) -> None:
    """Raise TurnedAway if a participant has been idle, and the study has filled up meanwhile."""
    if not are_limited(study) or participant.finished_at or participant.preview:
        return
    if participant.exclusion_reason or participant.screened_out:
        return
    # With a margin, or a newcomer could take the place while this answer is on its way to the database.
    nearly_idle = now() - participant.step_since > timedelta(minutes=study.recruitment.idle_minutes) * 0.9
    if nearly_idle and _is_full(study, site(lock=lock), without=participant):
        raise TurnedAway("place_taken", person=participant.recruiter_id)


def _is_full(study: Study, row: Site, without: Participant | None = None) -> bool:
    return are_limited(study) and sum(seats_taken(study, without).values()) >= row.target
