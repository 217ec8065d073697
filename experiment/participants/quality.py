"""Quality flags: signs of carelessness or of automation. A flag excludes nobody by itself."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from flask import g
from sqlalchemy import ColumnElement, bindparam, exists, select

from experiment.design.current import current_study
from experiment.participants.identity import are_unusual
from experiment.participants.integrity import copies, pages, speed, texts
from experiment.spec import Study
from experiment.steps.evidence import Evidence
from experiment.steps.kinds import KINDS
from experiment.steps.records import Record, record_of
from experiment.storage.database import db, writing
from experiment.storage.models import Participant, Sitting

# The signs of a script or an agent, from any wave. They set a person apart on the lists of people to pay.
AUTOMATION = {
    "impossible_times": "claimed response times that the server's clock rules out",
    "fast_study": "finished far sooner than others in their condition, or than their pages allow",
    "no_script": "answered pages whose script never ran",
    "automated_browser": "used a browser that declares itself automated",
    "synthetic_input": "clicks and key presses that the browser marks as made by a script",
    "unnatural_timing": "response times too even or too symmetric for a person",
    "blank_picture": "handed in a tiny or blank picture",
    "same_picture": "handed in pictures that look the same, even if their files differ",
    "copied_answers": "nearly all uploads or free texts equal another participant's",
    "search_unopened": "never opened the search",
    "untyped_text": "a free text that was neither typed nor dictated",
    "model_phrases": "a language model's stock phrase in a text",
}
FLAGS = {
    **{flag: meaning for kind in KINDS.values() for flag, meaning in kind.flags.items()},
    "failed_check": "failed an attention or comprehension check",
    "unusual_id": "came with an id that does not look like the recruiter's",
    "same_browser": "began in a browser that another participant or a preview had used",
    "after_screen_out": "began in a browser whose last participant had been screened out",
    "translated": "answered a page that the browser had translated",
    **AUTOMATION,
}
_CATCH_UP_BATCH = 50


def flags_of(study: Study, record: Record) -> list[str]:
    """Return the flags that a participant has raised, as keys of FLAGS."""
    return _in_order([*_own_flags(study, record), *_beside_others().get(record.participant.id, ())])


def evidence_of(study: Study, record: Record) -> dict[str, list[str]]:
    """Return, by flag, the sentences that tell what was seen of each sign of automation."""
    person = record.participant.id
    fast = (each for whose, each in speed.evidence() if whose == person)
    found = defaultdict(list)
    for flag, words in (*_own_evidence(study, record), *fast, *copies.evidence(person)):
        found[flag].append(words)
    return {flag: found[flag] for flag in _in_order(found)}


def flags_on_finishing() -> dict[int, list[str]]:
    """Return the flags that people had when their latest wave ended, by id. It reads no answers, and so is quick."""
    query = select(Participant.id, Participant.flags).where(Participant.flags != "", ~Participant.preview)
    own, others = dict(db.session.connection().execute(query).all()), _beside_others()
    return {person: [*own.get(person, "").split(), *others.get(person, ())] for person in own.keys() | others.keys()}


def has_any(flags: Iterable[str]) -> ColumnElement[bool]:
    """Return the SQL test that a participant had any of these flags on finishing."""
    wanted = set(flags)
    ids = [person for person, raised in flags_on_finishing().items() if not wanted.isdisjoint(raised)]
    # Written into the query, since a database takes only so many parameters.
    return Participant.id.in_(bindparam(None, ids, Participant.id.type, expanding=True, literal_execute=True))


def note_ending(study: Study, participant: Participant) -> None:
    """Store a participant's flags, times and digests when their wave has ended. Call this inside `writing()`."""
    record = record_of(participant)
    participant.flags = " ".join(_in_order(_own_flags(study, record)))
    if not participant.preview:
        speed.note(study, record)
        copies.note(study, record)
    g.pop("flags_beside_others", None)


def catch_up() -> None:
    """Run `note_ending` for those who finished under a release that knew no signs of automation."""
    is_noted = exists().where(Sitting.participant_id == Participant.id)
    waiting = select(Participant).where(Participant.finished_at.is_not(None), ~Participant.preview, ~is_noted)
    while db.session.scalar(waiting.limit(1)):
        with writing():
            batch = waiting.order_by(Participant.finished_at).limit(_CATCH_UP_BATCH)
            for participant in db.session.scalars(batch).all():
                note_ending(current_study(), participant)


def _own_flags(study: Study, record: Record) -> list[str]:
    person = record.participant
    general = {
        "failed_check": record.failed_checks(study) > 0,
        "unusual_id": are_unusual(study.recruitment.platform, person.recruiter_id, person.submission_id),
        "same_browser": person.browser_used_by is not None,
        "after_screen_out": person.browser_used_by == "screened_out",
        "translated": person.translated,
    }
    return [
        *(flag for kind in KINDS.values() for flag in kind.raised(study, record)),
        *(flag for flag, holds in general.items() if holds),
        *(each.flag for each in _own_evidence(study, record)),
    ]


def _own_evidence(study: Study, record: Record) -> Iterator[Evidence]:
    yield from pages.evidence(record.participant.page_counts)
    yield from texts.evidence(study, record)
    for kind in KINDS.values():
        yield from kind.evidence(study, record)


def _beside_others() -> dict[int, list[str]]:
    """Return the flags that come from comparing people, by id. They are cached for a request or a command."""
    if "flags_beside_others" not in g:
        g.flags_beside_others = {person: [each.flag] for person, each in speed.evidence()}
        for person in copies.flagged():
            g.flags_beside_others.setdefault(person, []).append("copied_answers")
    found: dict[int, list[str]] = g.flags_beside_others
    return found


def _in_order(flags: Iterable[str]) -> list[str]:
    raised = set(flags)
    return [flag for flag in FLAGS if flag in raised]
