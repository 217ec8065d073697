"""Making a data folder ready: its secrets, its schema and its study. Only one server does so at a time."""

import secrets
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock
from flask import current_app
from sqlalchemy import func, select

from experiment.design.loading import bundled_path
from experiment.operations.agreement import check_agreement, claim_store
from experiment.operations.checking import check_study
from experiment.operations.erasing import finish_erasing
from experiment.operations.installing import install, is_installed
from experiment.operations.losses import mark_started, refuse_lost_database, refuse_lost_key
from experiment.operations.running import mark_running, refuse_if_running
from experiment.operations.upgrade_copy import drop_unfinished_scrubbing, keep_copy
from experiment.participants.quality import catch_up
from experiment.settings import PASSWORD_FILE, SECRET_KEY_FILE, Settings, SetupError
from experiment.storage import schema
from experiment.storage.database import db, is_sqlite
from experiment.storage.rehearsal import mark_rehearsal, refuse_real_data
from experiment.storage.site import is_set_up, keyed_hash, site
from experiment.storage.store import file_store, sync_to_disk

LOCK_FILE = "startup.lock"
_POSTGRES_LOCK = int.from_bytes(b"biaslab")
# Alembic keeps the migration under way in a global, and a lab opens its studies in threads.
_ONE_MIGRATION = threading.Lock()


def prepare(settings: Settings, *, install_study: bool, rehearsal: bool = False, port: int | None = None) -> None:
    """Migrate the database. For serving, `install_study` also stores the study and secrets; commands need neither.

    With `port`, this process is about to serve, and no other may replace the study until it ends.
    """
    if not settings.holds_a_study:
        # Before anything is made, so that a refusal leaves no empty database or data folder behind.
        refuse_lost_database(settings)
        if settings.study:
            check_study(settings.study)
    with folder_lock(settings), database_lock():
        _upgrade(settings, may_be_empty=install_study)
        if install_study:
            _install(settings, rehearsal=rehearsal)
        elif not is_set_up():
            raise no_study_yet()
        finish_erasing()
        catch_up()
        if port:
            mark_running(settings.data, port)


def _install(settings: Settings, *, rehearsal: bool) -> None:
    if not is_set_up():
        refuse_lost_database(settings)
    new_secrets = _take_secrets(settings)
    _check_store(settings)
    if rehearsal and is_set_up():
        refuse_real_data(site())  # before a draft of the study file can reach real participants
    if not is_set_up() or (settings.study and not is_installed(settings.study)):
        refuse_if_running(settings.data)
        install(check_study(settings.study or bundled_path()))
    # Only now, since a key in a folder without a study means that the database was lost.
    for name, secret in new_secrets.items():
        settings.store_secret(name, secret)
        sync_to_disk(settings.data / name)
    mark_started(settings)
    # "biaslab" in the name would hint at the hypothesis.
    current_app.config["SESSION_COOKIE_NAME"] = f"study-{keyed_hash('cookie name')[:8]}"
    if rehearsal:
        mark_rehearsal()


def _take_secrets(settings: Settings) -> dict[str, str]:
    """Give the app its key and the console's password. Returns those that had to be generated, by their file."""
    given = {SECRET_KEY_FILE: settings.secret_key, PASSWORD_FILE: settings.admin_password}
    found = {name: secret or settings.stored_secret(name) for name, secret in given.items()}
    if not found[SECRET_KEY_FILE]:
        refuse_lost_key(settings)
    new = {name: secrets.token_urlsafe(24) for name, secret in found.items() if not secret}
    current_app.secret_key, current_app.config["ADMIN_PASSWORD"] = (found | new).values()
    return new


def no_study_yet() -> SetupError:
    return SetupError("The database holds no study yet. Start one with `biaslab serve`.")


@contextmanager
def folder_lock(settings: Settings) -> Iterator[None]:
    """Make the data folder, and lock it against any other process that is starting in it."""
    try:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"The data folder {settings.data} cannot be made: {error.strerror}.") from None
    with FileLock(settings.data / LOCK_FILE):
        yield


@contextmanager
def database_lock() -> Iterator[None]:
    """Lock a PostgreSQL database against any other server that is starting on it, on any machine."""
    with db.engine.connect() as connection:
        if not is_sqlite():
            connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            # The studies of a lab share a database, and must not wait for each other.
            own = zlib.crc32((current_app.config["SETTINGS"].database_schema or "").encode())
            connection.execute(select(func.pg_advisory_xact_lock(_POSTGRES_LOCK ^ own)))
        yield


def _upgrade(settings: Settings, *, may_be_empty: bool) -> None:
    with db.engine.connect() as connection:
        found, newest = schema.schema_of(connection), schema.known_schemas()[0]
        connection.rollback()
        schema.refuse_unknown(found, "This database")
        if found is None:
            refuse_lost_database(settings)
            if not may_be_empty:
                raise no_study_yet()
        if found != newest:
            if found and is_sqlite():
                drop_unfinished_scrubbing()
                keep_copy(settings.data, found)
            with _ONE_MIGRATION:
                schema.migrate(connection)
    current_app.config["SCHEMA"] = newest


def _check_store(settings: Settings) -> None:
    if settings.uploads_url:
        try:
            file_store().probe()
        except FileNotFoundError:
            raise SetupError("The bucket that BIASLAB_UPLOADS_URL names does not exist.") from None
    if not is_sqlite():
        if not is_set_up():
            claim_store()
        check_agreement(settings)
