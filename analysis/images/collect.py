"""Crops the faces out of the listed images, and writes the manifest and the log."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
from rich.progress import Progress

from analysis.images.detectors import Detector
from analysis.images.faces import BadImage, Crop, Cut, cut
from analysis.images.files import write_csv
from analysis.images.sources import Listed
from iat.tables import name_key, read_table


class Face(NamedTuple):
    """A row of the manifest."""

    face: str
    category: str
    path: str
    rank: int
    detector: str


@dataclass(frozen=True)
class Searched:
    """The result of searching one image for faces: the faces, or why it was skipped."""

    listed: Listed
    faces: Sequence[Face] = ()
    skipped: str = ""


def search(
    images: Sequence[Listed], files: Mapping[str, Path | Exception], out: Path, detector: Detector, progress: Progress
) -> list[Searched]:
    """Find each image's faces, counting copies once, at their best rank. `files` has its file, or why it has none."""
    cuts = _cut_all([file for file in files.values() if isinstance(file, Path)], out, detector, progress)
    first: dict[tuple[str, str], Listed] = {}
    searched = {}
    for image in sorted(images, key=lambda image: image.rank):
        file = files[image.source]
        outcome = cuts[file] if isinstance(file, Path) else file
        if isinstance(outcome, Exception):
            searched[image] = Searched(image, skipped=str(outcome))
        elif original := first.get((image.category, outcome.digest)):
            searched[image] = Searched(image, skipped=f"a copy of {original.source}")
        else:
            first[image.category, outcome.digest] = image
            searched[image] = Searched(image, [_face(image, crop) for crop in outcome.crops])
    return [searched[image] for image in images]


def _face(image: Listed, crop: Crop) -> Face:
    # The id is the same on every run, so labels stay with their face, and it does not tell a coder the category.
    letters = name_key(image.category).replace("-", "")  # ids that were given out must stay the same
    digest = hashlib.sha256(f"{letters}/{crop.path}".encode(errors="backslashreplace")).hexdigest()
    # The letter keeps a spreadsheet from reading an id such as 1e5 as a number.
    return Face(f"f{digest[:16]}", image.category, crop.path, image.rank, crop.detector)


def _crops_in(manifest: Path) -> dict[str, set[Crop]]:
    """The crops of an earlier run, by their image's hash. Coders may have labelled them."""
    crops: dict[str, set[Crop]] = {}
    paths = read_table(manifest, expect=["path"]).text("path") if manifest.exists() else []
    for crop in filter(None, map(Crop.at, paths)):
        crops.setdefault(crop.digest, set()).add(crop)
    return crops


def _cut_all(files: Sequence[Path], out: Path, detector: Detector, progress: Progress) -> dict[Path, Cut | BadImage]:
    earlier = _crops_in(out / "manifest.csv")

    def attempt(file: Path) -> Cut | BadImage:
        try:
            return cut(file, out, detector, earlier)
        except BadImage as error:
            # A new error, because the traceback of this one holds on to the pixels.
            return BadImage(str(error))

    # Pillow and OpenCV release the interpreter's lock, so a thread for each core keeps them all busy.
    cv2.setNumThreads(1)
    files = list(dict.fromkeys(files))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool = ThreadPoolExecutor(cores)
    try:
        outcomes = progress.track(pool.map(attempt, files), len(files), description="Finding faces")
        return dict(zip(files, outcomes, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


def write_log(searched: Sequence[Searched], detector: Detector, path: Path) -> None:
    rows = (
        (category, source, None if each.skipped else len(each.faces), each.skipped, rank, detector.name)
        for each in searched
        for category, source, rank in [each.listed]
    )
    write_csv(path, ("category", "source", "faces", "skipped", "rank", "detector"), rows)


def write_manifest(searched: Sequence[Searched], path: Path) -> None:
    write_csv(path, Face._fields, (face for each in searched for face in each.faces))
