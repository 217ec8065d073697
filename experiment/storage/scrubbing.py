"""Removing what deleted rows leave behind in SQLite's files."""

from sqlalchemy.engine.interfaces import DBAPICursor

from experiment.storage.database import BUSY_TIMEOUT_MS, db, is_sqlite, turn_to_write


def scrub() -> bool:
    """Rewrite SQLite's file and empty its log, so that neither holds deleted rows. False if a reader is in the way."""
    if not is_sqlite():
        return True
    db.session.rollback()
    connection = db.engine.raw_connection()
    cursor = connection.cursor()
    try:
        with turn_to_write():
            # Waiting for a long export to end would hold up every participant.
            cursor.execute("PRAGMA busy_timeout = 500")
            # Beside such a reader, each try at the rewrite would add a whole copy of the database to the log.
            if not _empty_log(cursor):
                return False
            cursor.execute("VACUUM")
            return _empty_log(cursor)
    finally:
        cursor.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_MS}")
        connection.close()


def _empty_log(cursor: DBAPICursor) -> bool:
    cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    blocked = cursor.fetchall()[0][0]
    return not blocked
