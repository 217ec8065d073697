"""Putting a report's files into a folder, without losing a file that the user wrote or edited."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from iat.tables import TableError, listing

RECORD = "provenance.json"
OWN_FILE = re.compile(r"((tables|figures)/)?[\w-][\w.-]*\.(csv|svg|png|html)")
# An older record has no hashes. Its report's files were saved within this time of it.
_SLACK_SECONDS = 60


def replace_report(out: Path, files: Mapping[str, bytes], record: Mapping[str, Any]) -> None:
    """Write the files and their record, and delete an earlier report's, which would pass for part of this one.

    Raises TableError, and changes nothing, if the user's work or a report on real data would be lost.
    """
    earlier = _earlier(out)
    if record["simulated"] and earlier and not earlier["simulated"]:
        raise TableError(f"{out} holds a report on real data, and this one is simulated. Name another folder.")
    stale = [name for name in earlier.get("files", ()) if OWN_FILE.fullmatch(str(name))]
    names = {*files, *stale} | (set() if earlier else {RECORD})
    if taken := sorted(name for name in names if (out / name).exists() and not _is_as_written(out, name, earlier)):
        raise TableError(
            f"These files in {out} were edited, or are not a report's, and would be lost: {listing(taken, 5)}. "
            "Nothing was written. Move or delete them, or name another folder."
        )
    for name in stale:
        (out / name).unlink(missing_ok=True)
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
    written = {"files": list(files), "sha256": {name: _hash(content) for name, content in files.items()}}
    (out / RECORD).write_text(json.dumps({**record, **written}, indent=2) + "\n", encoding="utf-8")


def _earlier(out: Path) -> dict[str, Any]:
    try:
        record = dict(json.loads((out / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
    return record if {"simulated", "files"} <= record.keys() else {}


def _is_as_written(out: Path, name: str, earlier: Mapping[str, Any]) -> bool:
    if "sha256" in earlier:
        return bool(_hash((out / name).read_bytes()) == earlier["sha256"].get(name))
    return bool(earlier) and abs((out / name).stat().st_mtime - (out / RECORD).stat().st_mtime) < _SLACK_SECONDS


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
