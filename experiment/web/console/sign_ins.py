"""The console's sessions, and the limit on guesses at its password. Both hold across servers, and store no address.

Unknown browsers share one allowance. Each that has signed in before has its own, so that a stranger's guesses cannot
lock the experimenter out.
"""

from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, func, select

from experiment.storage.database import db, writing
from experiment.storage.events import log_action
from experiment.storage.models import ConsoleSession, SignInAttempt
from experiment.storage.site import site

TRIES = 5
WINDOW_MINUTES = 5
SIGNED_IN_HOURS = 12


def may_try(browser: str) -> bool:
    """Count a try at the password, and return whether it is within the limit.

    Call this before checking the password, so that guesses sent together count one by one.
    """
    time = datetime.now(UTC)  # never a rehearsal's simulated clock, which the sender chooses
    with writing():
        site(lock=True)
        db.session.execute(delete(SignInAttempt).where(SignInAttempt.at < time - timedelta(minutes=WINDOW_MINUTES)))
        used = db.session.scalar(select(func.count()).where(SignInAttempt.browser == browser)) or 0
        if used < TRIES:
            db.session.add(SignInAttempt(at=time, browser=browser))
    return used < TRIES


def start_session(browser: str, digest: str) -> None:
    time = datetime.now(UTC)
    with writing():
        db.session.execute(delete(SignInAttempt).where(SignInAttempt.browser == browser))
        db.session.execute(delete(ConsoleSession).where(ConsoleSession.ends_at < time))
        db.session.add(ConsoleSession(digest=digest, ends_at=time + timedelta(hours=SIGNED_IN_HOURS)))
        log_action("Signed in")


def is_signed_in(digest: str) -> bool:
    found = db.session.get(ConsoleSession, digest)
    return found is not None and found.ends_at > datetime.now(UTC)


def end_session(digest: str) -> None:
    with writing():
        db.session.execute(delete(ConsoleSession).where(ConsoleSession.digest == digest))
