"""Filling an empty data folder, database and file store from a backup: wholly, or not at all."""

import json
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from sqlalchemy import Connection, delete, insert, inspect, update
from sqlalchemy.exc import DatabaseError

from experiment.common.clock import now
from experiment.operations.agreement import NOTE, claim_store
from experiment.operations.backup import DATABASE, FILES, FORMAT, MANIFEST, Contents, contents_of, scratch_database
from experiment.operations.losses import mark_started
from experiment.operations.startup import LOCK_FILE, database_lock, folder_lock
from experiment.settings import SECRET_KEY_FILE, Settings, SetupError
from experiment.storage import schema
from experiment.storage.copying import copy_rows
from experiment.storage.database import db, is_sqlite
from experiment.storage.models import ConsoleSession, Event, Site
from experiment.storage.store import OWN_FOLDER, file_store, sync_to_disk

# A new volume has this, and so has any folder that macOS has shown.
_NOT_THE_USERS = ("lost+found", ".DS_Store")


def restore_backup(settings: Settings, path: Path) -> Contents:
    with _reading(path):
        archive = ZipFile(path)
    with archive:
        keys = _listed_files(archive, path)
        _refuse_used_folder(settings.data)
        with folder_lock(settings), ExitStack() as undo:
            _refuse_used_folder(settings.data)  # someone else may have filled it while we waited
            undo.callback(_empty_folder, settings.data)
            with database_lock(), TemporaryDirectory(dir=settings.data) as scratch:
                _refuse_used_services()
                with _unpacked(archive, path, Path(scratch)) as copy:
                    contents = contents_of(copy, keys)
                    undo.callback(_delete_files, keys)
                    _put_files(archive, path, keys, settings)
                    with db.engine.begin() as connection:
                        schema.migrate(connection)
                        copy_rows(copy, connection)
                        _note_restore(connection, json.loads(archive.read(MANIFEST)).get("made_at", ""))
            mark_started(settings)
            undo.pop_all()
    return contents


def _note_restore(connection: Connection, made_at: str) -> None:
    """Log the restore, end console sign-ins, and stop seeded draws, which could repeat those after the backup."""
    connection.execute(update(Site).values(repeatable=False))
    connection.execute(delete(ConsoleSession))
    what = f"Restored a backup made at {str(made_at)[:19].replace('T', ' ')}. What happened after that is not in it"
    connection.execute(insert(Event).values(at=now(), by_experimenter=True, what=what))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, DatabaseError):
        raise _damaged(path) from None


def _damaged(path: Path) -> SetupError:
    return SetupError(f"{path} is not a whole file from `biaslab backup`: it is cut short, damaged or something else.")


def _listed_files(archive: ZipFile, path: Path) -> list[str]:
    with _reading(path):
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["format"] > FORMAT:
            raise SetupError(f"{path} was written by a newer biaslab. Nothing was changed. Upgrade biaslab.")
        keys: list[str] = manifest["files"]
        for key in keys:
            archive.getinfo(FILES + key)
            if {"", ".", ".."} & set(key.split("/")) or {"\\", ":"} & set(key):
                raise SetupError(f"{path} names a file outside the file store ({key}), so it was not restored.")
    return keys


def _refuse_used_folder(folder: Path) -> None:
    if found := [entry.name for entry in _entries(folder) if entry.name != LOCK_FILE]:
        raise SetupError(f"The data folder {folder} is not empty: it holds {found[0]}. Set BIASLAB_DATA to a new one.")


def _refuse_used_services() -> None:
    if inspect(db.engine).get_table_names():
        raise SetupError("The database is not empty. Set DATABASE_URL to a new one.")
    if [key for key in file_store().keys() if not key.startswith(f"{OWN_FOLDER}/")]:  # noqa: SIM118
        raise SetupError("The file store is not empty. Set BIASLAB_UPLOADS_URL to a new folder.")


@contextmanager
def _unpacked(archive: ZipFile, path: Path, scratch: Path) -> Iterator[Connection]:
    """The backup's database, brought up to today's schema."""
    with ExitStack() as stack:
        with _reading(path):
            copy = stack.enter_context(scratch_database(Path(archive.extract(DATABASE, scratch))))
            found = schema.schema_of(copy)
        if found is None:
            raise _damaged(path)
        schema.refuse_unknown(found, str(path))
        copy.rollback()
        schema.migrate(copy)
        yield copy


def _put_files(archive: ZipFile, path: Path, keys: list[str], settings: Settings) -> None:
    for key in keys:
        with _reading(path):
            data = archive.read(FILES + key)
        file_store().put(key, data)
    if not is_sqlite():
        claim_store()
    if SECRET_KEY_FILE in archive.namelist():
        secret = settings.data / SECRET_KEY_FILE
        secret.touch(mode=0o600)
        with _reading(path):
            secret.write_bytes(archive.read(SECRET_KEY_FILE))
        sync_to_disk(secret)


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if entry.name not in _NOT_THE_USERS) if folder.is_dir() else []


def _delete_files(keys: list[str]) -> None:
    # If the store is what failed, its first error is the one to report.
    with suppress(OSError):
        for key in {*keys, NOTE}.intersection(file_store().keys()):
            file_store().delete(key)


def _empty_folder(folder: Path) -> None:
    db.engine.dispose()
    for entry in _entries(folder):
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
