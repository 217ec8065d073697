"""A backup of a whole lab in one zip file: its accounts, each study's drafts and team, and each live study's backup.

The file has the paths of the lab's folder, with `NAME/backup.zip` in place of a study's data.
"""

import json
import os
import subprocess
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from experiment.lab import drafts
from experiment.lab.accounts import LINK_DAYS, end_all_access
from experiment.lab.folders import NAME, Lab, StudyFolder
from experiment.lab.launching import share_storage
from experiment.lab.records import append_to_log
from experiment.operations.children import start_child
from experiment.operations.losses import mark_started
from experiment.settings import LAB_FOLDER, PARTS_FILE, SECRET_KEY_FILE, Settings, SetupError
from experiment.storage.store import sync_to_disk, write_durably

FORMAT = 1
_MANIFEST = "lab-backup.json"
_DATA = "backup.zip"
# What a study's `lab/` has that is made again when it is needed.
_PASSING = ("*.lock", "unfinished-*", "preview", "rehearsal", "rehearsal.json", "report.json", "backup.json")
# A new volume has this, and so has any folder that macOS has shown.
_NOT_THE_USERS = ("lost+found", ".DS_Store")
_NEW_PASSWORDS = (
    "No password is restored, since people may have left or changed theirs. Put the lab's address before one of these "
    f"links, and give it to that person if they are still an administrator. It works once, for {LINK_DAYS} days. "
    "They check the teams, and make links for the others on the People page."
)


@dataclass
class Outcome:
    """The result of a backup or a restore: a line for each study, and the `incomplete` ones, which lack some data."""

    lines: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)


def write_lab_backup(lab: Lab, path: Path) -> Outcome:
    """Write a lab's backup, which appears only once it is whole. A study that cannot be opened stops no other."""
    if path.exists():
        raise SetupError(f"{path} already exists. Name a new file, so that no backup is lost.")
    if not path.parent.is_dir():
        raise SetupError(f"There is no folder {path.parent}.")
    if path.resolve().is_relative_to(lab.path):
        raise SetupError(f"{path} is inside the lab that it would copy. Name a file elsewhere.")
    outcome, live = Outcome(), {}
    with TemporaryDirectory(dir=path.parent, prefix=".unfinished-backup-") as scratch:
        unfinished, data = Path(scratch).resolve() / "lab.zip", Path(scratch).resolve() / _DATA
        unfinished.touch(mode=0o600)
        with ZipFile(unfinished, "w", strict_timestamps=False) as archive:
            for study in lab.studies():
                with drafts.alone(study):
                    for file in _lasting_files(study):
                        archive.write(file, file.relative_to(lab.path).as_posix(), ZIP_DEFLATED)
                live[study.name] = study.is_live
                if not live[study.name]:
                    outcome.lines.append(f"{study.name}: a draft.")
                    continue
                _run("backup", data, study, outcome)
                if data.exists():
                    archive.write(data, f"{study.name}/{_DATA}")
                    data.unlink()
            for file in filter(Path.exists, (lab.accounts, lab.log, lab.own / SECRET_KEY_FILE)):
                archive.writestr(f"{LAB_FOLDER}/{file.name}", file.read_bytes(), ZIP_DEFLATED)
            manifest = {"format": FORMAT, "made_at": datetime.now(UTC).isoformat(), "live": live}
            archive.writestr(_MANIFEST, json.dumps(manifest, indent=2))
        sync_to_disk(unfinished)
        unfinished.replace(path)
    sync_to_disk(path.parent)
    return outcome


def restore_lab(folder: Path, settings: Settings, path: Path, withdrawals_from: Sequence[Path] = ()) -> Outcome:
    """Fill an empty folder. The lab is built aside, and moved in once it is whole.

    `withdrawals_from` are old folders or later backups of the lab. Whoever withdrew there is left out.
    """
    if folder.is_dir() and (found := sorted(each.name for each in folder.iterdir() if each.name not in _NOT_THE_USERS)):
        raise SetupError(f"{folder} is not empty: it holds {found[0]}. Name a new folder.")
    with _reading(path):
        archive = ZipFile(path)
    with archive:
        made_at, live = _manifest(archive, path)
        records = [*map(_checked, withdrawals_from), *_backups_beside(path)]
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        outcome = Outcome()
        with TemporaryDirectory(dir=folder, prefix=".unfinished-restore-") as scratch:
            lab = Lab(Path(scratch) / "lab", settings)
            _unpack(archive, lab.own, lab)
            for name, is_live in live.items():
                study = StudyFolder(lab.path / name, lab)
                study.path.mkdir(mode=0o700)
                if is_live:
                    _restore_data(archive, study, records, outcome)
                else:
                    outcome.lines.append(f"{name}: a draft.")
                _unpack(archive, study.own, lab)
            outcome.lines.append(_NEW_PASSWORDS)
            outcome.lines += [f"  {name}: /invitation/{token}" for name, token in end_all_access(lab).items()]
            append_to_log(lab.log, "–", f"Restored a backup made at {made_at:%Y-%m-%d %H:%M} UTC")
            for name in (*live, LAB_FOLDER):
                (lab.path / name).rename(folder / name)
    sync_to_disk(folder)
    return outcome


