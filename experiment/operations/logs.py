"""Keeping recruiter ids, tokens and addresses out of the logs.

They could come in by a request's path and query, by a client's address, or by an exception's message, which may quote
any value. So a line names the route, and a traceback has its frames and types but only messages known to be safe.
"""

import logging
import sqlite3
import traceback
from typing import Any

from sqlalchemy.exc import DBAPIError, TimeoutError

# Gunicorn and waitress follow these words with the client's address or the request's.
_SERVERS_OPENINGS = ("Invalid request", "Error handling request", "Exception while serving", "uncaptured python")
# The classes of PostgreSQL's errors that are about the server and not about values: connection, read-only, sign-in,
# no such database, deadlock, permission, resources, locks, shutdown, system.
_SAFE_STATES = ("08", "25", "28", "3D", "40", "42501", "53", "55", "57", "58")


def keep_logs_private() -> None:
    """Remove private values from every logger in this process, those of libraries included."""
    logging.setLogRecordFactory(_PrivateRecord)


def reason(error: BaseException) -> str:
    """Describe an exception in one line that is safe to log."""
    if isinstance(error, DBAPIError) and error.orig:
        error = error.orig
    name = type(error).__name__
    from_postgres = type(error).__module__.startswith("psycopg")
    state = getattr(error, "sqlstate", None)
    about_the_server = from_postgres and (state.startswith(_SAFE_STATES) if state else name != "DataError")
    if about_the_server or isinstance(error, OSError | sqlite3.Error | TimeoutError):
        return name + ": " + str(error).partition("\n")[0]
    return name


class _PrivateRecord(logging.LogRecord):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.name in ("gunicorn.error", "waitress"):
            for opening in _SERVERS_OPENINGS:
                if str(self.msg).startswith(opening):
                    self.msg, self.args = opening, None
        if self.exc_info and (error := self.exc_info[1]):
            self.exc_info, self.exc_text = None, _traceback(error)


def _traceback(error: BaseException) -> str:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return "\nwhich led to:\n".join(
        f"Traceback:\n{''.join(traceback.format_tb(link.__traceback__))}{reason(link)}" for link in reversed(chain)
    )
