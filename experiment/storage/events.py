"""Adds entries to the study's event log. Call these inside the transaction that makes the change."""

from flask import g
from sqlalchemy import select

from experiment.common.clock import now
from experiment.storage.database import db
from experiment.storage.models import Event, Participant


def log_action(what: str, participant: Participant | None = None) -> None:
    """Log something that the experimenter did."""
    about = participant and participant.id
    db.session.add(Event(at=now(), by_experimenter=True, who=g.get("who"), participant_id=about, what=what))


def log_event(what: str, participant: Participant) -> None:
    """Log something that happened to a participant."""
    db.session.add(Event(at=now(), by_experimenter=False, participant_id=participant.id, what=what))


def detach_actions(participant: Participant) -> None:
    """Anonymise the experimenter's log entries about someone who is being deleted, cutting each at its colon."""
    for event in db.session.scalars(select(Event).where(Event.participant_id == participant.id, Event.by_experimenter)):
        event.participant_id, event.what = None, f"{event.what.partition(':')[0]} (a participant since deleted)"
    db.session.flush()
