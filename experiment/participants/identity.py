"""Who someone says they are, and the keyed hash that stands for people who are not participants."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import bindparam, select

from experiment.spec.recruitment import Recruiter
from experiment.storage import rows
from experiment.storage.database import db
from experiment.storage.models import Absence, Participant
from experiment.storage.prepared import Prepared
from experiment.storage.site import is_rehearsal, keyed_hash

# Looser than the ids that recruiters are known to use, since their previews make up others.
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}")
_PROLIFIC_ADDRESS = "@email.prolific.com"
# How the ids of simulated people begin.
SIMULATED = "simulated-"
_BY_TOKEN = select(Participant).where(Participant.token == bindparam("token"))
_BY_RECRUITER_KEY = select(Participant).where(Participant.recruiter_key == bindparam("key"))
_BY_TOKEN_LOCKED = _BY_TOKEN.with_for_update()
_COPY, _LOCKED_COPY = Prepared[Participant](_BY_TOKEN), Prepared[Participant](_BY_TOKEN_LOCKED)
_ENROLLED = Prepared[Participant](_BY_RECRUITER_KEY.with_only_columns(Participant.id))


@dataclass(frozen=True)
class Ids:
    """`linked` ids came in a recruiter's link. Others were typed or made up for a plain link, and prove nothing."""

    person: str
    study: str | None = None
    submission: str | None = None
    linked: bool = False


def clean_id(raw: str | None) -> str | None:
    """None for anything that is no id, such as a placeholder that the recruiter did not expand."""
    # People often copy their id as the e-mail address that Prolific makes of it.
    text = (raw or "").strip().removesuffix(_PROLIFIC_ADDRESS)
    return text if _ID.fullmatch(text) else None


def ids_in_link(recruiter: Recruiter, query: Mapping[str, str]) -> Ids | None:
    person, study, submission = (
        clean_id(query.get(name or "")) for name in (recruiter.person, recruiter.study, recruiter.submission)
    )
    return Ids(person, study, submission, linked=True) if person and recruiter.person else None


def are_unusual(recruiter: Recruiter, *ids: str | None) -> bool:
    """Whether any of these ids is unlike the recruiter's own: mistyped, invented, or made up by its Preview button."""
    odd = [each for each in ids if each and not recruiter.is_usual(each)]
    return any(not (each.startswith(SIMULATED) and is_rehearsal()) for each in odd)


def by_recruiter_id(person: str) -> Participant | None:
    return db.session.scalar(_BY_RECRUITER_KEY, {"key": person.lower()})


def by_token(token: str, *, lock: bool = False) -> Participant | None:
    """With `lock`, inside `writing()`, other writers that ask for this participant wait until this one commits."""
    return db.session.scalar(_BY_TOKEN_LOCKED if lock else _BY_TOKEN, {"token": token})


def copy_by_token(token: str, *, lock: bool = False) -> Participant | None:
    """Like `by_token` and far quicker, but changing the copy stores nothing."""
    return (_LOCKED_COPY if lock else _COPY).first(token=token)


def is_enrolled(person: str) -> bool:
    return _ENROLLED.first(key=person.lower()) is not None


def digest(person: str) -> str:
    return keyed_hash(person.lower())


def absence_of(person: str) -> Absence | None:
    return db.session.get(Absence, digest(person))


def has_withdrawn(person: str) -> bool:
    return waves_before_withdrawing(person) is not None


def waves_before_withdrawing(person: str) -> int | None:
    """How many waves they finished, or None if they have not withdrawn."""
    absence = rows.get(Absence, digest(person))
    return absence.waves_finished if absence and absence.reason == "withdrawn" else None
