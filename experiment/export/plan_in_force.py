"""The plan that was in force when the first participant consented, found among the stored versions of the study."""

from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import select

from experiment.design.changes import differences
from experiment.design.preregistered import Registered, plan_of
from experiment.design.stored import load_resolved
from experiment.storage.database import db
from experiment.storage.models import Participant, StudyVersion
from experiment.storage.site import site


class InForce(NamedTuple):
    """If it is not `certain`, this is the earliest plan that can have been in force."""

    plan: Registered
    certain: bool


def plan_in_force() -> InForce:
    """Before anyone has consented, it is today's plan.

    The version is stored, except in older data and after a first test was discarded. The first real participant may
    then have withdrawn. But the design cannot change after a consent, so theirs was a version between the last change
    of design and that of the first participant who remains.
    """
    if stored := site().first_version_id:
        return InForce(plan_of(load_resolved(db.session.get_one(StudyVersion, stored).resolved)), certain=True)
    versions = list(db.session.scalars(select(StudyVersion).order_by(StudyVersion.id)))
    redesigns = [
        at
        for at, (old, new) in enumerate(pairwise(versions), 1)
        if any(change.is_design for change in differences(old.resolved, new.resolved, old.pictures, new.pictures))
    ]
    first = db.session.scalar(select(Participant).where(~Participant.preview).order_by(Participant.id).limit(1))
    theirs = [at for at, version in enumerate(versions) if first and version.hash == first.study_hash]
    latest = theirs[-1] if theirs else len(versions) - 1
    earliest = max((at for at in redesigns if at <= latest), default=0) if site().withdrawn else latest
    plans = [plan_of(load_resolved(version.resolved)) for version in versions[earliest : latest + 1]]
    return InForce(plans[0], len({plan.hash for plan in plans}) == 1)
