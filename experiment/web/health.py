"""/healthz: could this server take an answer now?"""

import errno
import logging
import shutil
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from flask import Flask, copy_current_request_context, current_app
from flask.typing import ResponseReturnValue
from sqlalchemy import false, text, update

from experiment.operations.logs import reason
from experiment.storage.database import db, is_sqlite, writing
from experiment.storage.models import Site
from experiment.storage.site import is_rehearsal
from experiment.storage.store import file_store

DEADLINE_SECONDS = 3
# The last few blocks of a disk would take the probe's file, but not a picture.
MIN_FREE_BYTES = 8 * 2**20


def init_app(app: Flask) -> None:
    # In threads, so that a check that hangs delays neither the reply nor the other check. They start at first use.
    app.extensions["health"] = {name: ThreadPoolExecutor(1) for name in _CHECKS}
    app.add_url_rule("/healthz", "healthz", _healthz)


def _healthz() -> ResponseReturnValue:
    threads = current_app.extensions["health"]
    checks = {name: threads[name].submit(copy_current_request_context(check)) for name, check in _CHECKS.items()}
    wait(checks.values(), DEADLINE_SECONDS)
    if failing := [name for name, check in checks.items() if not _passed(name, check)]:
        return {"status": "unavailable", "failing": failing}, 503
    return {"status": "ok", "rehearsal": checks["database"].result()}


def _passed(name: str, check: Future[Any]) -> bool:
    if not check.done():
        check.cancel()
        why = "no reply"
    elif error := check.exception():
        why = reason(error)
    else:
        return True
    logging.getLogger(__name__).error("The health check of the %s failed: %s", name, why)
    return False


def _check_database() -> bool:
    """Raise an error unless the database takes writes and has this schema. Return whether it is a rehearsal's."""
    if is_sqlite():
        _check_room(Path(str(db.engine.url.database)).parent)
    with writing():
        # This changes nothing, but a read-only database refuses it.
        db.session.execute(update(Site).where(false()).values(target=Site.target))
        if db.session.scalar(text("SELECT version_num FROM alembic_version")) != current_app.config["SCHEMA"]:
            raise OSError("another version of biaslab has changed the schema")
    return is_rehearsal()


def _check_files() -> None:
    store = file_store()
    store.probe()
    if store.folder:
        _check_room(store.folder)


def _check_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < MIN_FREE_BYTES:
        raise OSError(errno.ENOSPC, "The disk is full, or nearly")


_CHECKS = {"database": _check_database, "files": _check_files}
