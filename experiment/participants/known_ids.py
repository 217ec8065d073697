"""Every id that ties a person to this study, so that none gets into a note that is exported."""

from collections.abc import Callable

from sqlalchemy import select

from experiment.participants.identity import digest
from experiment.storage.coding_models import Coder
from experiment.storage.database import db
from experiment.storage.models import Absence, LaterWave, Participant

_COLUMNS = (
    Participant.recruiter_id,
    Participant.submission_id,
    Participant.token,
    LaterWave.submission_id,
    Coder.recruiter_id,
)


def known_ids() -> Callable[[str], bool]:
    """Return a test of whether a word in lower case is such an id, also of someone who withdrew or was turned away."""
    stored = {each.lower().strip("_.@-") for column in _COLUMNS for each in db.session.scalars(select(column)) if each}
    absent = set(db.session.scalars(select(Absence.digest)))
    return lambda word: word in stored or digest(word) in absent
