"""Every version that a study's draft has had. Nothing here is changed or deleted once it is written.

lab/versions/N.json      who saved version N and when, and the hashes of its study file and of its list of other files
lab/versions/contents/   each distinct file and each distinct list, once, under its SHA-256

So a save that changes only the study file adds that file and a short record. Writers hold the draft's lock.
"""

import hashlib
import json
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from experiment.design.examples import STUDY_FILE
from experiment.lab.folders import StudyFolder
from experiment.lab.records import Record, Refusal
from experiment.storage.store import write_durably


class Version(Record):
    number: int
    at: datetime
    who: str
    what: str
    source: str
    others: str


def count(study: StudyFolder) -> int:
    """Return the number of the newest version, or 0."""
    return max((int(path.stem) for path in _folder(study).glob("[0-9]*.json")), default=0)


def version(study: StudyFolder, number: int) -> Version:
    if not _record(study, number).exists():
        raise Refusal(f"There is no version {number}.")
    return Version.read(_record(study, number))


def files_of(study: StudyFolder, kept: Version) -> dict[str, Path]:
    """Return where each of a version's files is kept, by its name in the draft."""
    hashes = {STUDY_FILE: kept.source} | json.loads(_content(study, kept.others).read_bytes())
    return {name: _content(study, digest) for name, digest in hashes.items()}


def keep(study: StudyFolder, folder: Path, who: str, what: str, at: datetime | None = None) -> None:
    """Make what is in the folder the newest version, unless it already is."""
    hashes = {}
    for path in sorted(each for each in folder.rglob("*") if each.is_file() and each != folder / STUDY_FILE):
        found = path.stat()
        digest = _hash_of(path, (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        if not _content(study, digest).exists():
            with path.open("rb") as file:
                write_durably(_content(study, digest), file)
        hashes[path.relative_to(folder).as_posix()] = digest
    source, others = _store(study, (folder / STUDY_FILE).read_bytes()), _store(study, json.dumps(hashes).encode())
    newest = version(study, number) if (number := count(study)) else None
    if newest is None or (newest.source, newest.others) != (source, others):
        new = Version(number=number + 1, at=at or datetime.now(UTC), who=who, what=what, source=source, others=others)
        write_durably(_record(study, new.number), new.model_dump_json(indent=2).encode())


@lru_cache(maxsize=10_000)
def _hash_of(path: Path, _stamp: tuple[int, ...]) -> str:
    """Return a file's SHA-256, cached until its `_stamp` changes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _store(study: StudyFolder, content: bytes) -> str:
    digest = hashlib.sha256(content).hexdigest()
    if not _content(study, digest).exists():
        write_durably(_content(study, digest), content)
    return digest


def _folder(study: StudyFolder) -> Path:
    return study.own / "versions"


def _record(study: StudyFolder, number: int) -> Path:
    return _folder(study) / f"{number}.json"


def _content(study: StudyFolder, digest: str) -> Path:
    return _folder(study) / "contents" / digest
