"""The copy of a SQLite database that is kept before an upgrade, and erasing from it those who withdraw later.

A copy has the schema of an earlier release, so this is plain SQL on the columns that all of them have.
"""

import logging
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from experiment.operations.withdrawn import Record
from experiment.participants.identity import digest
from experiment.recruiters.unpaid import digest_of
from experiment.storage.database import db, write_lock
from experiment.storage.erasures import coder_name, erased_digest
from experiment.storage.models import Unpaid
from experiment.storage.store import sync_to_disk

_NAME = "before-upgrade-{schema}.sqlite"
_ITEMS_OF_UPLOADS = (
    """SELECT id FROM coding_item WHERE file IS NULL AND substr(key, 1, 64) IN (SELECT hash FROM upload)"""
)


def keep_copy(data_folder: Path, old_schema: str) -> None:
    copy = data_folder / _NAME.format(schema=old_schema)
    unfinished = copy.with_suffix(".part")
    unfinished.unlink(missing_ok=True)
    unfinished.touch(mode=0o600)
    try:
        with closing(db.engine.raw_connection()) as connection:
            connection.cursor().execute("VACUUM INTO ?", (str(unfinished),))
        sync_to_disk(unfinished)
        unfinished.replace(copy)
    finally:
        unfinished.unlink(missing_ok=True)
    sync_to_disk(data_folder)
    logging.getLogger(__name__).warning(
        "Upgrading the database. The old one is kept as %s; delete it once all is well.", copy
    )


def drop_unfinished_scrubbing() -> None:
    """Drop the twin table and triggers that an interrupted erasure of schema 0003 left. The real table is whole."""
    with write_lock(), closing(sqlite3.connect(str(db.engine.url.database))) as database:
        database.executescript(
            """PRAGMA secure_delete = ON; BEGIN IMMEDIATE;
            DROP TRIGGER IF EXISTS scrubbing_twin_INSERT;
            DROP TRIGGER IF EXISTS scrubbing_twin_UPDATE;
            DROP TRIGGER IF EXISTS scrubbing_twin_DELETE;
            DROP TABLE IF EXISTS scrubbing_twin; COMMIT;"""
        )


def erase_from_copies(data_folder: Path, record: Record) -> None:
    for copy in data_folder.glob(_NAME.format(schema="*")):
        try:
            _erase_from(copy, record)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            copy.unlink()
            logging.getLogger(__name__).warning("Deleted %s: it was damaged, so nobody could be erased from it.", copy)


def _erase_from(copy: Path, record: Record) -> None:
    with closing(sqlite3.connect(copy)) as database:
        database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        with database:
            items = set(database.execute(_ITEMS_OF_UPLOADS)) if "coder" in tables else set()
            _delete_participants(database, record)
            if "coder" in tables:
                gone = items - set(database.execute(_ITEMS_OF_UPLOADS))
                database.executemany("DELETE FROM coding_item WHERE id = ?", gone)
                _delete_coders(database, record)
            if "unpaid" in tables:
                for person, wave in database.execute("SELECT recruiter_id, wave FROM unpaid").fetchall():
                    if digest_of(Unpaid(recruiter_id=person, wave=wave)) in record.erased:
                        database.execute("DELETE FROM unpaid WHERE recruiter_id = ? AND wave = ?", [person, wave])
        database.execute("VACUUM")


def _delete_participants(database: sqlite3.Connection, record: Record) -> None:
    people = database.execute("SELECT id, pseudonym, recruiter_id, condition FROM participant WHERE NOT preview")
    for number, pseudonym, person, condition in people.fetchall():
        if erased_digest(pseudonym) in record.erased or digest(person or "") in record.withdrawn:
            database.execute("DELETE FROM participant WHERE id = ?", [number])
            database.execute(
                "UPDATE site SET withdrawn = json_set(withdrawn, ?1, coalesce(json_extract(withdrawn, ?1), 0) + 1)",
                [f'$."{condition}"'],
            )
    database.executemany(
        """INSERT INTO absence (digest, reason, waves_finished) VALUES (?1, 'withdrawn', ?2)
        ON CONFLICT (digest) DO UPDATE SET reason = 'withdrawn', waves_finished = ?2""",
        record.withdrawn.items(),
    )


def _delete_coders(database: sqlite3.Connection, record: Record) -> None:
    """Delete the coders on record. Their items lose their results, and are queued for another coder."""
    for number, job, pseudonym, at in database.execute("SELECT id, job, pseudonym, consented_at FROM coder").fetchall():
        if erased_digest(coder_name(job, pseudonym, at and datetime.fromisoformat(at))) in record.erased:
            database.execute(
                """UPDATE coding_item SET result = NULL, state = 'open', needed = needed + 1, queued = 1
                WHERE state IN ('open', 'settled', 'unresolved')
                AND id IN (SELECT item_id FROM label WHERE coder_id = ? AND place IS NOT NULL)""",
                [number],
            )
            database.execute("DELETE FROM coder WHERE id = ?", [number])
