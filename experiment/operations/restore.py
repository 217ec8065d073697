"""Filling an empty data folder, database and file store from a backup: wholly, or not at all."""

import json
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from flask import Flask
from sqlalchemy import Connection, delete, insert, inspect, update
from sqlalchemy.exc import DatabaseError

from experiment.common.clock import now
from experiment.design.current import current_study
from experiment.operations.agreement import NOTE, claim_store
from experiment.operations.backup import FILES, FORMAT, Contents, belongs, contents_of, scratch_database, upload_folders
from experiment.operations.losses import mark_started
from experiment.operations.startup import LOCK_FILE, database_lock, folder_lock
from experiment.operations.withdrawal import withdraw_again
from experiment.operations.withdrawn import DATABASE, MANIFEST, Record, find_records
from experiment.recruiters.bonuses import hold_after_restore
from experiment.settings import DATABASE_FILE, SECRET_KEY_FILE, Settings, SetupError
from experiment.storage import schema
from experiment.storage.connecting import connect
from experiment.storage.copying import copy_rows
from experiment.storage.database import db, is_sqlite
from experiment.storage.models import ConsoleSession, Event, Site
from experiment.storage.store import OWN_FOLDER, file_store, sync_to_disk

# A new volume has this, and so has any folder that macOS has shown.
_NOT_THE_USERS = ("lost+found", ".DS_Store")
_IN_MEMORY_BYTES = 4 * 2**20


def restore_backup(settings: Settings, path: Path, withdrawals_from: Sequence[Path] = ()) -> Contents:
    """Restore all but those who have withdrawn since, as far as a record of them is found. The result says how far."""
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
                _unpack(archive, path, Path(scratch))
                manifest = json.loads(archive.read(MANIFEST))
                made_at = str(manifest.get("made_at", ""))
                likely = _likely_places(settings, path, manifest.get("data_folder"))
                with _inside(Path(scratch)):
                    withdrawals = _repeat_withdrawals(made_at, withdrawals_from, likely) + _hold_bonuses()
                with scratch_database(Path(scratch) / DATABASE_FILE) as copy:
                    folders = upload_folders(copy)
                    keys = [key for key in keys if belongs(key, folders)]
                    contents = replace(contents_of(copy, keys), withdrawals=withdrawals)
                    undo.callback(_delete_files, keys)
                    _put_files(archive, path, keys, settings)
                    with db.engine.begin() as connection:
                        schema.migrate(connection)
                        copy_rows(copy, connection)
                        _note_restore(connection, made_at, withdrawals)
            mark_started(settings)
            undo.pop_all()
    return contents


def _likely_places(settings: Settings, path: Path, old_folder: object) -> list[Path]:
    """Return where later withdrawals may be on record: the old folder, its new neighbours, and nearby backups."""
    places = [Path(old_folder)] if isinstance(old_folder, str) and old_folder.isprintable() else []
    with suppress(PermissionError):
        places += sorted(settings.data.resolve().parent.glob("*/"))
    return places + sorted(path.resolve().parent.glob("*.zip"))


@contextmanager
def _inside(scratch: Path) -> Iterator[None]:
    """Run the block on the unpacked backup's database."""
    app = Flask(__name__)
    connect(app, Settings(data=scratch))
    with app.app_context():
        try:
            yield
        finally:
            db.session.close()
            db.engine.dispose()


def _hold_bonuses() -> str:
    if not hold_after_restore(current_study()):
        return ""
    return " Bonuses that may have been paid since are held, until you settle them on the console's Recruiting page."


def _repeat_withdrawals(made_at: str, named: Sequence[Path], likely: Sequence[Path]) -> str:
    """Delete from the unpacked backup whoever has withdrawn since, and say what was done and what is not known."""
    found = find_records(Record.of(db.session.connection()).study, made_at, named, likely)
    count = sum(withdraw_again(record) for records in found.values() for record in records)
    if not found:
        return (
            "No record of later withdrawals was found, so anyone who withdrew after the backup was made is back. "
            "Withdraw them in the console, or restore again with --withdrawals-from and the study's old data folder "
            "or a later backup."
        )
    return (
        f"Left out {count} who withdrew after the backup was made, by the records in {', '.join(map(str, found))}. "
        "Anyone who withdrew after those were last written is back: withdraw them in the console."
    )


def _note_restore(connection: Connection, made_at: str, withdrawals: str) -> None:
    """Log the restore, end console sign-ins, and stop seeded draws, which could repeat those after the backup."""
    connection.execute(update(Site).values(repeatable=False))
    connection.execute(delete(ConsoleSession))
    what = f"Restored a backup made at {made_at[:19].replace('T', ' ')}. What happened after that is not in it"
    connection.execute(insert(Event).values(at=now(), by_experimenter=True, what=f"{what}. {withdrawals}"))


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


def _unpack(archive: ZipFile, path: Path, scratch: Path) -> None:
    """Make the backup's database that of the folder `scratch`, at today's schema."""
    with ExitStack() as stack:
        with _reading(path):
            database = Path(archive.extract(DATABASE, scratch)).rename(scratch / DATABASE_FILE)
            copy = stack.enter_context(scratch_database(database))
            found = schema.schema_of(copy)
        if found is None:
            raise _damaged(path)
        schema.refuse_unknown(found, str(path))
        copy.rollback()
        schema.migrate(copy)


def _put_files(archive: ZipFile, path: Path, keys: list[str], settings: Settings) -> None:
    for key in keys:
        # Unpacked to the disk, since a video may not fit into memory, and damage shows only at a file's end.
        with SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(settings.data)) as unpacked:
            with _reading(path), archive.open(FILES + key) as member:
                shutil.copyfileobj(member, unpacked)
            unpacked.seek(0)
            file_store().put(key, unpacked)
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
