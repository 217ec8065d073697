"""Putting an export into a folder: whole or not at all, and without losing anything that it does not replace."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from experiment.export import categories
from experiment.settings import SetupError
from experiment.storage.store import sync_to_disk
from iat.tables import listing

SUMMARY_FILE = "export.json"
SIMULATED_FILE = "SIMULATED.txt"

File = tuple[str, Iterable[bytes]]

# Inside the folder, since its parent may be read-only or on another disk.
_BUILDING = ".unfinished-export-"
# While there is no summary, this lists the files that are ours, for the export that follows an interrupted one.
_REPLACING = ".replacing-export"
_UPLOADS = "uploads"
_PICTURE = r"uploads/[\w-]+-\d+\.jpg"
_OWN_NAME = re.compile(rf"[\w-]+\.\w+|{_PICTURE}")
_UNLISTED_TABLES = ("participants", "ratings", "iat_trials", "iat_blocks", "labels", "coders")
# Copying a folder can give its files slightly different times.
_SLACK_SECONDS = 10


def replace_export(folder: Path, files: Iterable[File], keep: Collection[str], *, public: bool = False) -> None:
    """Build the files aside, then move them in. `keep`, read once they are built, names earlier files to leave."""
    if folder.exists() and not folder.is_dir():
        raise SetupError(f"{folder} is a file. Name a folder for the export.")
    earlier = _earlier_files(folder)
    if earlier and ("README.md" in earlier) != public:
        holds = "a full export, which must not be published" if public else "open data, which may be published"
        raise SetupError(f"{folder} holds {holds}. Keep the two apart: name another folder.")
    if not earlier:
        _refuse_if_taken(folder, SUMMARY_FILE, _UPLOADS)
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in folder.glob(f"{_BUILDING}*"):
        shutil.rmtree(abandoned)
    with TemporaryDirectory(prefix=_BUILDING, dir=folder) as temporary:
        building, names = Path(temporary), set()
        (building / _UPLOADS).mkdir()
        # There may be a hundred thousand pictures. Where the folder has none, they need no check and move in as one.
        is_first = not os.path.lexists(folder / _UPLOADS)
        for name, chunks in files:
            if name not in earlier and not (is_first and _is_picture(name)):
                _refuse_if_taken(folder, name)
            _write(building / name, chunks)
            names.add(name)

        # Only now, since a file may have been saved while the export was built.
        _refuse_if_other_data(folder, _summary(folder), _summary(building))
        _refuse_if_edited(folder, earlier.difference(keep))
        _write(building / _REPLACING, ["\n".join(earlier | names).encode()])
        (building / _REPLACING).replace(folder / _REPLACING)
        # Nothing takes a folder for an export unless it has a summary, so that goes first and comes back last.
        (folder / SUMMARY_FILE).unlink(missing_ok=True)
        for name in earlier.difference(names, keep):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / _UPLOADS).rmdir()
        pictures = set(filter(_is_picture, names))
        moved = {_UPLOADS} if pictures and not os.path.lexists(folder / _UPLOADS) else pictures
        for name in (*moved, *(names - pictures - {SUMMARY_FILE}), SUMMARY_FILE):
            (building / name).replace(folder / name)
        (folder / _REPLACING).unlink()
    sync_to_disk(folder)


def _is_picture(name: str) -> bool:
    return name.endswith(".jpg")


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)
    if not _is_picture(path.name):  # waiting for each of thousands of pictures would take minutes on a hard disk
        sync_to_disk(path)


def _refuse_if_taken(folder: Path, *names: str) -> None:
    for name in names:
        if (folder / name).exists():
            raise SetupError(
                f"{folder / name} would be overwritten, and no biaslab export wrote it. "
                "Move it, or name another folder."
            )


def _refuse_if_other_data(folder: Path, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Real data is replaced only by the same study's, with at least the same people."""
    if not old or old["simulated"]:
        return
    if new["simulated"]:
        problem = "a real study, and this data is a rehearsal's"
    elif old.get("study_id", new["study_id"]) != new["study_id"] or _began(old) != _began(new):
        problem = "another study"
    elif "rows" in old and _enrolled(old) > _enrolled(new):
        problem = "more participants than the study has now, as happens after a restore or a discarded test"
    else:
        return
    raise SetupError(f"{folder} holds the export of {problem}. Nothing was changed. Name another folder.")


def _began(summary: dict[str, Any]) -> list[str]:
    return [version["installed_at"] for version in summary["study_versions"][:1]]


def _enrolled(summary: dict[str, Any]) -> int:
    return int(summary["rows"]["participants.csv"] + sum(summary["withdrawn"].values()))


def _refuse_if_edited(folder: Path, names: Collection[str]) -> None:
    """A file without a recorded hash is of an older or interrupted export, and goes by when it was last saved."""
    hashes = _summary(folder).get("sha256", {})
    ends = [path.stat().st_mtime for path in (folder / SUMMARY_FILE, folder / _REPLACING) if path.exists()]

    def is_edited(name: str) -> bool:
        if name in hashes:
            with (folder / name).open("rb") as file:
                return bool(hashlib.file_digest(file, "sha256").hexdigest() != hashes[name])
        return (folder / name).stat().st_mtime > max(ends) + _SLACK_SECONDS

    if edited := sorted(name for name in names if (folder / name).is_file() and is_edited(name)):
        raise SetupError(
            f"These files in {folder} were edited after they were exported, and would be lost: {listing(edited, 5)}. "
            "Nothing was changed. Move or delete them, or name another folder."
        )


def _summary(folder: Path) -> dict[str, Any]:
    """The folder's export.json, or nothing if no export of ours wrote it."""
    with suppress(ValueError):
        summary = json.loads(_content(folder / SUMMARY_FILE))
        if isinstance(summary, dict) and {"format", "biaslab", "simulated", "study_versions"} <= summary.keys():
            return summary
    return {}


def _earlier_files(folder: Path) -> set[str]:
    """What one of our exports wrote into this folder."""
    names = _content(folder / _REPLACING).decode().splitlines()
    if summary := _summary(folder):
        listed = summary.get("files") or _unlisted_files(folder)
        names += [SUMMARY_FILE, SIMULATED_FILE, *listed]
        # The table also names a picture that was kept from an export before this one.
        tables = _content(folder / "ratings.csv") + _content(folder / "uploads.csv") * ("uploads.csv" in listed)
        names += [name.decode() for name in re.findall(_PICTURE.encode(), tables)]
    return {name for name in names if _OWN_NAME.fullmatch(str(name))}


def _unlisted_files(folder: Path) -> list[str]:
    """All but the pictures of an export from before summaries listed them."""
    package = _content(folder / "datapackage.json")
    return [
        *("study.toml", "codebook.md", "datapackage.json"),
        *(f"{name}.csv" for name in _UNLISTED_TABLES),
        *(name for name in categories.FILES if f'"path": "{name}"'.encode() in package),
    ]


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
