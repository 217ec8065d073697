"""Notes that something was deleted for good, so that it is erased from the disk and does not come back in a restore."""

from datetime import datetime

from experiment.storage.database import db
from experiment.storage.models import Erased
from experiment.storage.site import keyed_hash, site

# On the list of what is to be erased, this stands for what has no files and is in nothing that a lab has built.
TRACES = "traces"


def erased_digest(name: str) -> str:
    return keyed_hash(f"erased {name}")


def coder_name(job: str, pseudonym: str, consented_at: datetime | None) -> str:
    """Return the name under which a deleted coder is recorded.

    It has the time of consent, since a deleted coder who comes back gets the same pseudonym.
    """
    return f"coder {job} {pseudonym} {consented_at and consented_at.replace(tzinfo=None)}"


def note_erased(name: str) -> None:
    """Record a keyed hash of a pseudonym, or of another name for what was deleted. Call this inside `writing()`."""
    db.session.merge(Erased(digest=erased_digest(name)))


def queue_erasing(name: str) -> None:
    """Put a pseudonym, or another name, on the list that `operations.erasing` works through."""
    row = site(lock=True)
    row.erasing = [*row.erasing, name]
    db.session.flush()
