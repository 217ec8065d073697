"""Finding participants for the experimenter, and telling what each has done."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, or_, select

from experiment.design.plan import describe, wave_name
from experiment.participants.monitoring import STATES, state_of
from experiment.participants.quality import AUTOMATION, FLAGS, flags_on_finishing, has_any
from experiment.spec import Study
from experiment.steps.page import PageName
from experiment.steps.records import Record
from experiment.storage.database import db
from experiment.storage.models import Event, Participant

PAGE_SIZE = 50
FILTERS = {
    **{state: state.replace("_", " ").capitalize() for state in STATES},
    "flagged": "Flagged",
    "automation": "Signs of automation",
    "leaving": "Asked to withdraw",
    **{flag: f"Flag: {flag.replace('_', ' ')}" for flag in FLAGS},
}
_FLAG_FILTERS = {"flagged": list(FLAGS), "automation": list(AUTOMATION), **{flag: [flag] for flag in FLAGS}}


@dataclass(frozen=True)
class Roster:
    """One page of participants, newest first, each with their state and their flags on finishing."""

    people: list[tuple[Participant, str, list[str]]]
    total: int
    page: int
    pages: int


def find(study: Study, text: str, only: str, page: int) -> Roster:
    """Return a page of participants whose pseudonym or ids contain `text`. `only` is a key of FILTERS, or empty."""
    tests = [~Participant.preview]
    if text:
        columns = (Participant.pseudonym, Participant.recruiter_key, Participant.submission_id)
        tests.append(or_(*(column.icontains(text.replace("\0", ""), autoescape=True) for column in columns)))
    if only in STATES:
        tests.append(state_of(study) == only)
    elif only in _FLAG_FILTERS:
        tests.append(has_any(_FLAG_FILTERS[only]))
    elif only == "leaving":
        tests.append(Participant.withdrawal_requested_at.is_not(None))
    total = db.session.scalar(select(func.count(Participant.id)).where(*tests)) or 0
    pages = max(1, -(-total // PAGE_SIZE))
    page = min(max(page, 1), pages)
    query = select(Participant, state_of(study)).where(*tests).order_by(Participant.id.desc())
    rows = db.session.execute(query.limit(PAGE_SIZE).offset((page - 1) * PAGE_SIZE))
    flags = flags_on_finishing()
    return Roster([(person, state, flags.get(person.id, [])) for person, state in rows], total, page, pages)


def timeline(study: Study, record: Record) -> list[tuple[datetime, str]]:
    """Return what a participant has done and what has happened to them, in order of time."""

    def saved(name: PageName, seconds: float | None = None) -> str:
        return f"Saved {describe(study, name)}" + ("" if seconds is None else f" ({seconds:.0f} s)")

    person = record.participant
    entries: list[tuple[datetime | None, str]] = [(person.consented_at, "Consented")]
    entries += [(row.saved_at, saved(PageName(row.step, row.round, row.wave), row.seconds)) for row in record.uploads]
    entries += [
        (row.saved_at, saved(PageName(row.step, row.round, row.wave, row.attempt > 1), row.seconds))
        for row in record.answers
    ]
    entries += [(row.saved_at, saved(PageName(row.step, row.number, row.wave))) for row in record.blocks]
    entries += [(person.finished_at, "Finished"), (person.step_since if person.screened_out else None, "Screened out")]
    entries += [(person.step_since, f"Ended by the step {person.ended_by}")] * bool(person.ended_by)
    for wave in record.waves:
        name = wave_name(study, wave.number)
        entries += [(wave.started_at, f"{name}: opened"), (wave.finished_at, f"{name}: finished")]
    events = db.session.scalars(select(Event).where(Event.participant_id == person.id).order_by(Event.id))
    entries += [
        (event.at, f"{event.who or 'Experimenter'}: {event.what}" if event.by_experimenter else event.what)
        for event in events
    ]
    return sorted(((at, what) for at, what in entries if at), key=lambda entry: entry[0])
