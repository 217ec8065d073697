"""Putting a study's pictures, captions and recordings into the file store, each under a hash of its contents."""

import hashlib
from collections.abc import Mapping, Set
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import current_app

from experiment.common.drawings import suffix_of
from experiment.common.images import prepare_image
from experiment.common.recordings import copy_recording, format_of
from experiment.design.loading import StudyFile, picture_bytes
from experiment.storage.store import STUDY_FOLDER, file_store


def keys_of(file: StudyFile) -> dict[str, str]:
    """Return the key of each file by its name, in the order in which the study's hash takes them."""
    keys = {name: _key(data, suffix_of(data)) for name, data in file.pictures.items()}
    keys |= {name: _key(data, ".vtt") for name, data in file.captions.items()}
    for name in (name for name in file.paths if name not in keys):
        # Of the original, since another version of FFmpeg may copy it differently.
        with file.paths[name].open("rb") as original:
            digest = hashlib.file_digest(original, "sha256").hexdigest()
        keys[name] = f"{STUDY_FOLDER}/{digest}{format_of(file.paths[name].name).suffix}"
    return keys


def with_stored_pictures(file: StudyFile, keys: Mapping[str, str], stored: Set[str]) -> dict[str, str]:
    """Return the keys, with the JPEG of each drawing that is stored as one, so that all participants see the same."""
    drawings = (name for name, key in keys.items() if key.endswith(".png") and key not in stored)
    jpegs = {name: _key(prepare_image(picture_bytes(file.paths[name])).jpeg, ".jpg") for name in drawings}
    return {**keys, **{name: key for name, key in jpegs.items() if key in stored}}


def store_files(file: StudyFile, names: Mapping[str, str]) -> None:
    """Store the files with those names, by their keys."""
    for key, name in names.items():
        if data := file.pictures.get(name) or file.captions.get(name):
            file_store().put(key, data)
            continue
        # The system's own scratch folder may be in memory.
        with TemporaryDirectory(dir=current_app.config["SETTINGS"].data, prefix=".unfinished-") as scratch:
            copy = Path(scratch) / "recording"
            copy_recording(file.paths[name], format_of(file.paths[name].name), copy)
            with copy.open("rb") as stream:
                file_store().put(key, stream)


def _key(data: bytes, suffix: str) -> str:
    return f"{STUDY_FOLDER}/{hashlib.sha256(data).hexdigest()}{suffix}"
