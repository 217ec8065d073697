"""The lab's own small files: records in JSON, which are replaced whole, and logs, which grow by a line."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from experiment.common.locks import machine_lock
from experiment.settings import SetupError
from experiment.storage.store import write_durably
from experiment.web.console.door import Entry

FORMAT = 1
_WAIT_SECONDS = 8


class Refusal(Exception):
    """What was asked cannot be done. The message is for whoever asked."""


class Record(BaseModel):
    """A JSON file that is replaced whole. Those of one folder share a lock, so none is read while another changes."""

    format: int = Field(FORMAT, le=FORMAT)

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.exists():
            return cls.model_validate({})
        with machine_lock(path.parent, _WAIT_SECONDS):  # Windows cannot replace a file that is being read
            return cls._parsed(path)

    @classmethod
    @contextmanager
    def changing(cls, path: Path) -> Iterator[Self]:
        """Lock and read the record, and save what the block changes in it, unless the block raises."""
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with machine_lock(path.parent, _WAIT_SECONDS):
            record = cls._parsed(path)
            before = record.model_dump_json(indent=2)
            yield record
            if (after := record.model_dump_json(indent=2)) != before:
                write_durably(path, after.encode())

    @classmethod
    def _parsed(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes() if path.exists() else "{}")
        except ValidationError:
            raise SetupError(f"{path} is damaged, or was written by a newer biaslab. It was left as it is.") from None


def append_to_log(path: Path, who: str, what: str) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with machine_lock(path.parent, _WAIT_SECONDS), path.open("ab") as file:
        # The line break comes first, so that a line that a crash cut short spoils no other.
        file.write(f"\n{json.dumps([datetime.now(UTC).isoformat(), who, what])}".encode())


def read_log(path: Path) -> list[Entry]:
    """Return a log's entries, newest first."""
    entries = []
    for line in path.read_bytes().splitlines()[::-1] if path.exists() else ():
        with suppress(ValueError):
            at, who, what = json.loads(line)
            entries.append(Entry(datetime.fromisoformat(at), who, what))
    return entries
