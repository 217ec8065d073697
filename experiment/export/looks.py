"""Looks at the results while people could still enrol, which the log keeps and every later report states."""

import re
from typing import Any

from sqlalchemy import func, select

from experiment.storage.database import db, writing
from experiment.storage.events import log_action
from experiment.storage.models import Event, Participant
from experiment.storage.site import site

_OPENING = "Built a report while enrolment was "
_LINE = re.compile(rf"{_OPENING}(open|closed), with (\d+) finished")


def note_look() -> None:
    """A paused study is expected to go on, and so counts as open."""
    with writing():
        finishers = select(func.count()).where(~Participant.preview, Participant.waves_finished > 0)
        state = "closed" if site().enrolment == "closed" else "open"
        log_action(f"{_OPENING}{state}, with {db.session.scalar(finishers)} finished")


def looks() -> list[dict[str, Any]]:
    """The day of each, and how many had finished by then. One made while closed counts if anyone enrolled after it."""
    query = select(Event).where(Event.by_experimenter, Event.what.startswith(_OPENING)).order_by(Event.id)
    last = db.session.scalar(select(func.max(Participant.consented_at)).where(~Participant.preview))
    return [
        {"day": event.at.date().isoformat(), "finished": int(line[2])}
        for event in db.session.scalars(query)
        if (line := _LINE.fullmatch(event.what)) and (line[1] == "open" or (last and last > event.at))
    ]
