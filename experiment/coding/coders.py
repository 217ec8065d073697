"""Who may code, and under which pseudonym."""

import base64
import hashlib
import unicodedata

from sqlalchemy import select

from experiment.coding.items import locked
from experiment.coding.leases import has_work
from experiment.common.clock import now
from experiment.participants.identity import clean_id, has_withdrawn, is_enrolled
from experiment.storage.coding_models import Coder
from experiment.storage.database import db, writing
from experiment.storage.site import site

MAX_ID_CHARACTERS = 100


class NotAdmitted(Exception):
    """Someone may not code. `page` names the notice that says why, and `by_cookie` that only the cookie shows it."""

    def __init__(self, page: str, *, by_cookie: bool = False) -> None:
        super().__init__(page)
        self.page = page
        self.by_cookie = by_cookie


def clean_name(raw: str) -> str | None:
    """Return a tidied recruiter id or assistant's name, or None for anything else, such as a link's placeholder."""
    name = " ".join(unicodedata.normalize("NFKC", raw).split())
    usable = 0 < len(name) <= MAX_ID_CHARACTERS and name.isprintable() and not set(name) & set("{}%")
    return clean_id(name) or (name if usable else None)


def pseudonym_of(name: str) -> str:
    """Return a coder's pseudonym, which is the same in every job.

    It depends on the site's seed, which is in no export.
    """
    digest = hashlib.sha256(f"{site().seed}:coder:{name.lower()}".encode()).digest()
    return "c" + base64.b32encode(digest).decode()[:11].lower()


def took_part(name: str) -> bool:
    return is_enrolled(name) or has_withdrawn(name)


def find_coder(job_name: str, pseudonym: str) -> Coder | None:
    return db.session.scalar(select(Coder).filter_by(job=job_name, pseudonym=pseudonym))


def admit(job_name: str, name: str, *, consents: bool) -> str | None:
    """Return the pseudonym of a coder who consents or has consented, or None if they have yet to.

    Raises NotAdmitted.
    """
    with writing():
        job, pseudonym = locked(job_name), pseudonym_of(name)
        coder = find_coder(job_name, pseudonym)
        if coder and coder.consented_at:
            return pseudonym
        if took_part(name):
            raise NotAdmitted("took_part")
        if not has_work(job, coder):
            raise NotAdmitted("no_work")
        if not consents:
            return None
        coder = coder or Coder(job=job_name, pseudonym=pseudonym, recruiter_id=name)
        coder.consented_at, coder.batch_end = now(), job.batch
        db.session.add(coder)
    return pseudonym
