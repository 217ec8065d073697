"""Which servers are running on a data folder, so that no other command changes their study under them."""

from pathlib import Path

from filelock import FileLock, Timeout
from flask import current_app

from experiment.settings import SetupError


def mark_running(data: Path, port: int) -> None:
    """Mark the data folder as being served, by a lock that this process holds until it ends."""
    lock = current_app.extensions["running"] = FileLock(data / f"serving-{port}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return  # another address has the same port, and its server holds the mark for both


def refuse_if_running(data: Path) -> None:
    """Raise SetupError if another process serves this folder."""
    for mark in data.glob("serving-*.lock"):
        try:
            with FileLock(mark, blocking=False):
                pass
        except Timeout:
            raise SetupError(
                f"The server on port {mark.stem.removeprefix('serving-')} is serving another study, or another version "
                f"of it, from {data.resolve()}. Nothing was changed. Stop that server first, or set BIASLAB_DATA to "
                "another folder."
            ) from None