def _lasting_files(study: StudyFolder) -> Iterator[Path]:
    for entry in sorted(study.own.iterdir()):
        if not any(fnmatch(entry.name, pattern) for pattern in _PASSING):
            yield from filter(Path.is_file, [entry, *sorted(entry.rglob("*"))])


def _run(
    command: str, file: Path, study: StudyFolder, outcome: Outcome, *options: object, settings: Settings | None = None
) -> None:
    """Run `biaslab backup` or `biaslab restore` for one study, and note what it says."""
    try:
        child = start_child(
            "experiment.cli", command, file, *options, settings=settings or study.settings, errors=subprocess.STDOUT
        )
        said, failed = child.communicate()[0].decode(errors="replace"), bool(child.returncode)
    except SetupError as error:
        said, failed = str(error), True
    outcome.lines.append(f"{study.name}: {said.replace(str(file), 'its data').strip()}")
    outcome.incomplete += [study.name] * failed


def _restore_data(archive: ZipFile, study: StudyFolder, records: Sequence[Path], outcome: Outcome) -> None:
    if f"{study.name}/{_DATA}" not in archive.namelist():
        mark_started(study.settings)  # or it would look like a draft that nobody has taken part in
        outcome.lines.append(f"{study.name}: it could not be opened when the backup was made, so it has no data.")
        outcome.incomplete.append(study.name)
        return
    share_storage(study)
    settings, parts = study.settings, study.path / PARTS_FILE
    aside = parts.rename(study.lab.path / PARTS_FILE) if parts.exists() else None  # a restore needs an empty folder
    member, options = f"{study.name}/{_DATA}", list[object]()
    with TemporaryDirectory(dir=study.lab.path.parent) as temporary:
        scratch = Path(temporary)
        for record in records:
            if record.is_dir():
                options += ["--withdrawals-from", record.resolve() / study.name] * (record / study.name).is_dir()
                continue
            with _reading(record), ZipFile(record) as later:
                if member in later.namelist():  # a restore reads the backups that lie beside its own
                    Path(later.extract(member, scratch)).replace(scratch / f"{record.stem}.zip")
        data = Path(archive.extract(member, scratch)).replace(scratch / "restored")
        _run("restore", data, study, outcome, *options, settings=settings)
    outcome.lines[-1] = outcome.lines[-1].replace(f"{scratch}{os.sep}", "")
    if not study.has_started:
        raise SetupError(f"The lab was not restored. {outcome.lines[-1]}")
    if aside:
        aside.rename(parts)


def _checked(record: Path) -> Path:
    if not record.is_dir():
        _made_at(record)
    elif not (record / LAB_FOLDER).is_dir():
        raise SetupError(f"There is no lab in {record.resolve()}.")
    return record


def _backups_beside(path: Path) -> list[Path]:
    """Return the newest backup of a lab in the same folder, unless it is this one."""
    times = {}
    for other in path.resolve().parent.glob("*.zip"):
        with suppress(SetupError, OSError):
            times[other] = _made_at(other)
    newest = max(times, key=times.__getitem__, default=None)
    return [newest] if newest and times[newest] > _made_at(path) else []


def _made_at(path: Path) -> datetime:
    with _reading(path), ZipFile(path) as archive:
        return datetime.fromisoformat(json.loads(archive.read(_MANIFEST))["made_at"])


def _unpack(archive: ZipFile, folder: Path, lab: Lab) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    prefix = f"{folder.relative_to(lab.path).as_posix()}/"
    for name in archive.namelist():
        if name.startswith(prefix) and not name.endswith("/"):
            with archive.open(name) as member:
                write_durably(lab.path / name, member)


def _manifest(archive: ZipFile, path: Path) -> tuple[datetime, dict[str, bool]]:
    """Check every byte, and return when the backup was made and which of its studies were live."""
    with _reading(path):
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] > FORMAT:
            raise SetupError(f"{path} was written by a newer biaslab. Nothing was changed. Upgrade biaslab.")
        live = dict(manifest["live"])
        leads_out = any(".." in name.split("/") or {"\\", ":"} & set(name) for name in archive.namelist())
        if leads_out or not all(map(NAME.fullmatch, live)) or archive.testzip():
            raise BadZipFile
        return datetime.fromisoformat(manifest["made_at"]), live


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError):
        raise SetupError(
            f"{path} is not a whole file from `biaslab lab DIR --backup`: it is cut short, damaged or something else. "
            "One study's backup is restored with `biaslab restore`."
        ) from None
