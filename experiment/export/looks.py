"""Looks at the results while people could still enrol, which the log keeps and every later report states."""

import re
from typing import Any

from sqlalchemy import func, select

from experiment.storage.database import db, writing
from experiment.storage.events import log_action
from experiment.storage.models import Event, Participant

_OPENING = "Built a report while enrolment was open, with "
_LINE = re.compile(rf"{_OPENING}(\d+) finished")


def note_look() -> None:
    with writing():
        finishers = select(func.count()).where(~Participant.preview, Participant.waves_finished > 0)
        log_action(f"{_OPENING}{db.session.scalar(finishers)} finished")


def looks() -> list[dict[str, Any]]:
    """The day of each, and how many had finished by then."""
    query = select(Event).where(Event.by_experimenter, Event.what.startswith(_OPENING)).order_by(Event.id)
    found = ((event, _LINE.fullmatch(event.what)) for event in db.session.scalars(query))
    return [{"day": event.at.date().isoformat(), "finished": int(line[1])} for event, line in found if line]
