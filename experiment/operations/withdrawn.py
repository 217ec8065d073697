"""The record of withdrawals, by which they are repeated in an older copy of the study. It holds keyed hashes alone.

It is in the database, in each backup, and in a file of the data folder, which outlasts the loss of the database.
"""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel
from sqlalchemy import Connection, NullPool, create_engine, inspect, text
from sqlalchemy.exc import DatabaseError

from experiment.settings import DATABASE_FILE, SetupError
from experiment.storage.store import write_durably

RECORD_FILE = "withdrawals.json"
# The members of a backup.
MANIFEST = "backup.json"
DATABASE = "database.sqlite"
_UNREADABLE = (OSError, BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, DatabaseError)


class Record(BaseModel):
    # The hash of the study's key, which all copies of one study share.
    study: str
    # How many waves each had finished, by the digest of their recruiter id.
    withdrawn: dict[str, int]
    # As in the table `erased`.
    erased: set[str]

    @classmethod
    def of(cls, connection: Connection) -> Self:
        """Read it from a database of any schema."""
        key = str(connection.scalar(text("SELECT hash_key FROM site")))
        people = connection.execute(text("SELECT digest, waves_finished FROM absence WHERE reason = 'withdrawn'"))
        withdrawn = {row.digest: row.waves_finished for row in people}
        has_table = inspect(connection).has_table("erased")
        erased = set(connection.scalars(text("SELECT digest FROM erased"))) if has_table else set()
        return cls(study=hashlib.sha256(key.encode()).hexdigest(), withdrawn=withdrawn, erased=erased)

    def to_json(self) -> bytes:
        """Return the record as JSON, sorted so that it does not tell the order of withdrawals."""
        return json.dumps(self.model_dump(), default=sorted, sort_keys=True, indent=1).encode()

    def write(self, data_folder: Path) -> None:
        write_durably(data_folder / RECORD_FILE, self.to_json())


def find_records(study: str, since: str, named: Sequence[Path], likely: Sequence[Path]) -> dict[Path, list[Record]]:
    """Return that study's records in data folders, and in backups made after `since`.

    Each `named` place must have one.
    """
    found = {}
    for place in dict.fromkeys(path.resolve() for path in (*named, *likely)):
        if records := [record for record in _records_in(place, since) if record.study == study]:
            found[place] = records
    for place in named:
        if place.resolve() not in found:
            raise SetupError(f"{place} is neither a data folder of this study nor a later backup of it.")
    return found


def _records_in(place: Path, since: str) -> Iterator[Record]:
    """Yield the records that can still be read from a folder or a backup. A restore often follows damage."""
    with suppress(*_UNREADABLE):
        yield Record.model_validate_json((place / RECORD_FILE).read_bytes())
    with suppress(*_UNREADABLE):
        yield _in_database(place / DATABASE_FILE)
    with suppress(*_UNREADABLE), ZipFile(place) as archive:
        if json.loads(archive.read(MANIFEST))["made_at"] <= since:
            return
        if RECORD_FILE in archive.namelist():
            yield Record.model_validate_json(archive.read(RECORD_FILE))
        else:
            with TemporaryDirectory() as scratch:
                yield _in_database(Path(archive.extract(DATABASE, scratch)))


def _in_database(path: Path) -> Record:
    def connect() -> sqlite3.Connection:
        return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)

    with closing(create_engine("sqlite://", creator=connect, poolclass=NullPool).connect()) as connection:
        return Record.of(connection)
