"""Writes a backup: a whole study in one zip file, whatever database and file store it came from.

The file holds a SQLite database with every table, every stored file, the record of withdrawals, and a manifest.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Connection, NullPool, column, create_engine, inspect, select, table, text

from experiment.operations.startup import no_study_yet
from experiment.operations.withdrawn import DATABASE, MANIFEST, RECORD_FILE, Record
from experiment.settings import SECRET_KEY_FILE, Settings, SetupError, sqlite_url
from experiment.storage import schema
from experiment.storage.copying import copy_rows
from experiment.storage.database import db, snapshot
from experiment.storage.store import OWN_FOLDER, STUDY_FOLDER, file_store, sync_to_disk, upload_folder

FORMAT = 1
FILES = "files/"
_TRIES = 10


@dataclass(frozen=True)
class Contents:
    participants: int
    files: int
    # Pictures that a row points to, and the file store does not have.
    missing: int
    simulated: bool
    # After a restore, what became of those who withdrew since the backup was made.
    withdrawals: str = ""

    def __str__(self) -> str:
        return f"{self.participants} {'SIMULATED ' * self.simulated}participants, {self.files} files"


def write_backup(settings: Settings, path: Path) -> Contents:
    """Write the backup to `path`, which appears only once it is whole. The study and its schema are unchanged."""
    if path.exists():
        raise SetupError(f"{path} already exists. Name a new file, so that no backup is lost.")
    if not path.parent.is_dir():
        raise SetupError(f"There is no folder {path.parent}.")
    if (store := file_store().folder) and path.resolve().is_relative_to(store.resolve()):
        raise SetupError(f"{path} is inside the file store that it would copy. Name a file elsewhere.")
    with TemporaryDirectory(dir=path.parent, prefix=".unfinished-backup-") as scratch:
        unfinished = Path(scratch) / "backup.zip"
        unfinished.touch(mode=0o600)
        with ZipFile(unfinished, "w") as archive:
            contents = _fill(archive, Path(scratch) / DATABASE, settings.data)
            # With the key, participants' cookies still work after a restore.
            if not settings.secret_key and (settings.data / SECRET_KEY_FILE).exists():
                archive.write(settings.data / SECRET_KEY_FILE, SECRET_KEY_FILE)
        sync_to_disk(unfinished)
        unfinished.replace(path)
    sync_to_disk(path.parent)
    return contents


@contextmanager
def scratch_database(path: Path) -> Iterator[Connection]:
    with create_engine(sqlite_url(path), poolclass=NullPool, hide_parameters=True).connect() as connection:
        connection.exec_driver_sql("PRAGMA synchronous = OFF")
        connection.commit()
        yield connection


def contents_of(copy: Connection, keys: list[str]) -> Contents:
    """Count a backup's participants, files and missing files. Any column called `file` holds a file's key."""
    pointed_to: set[str | None] = set()
    for (_, name), columns in inspect(copy).get_multi_columns().items():
        if any(found["name"] == "file" for found in columns):
            pointed_to.update(copy.scalars(select(column("file")).select_from(table(name))))
    return Contents(
        participants=copy.execute(text("SELECT count(*) FROM participant WHERE NOT preview")).scalar_one(),
        files=len(keys),
        missing=len(pointed_to - {None, *keys}),
        simulated=bool(copy.scalar(text("SELECT rehearsal FROM site"))),
    )


def _fill(archive: ZipFile, database: Path, data_folder: Path) -> Contents:
    """Copy the database and the files into the archive. A file is stored before its row and deleted after it.

    So if everyone in the copied rows is still in the study once the files are copied, none of their files was missed.
    If someone has withdrawn meanwhile, the rows are copied again, and then only the files that are new.
    """
    copied: set[str] = set()
    for _ in range(_TRIES):
        database.unlink(missing_ok=True)
        with scratch_database(database) as copy:
            _copy_database(copy)
            folders = upload_folders(copy)
            keys = [key for key in file_store().keys() if belongs(key, folders)]  # noqa: SIM118
            for key in sorted(set(keys) - copied):
                with suppress(FileNotFoundError):
                    _copy_file(archive, key)
                    copied.add(key)
            with db.engine.connect() as live:
                if not folders <= upload_folders(live):
                    continue
            keys = [key for key in keys if key in copied]
            contents = contents_of(copy, keys)
            archive.writestr(RECORD_FILE, Record.of(copy).to_json(), ZIP_DEFLATED)
        archive.write(database, DATABASE, ZIP_DEFLATED)
        manifest = {"format": FORMAT, "biaslab": version("biaslab"), "made_at": datetime.now(UTC).isoformat()}
        manifest["data_folder"] = str(data_folder.resolve())  # where a restore looks for later withdrawals
        archive.writestr(MANIFEST, json.dumps(manifest | {"files": keys}, indent=2), ZIP_DEFLATED)
        return contents
    raise SetupError(f"Someone withdrew during each of {_TRIES} tries, so no backup was written. Try again.")


def _copy_file(archive: ZipFile, key: str) -> None:
    """Copy a stored file. An upload is read whole, so that a withdrawal meanwhile leaves no part of it behind."""
    if not key.startswith(f"{STUDY_FOLDER}/"):
        archive.writestr(FILES + key, file_store().get(key))
        return
    with archive.open(FILES + key, "w") as member:
        for piece in file_store().pieces(key):
            member.write(piece)


def _copy_database(copy: Connection) -> None:
    with snapshot():
        live = db.session.connection()
        found = schema.schema_of(live)
        schema.refuse_unknown(found, "This database")
        if found is None or not live.scalar(text("SELECT count(*) FROM site")):
            raise no_study_yet()
        schema.migrate(copy, found)
        copy_rows(live, copy)
        copy.commit()


def upload_folders(connection: Connection) -> set[str]:
    return {upload_folder(pseudonym) for pseudonym in connection.scalars(text("SELECT pseudonym FROM participant"))}


def belongs(key: str, folders: set[str]) -> bool:
    """Whether to back up a file. An upload without its participant is left out, as no withdrawal could reach it."""
    if key.startswith(upload_folder("")):
        return "/".join(key.split("/")[:2]) in folders
    return not key.startswith(f"{OWN_FOLDER}/")
