"""Removing the files of people who withdrew, what a lab has built with them, and their traces in SQLite's files
and in the copies that upgrades made.

Who is still to be erased is stored. Start-up and the console try again, so a crash cannot leave the job undone.
"""

import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from filelock import FileLock, Timeout
from flask import current_app
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from experiment.operations.upgrade_copy import erase_from_copies
from experiment.operations.withdrawn import Record
from experiment.settings import BUILT_FOLDER
from experiment.storage.database import db, writing
from experiment.storage.erasures import TRACES
from experiment.storage.models import Site
from experiment.storage.site import site
from experiment.storage.store import file_store, upload_folder
from experiment.storage.vacuum import bytes_to_vacuum, vacuum

_LOCK_FILE = "erasing.lock"
_REQUEST_WAITS_SECONDS = 5
# Writers wait for a VACUUM. So withdrawals are first gathered, for several times as long as it takes.
_GATHERING_SECONDS_A_BYTE = 1e-7


def erase_in_background(*just_deleted: str) -> bool:
    """Start erasing in a thread, wait long enough for a small study, and return whether everyone is erased."""
    if not _waiting():
        return True
    context = current_app.app_context()

    def work() -> None:
        with context:
            finish_erasing(*just_deleted, gather=True)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(_REQUEST_WAITS_SECONDS)
    return not _waiting()


def finish_erasing(*just_deleted: str, gather: bool = False) -> None:
    """Erase everyone on the list, unless that has to wait for a running export or a file store that is away.

    If another thread or process is at it, that one goes on to the rest. Only the files of `just_deleted` go at once.
    """
    data = current_app.config["SETTINGS"].data
    try:
        if just_deleted:
            _write_record()
            _remove_files(just_deleted)
        while _waiting():
            with FileLock(data / _LOCK_FILE, blocking=False):
                if gather:
                    time.sleep(bytes_to_vacuum() * _GATHERING_SECONDS_A_BYTE)
                batch = _waiting()
                record = _write_record()
                _remove_files([pseudonym for pseudonym in batch if pseudonym not in (*just_deleted, TRACES)])
                if not vacuum():
                    return
                erase_from_copies(data, record)
                with writing():
                    row = site(lock=True)
                    row.erasing = [pseudonym for pseudonym in row.erasing if pseudonym not in batch]
    except Timeout:
        pass
    except (OSError, OperationalError, sqlite3.OperationalError):
        logging.getLogger(__name__).exception("Withdrawn data could not be erased yet")


def _write_record() -> Record:
    """Bring the data folder's record of withdrawals up to date. The lock keeps an older one from replacing it."""
    with writing():
        site(lock=True)
        record = Record.of(db.session.connection())
        record.write(current_app.config["SETTINGS"].data)
    return record


def _waiting() -> list[str]:
    """Return the pseudonyms still to erase.

    It leaves no transaction open, which would keep the log from being emptied.
    """
    db.session.rollback()
    pseudonyms = list(db.session.scalars(select(Site.erasing)).one())
    db.session.rollback()
    return pseudonyms


def _remove_files(pseudonyms: Sequence[str]) -> None:
    for pseudonym in pseudonyms:
        file_store().delete(upload_folder(pseudonym))
        with suppress(FileNotFoundError):
            shutil.rmtree(current_app.config["SETTINGS"].data / BUILT_FOLDER)
