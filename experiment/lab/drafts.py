"""A study's draft: the file that its owners edit, with its tables and pictures. Participants never see it."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from experiment.design.cautions import cautions
from experiment.design.changes import placeholders
from experiment.design.examples import STUDY_FILE
from experiment.design.loading import read_untranslated
from experiment.design.outline import Outline, outlines
from experiment.design.translations import update_table
from experiment.lab import versions
from experiment.lab.folders import StudyFolder
from experiment.lab.lines import Message, by_line
from experiment.lab.records import Refusal
from experiment.operations.checking import check_study
from experiment.spec import Study, StudyError, limits
from experiment.spec.materials import path_as_written
from experiment.storage.store import sync_to_disk, write_durably

MAX_FILES = 2500
MAX_BYTES = 1000 * 2**20


class ChangedElsewhere(Refusal):
    """The study file is no longer the one that the editor began from. `version` is that of the stored one."""

    def __init__(self, version: str) -> None:
        super().__init__("Not saved: the file has been changed elsewhere since you opened it. Your text is still here.")
        self.version = version


@dataclass(frozen=True)
class Findings:
    """What `biaslab check` would say. Without mistakes there is a study, and the hash of its files."""

    mistakes: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    to_fill_in: list[Message] = field(default_factory=list)
    outlines: list[Outline] = field(default_factory=list)
    study: Study | None = None
    hash: str = ""


def source_of(study: StudyFolder) -> str:
    return study.draft.read_text(encoding="utf-8-sig") if study.draft.exists() else ""


def version_of(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:16]


def files_in(folder: Path) -> dict[str, os.stat_result]:
    return {path.relative_to(folder).as_posix(): path.stat() for path in sorted(folder.rglob("*")) if path.is_file()}


def findings(study: StudyFolder) -> Findings:
    """Check a draft. The result is cached until a file changes, since checking decodes every picture."""
    files = files_in(study.draft.parent).items()
    return _findings(
        study.draft, hash(tuple((name, each.st_mtime_ns, each.st_size, each.st_ino) for name, each in files))
    )


@lru_cache(maxsize=8)
def _findings(path: Path, _stamp: int) -> Findings:
    source = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    try:
        file = check_study(path)
    except StudyError as error:
        return Findings(mistakes=by_line(source, error.listed))
    study = file.study
    warnings, to_fill_in = by_line(source, cautions(study)), by_line(source, placeholders(file.resolved))
    return Findings([], warnings, to_fill_in, list(outlines(study)), study, file.hash)


def save(study: StudyFolder, who: str, source: str, seen: str) -> None:
    """Save the study file, even with mistakes. Raises ChangedElsewhere unless the stored version is `seen`."""
    if len(source.encode()) > limits.FILE_BYTES:
        raise Refusal(
            f"Not saved: a study file is at most {limits.FILE_BYTES // 2**20} MB. Put long lists into tables."
        )
    with _changing(study, who, "Edited the study file"):
        if (stored := source_of(study)) != source and version_of(stored) != seen:
            raise ChangedElsewhere(version_of(stored))
        write_durably(study.draft, source.encode())


def refuse_too_much(count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        raise Refusal(f"Nothing was added: a study has at most {MAX_FILES:,} files and {MAX_BYTES // 2**20} MB.")


def add_files(
    study: StudyFolder, who: str, what: str, files: Mapping[Path, bytes | Path], *, afresh: bool = False
) -> None:
    """Add all of these files to the draft, or none. Each is bytes or a file to copy. `afresh` removes the others."""
    with _changing(study, who, what):
        _rebuild(study, files, afresh=afresh)


def update_translations(study: StudyFolder, who: str) -> int:
    """Do to the draft what `biaslab translations` does, for each language. Return how many rows are to translate."""
    with (
        _changing(study, who, "Updated the tables of translations"),
        TemporaryDirectory(dir=study.own, prefix="unfinished-") as scratch,
    ):
        folder = shutil.copytree(study.draft.parent, Path(scratch) / "draft")
        try:
            read = read_untranslated(folder / STUDY_FILE)
            empty = [
                line for language in read.languages or () for line in update_table(read, folder, language, backup=False)
            ]
        except ValueError as error:
            raise Refusal(f"Nothing was written. {error}") from None
        if not read.languages:
            raise Refusal('Nothing was written. First name a table below the title, as: languages = { de = "de.csv" }')
        tables = [path_as_written(Path(), name) for name in read.languages.values()]
        _rebuild(study, {name: folder / name for name in tables}, afresh=False)
    return len(empty)


def bring_back(study: StudyFolder, who: str, number: int) -> None:
    """Make an earlier version the newest, with its tables and pictures."""
    with _changing(study, who, f"Brought back version {number}"):
        _rebuild_as(study, number)


def settle(study: StudyFolder) -> None:
    """Keep the draft as a new version if it differs from the newest."""
    with alone(study):
        _settle(study)


def _settle(study: StudyFolder) -> None:
    """Keep a draft that no version has: one from before versions, edited on the disk, or cut off by a crash."""
    set_aside = study.own / "other-draft"  # where a lab without versions kept the draft from before an upload
    for folder, what in ((set_aside, "Set aside by an upload"), (study.draft.parent, "Found on the server")):
        if (file := folder / STUDY_FILE).exists():
            versions.keep(study, folder, "–", what, datetime.fromtimestamp(file.stat().st_mtime, UTC))
    if set_aside.exists():
        with TemporaryDirectory(dir=study.own, prefix="unfinished-") as scratch:
            set_aside.rename(Path(scratch) / "kept")
    if not study.draft.parent.exists() and (newest := versions.count(study)):
        _rebuild_as(study, newest)


def _rebuild_as(study: StudyFolder, number: int) -> None:
    files = versions.files_of(study, versions.version(study, number))
    _rebuild(study, {Path(name): path for name, path in files.items()}, afresh=True)


def _rebuild(study: StudyFolder, files: Mapping[Path, bytes | Path], *, afresh: bool) -> None:
    folder = study.draft.parent
    with TemporaryDirectory(dir=study.own, prefix="unfinished-") as scratch:
        building = Path(scratch) / "draft"
        if folder.exists() and not afresh:
            shutil.copytree(folder, building)
        for name, content in files.items():
            try:
                (building / name).parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, Path):
                    shutil.copyfile(content, building / name)
                else:
                    (building / name).write_bytes(content)
            except OSError as error:
                raise Refusal(f"Nothing was added: {name.as_posix()} cannot be stored ({error.strerror}).") from None
        sizes = [each.st_size for each in files_in(building).values()]
        refuse_too_much(len(sizes), sum(sizes))
        for each in files_in(building):
            sync_to_disk(building / each)
        if folder.exists():
            folder.rename(Path(scratch) / "replaced")
        building.rename(folder)
        sync_to_disk(study.own)


def copy_draft(study: StudyFolder, to: Path, expected_hash: str) -> Path:
    """Copy the draft, check the copy against the expected hash, and return its study file."""
    with alone(study):
        shutil.copytree(study.draft.parent, to)
    if check_study(to / STUDY_FILE).hash != expected_hash:
        raise Refusal("The study file has been changed since this page was shown. Look at it again.")
    return to / STUDY_FILE


@contextmanager
def _changing(study: StudyFolder, who: str, what: str) -> Iterator[None]:
    """Lock the draft for a change, and keep the version before it and the one after. Every change uses this."""
    with alone(study):
        _settle(study)
        yield
        versions.keep(study, study.draft.parent, who, what)


@contextmanager
def alone(study: StudyFolder) -> Iterator[None]:
    """Lock the draft and its versions for the block."""
    study.own.mkdir(mode=0o700, exist_ok=True)
    with FileLock(study.own / "draft.lock", timeout=60):
        yield
