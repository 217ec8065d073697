"""The face detectors. They say where a face is, and nothing about whose it is."""

import hashlib
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from PIL import Image

from analysis.extra import require
from analysis.hub import HubError, fetch

SMALLEST_FACE = 24
MARGIN = 0.1
YUNET_REPOSITORY = "opencv/face_detection_yunet"
YUNET_FILE = "face_detection_yunet_2023mar.onnx"
YUNET_CONFIDENCE = 0.7
# YuNet misses a face of more than about 600 pixels, so it also looks at a copy of this size.
CLOSE_UP_SIDE = 320
_LEAST_SIDE = 96


class DetectorError(Exception):
    """A detector cannot be loaded; the message says why."""


class Square(NamedTuple):
    left: int
    top: int
    side: int


class Detector(Protocol):
    """`name` goes into the output. OpenCV's objects keep state while they search, so each thread has its own."""

    name: str

    def hits(self, image: Image.Image) -> Iterable[Square]:
        """A square for each face, and for some faces several, of which the first is best."""


class Haar:
    name = "haar"

    def __init__(self) -> None:
        self._own = threading.local()

    def hits(self, image: Image.Image) -> Iterable[Square]:
        if not hasattr(self._own, "classifier"):
            cascade = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
            self._own.classifier = cv2.CascadeClassifier(str(cascade))
        boxes = self._own.classifier.detectMultiScale(
            np.asarray(image.convert("L")), scaleFactor=1.1, minNeighbors=3, minSize=(SMALLEST_FACE, SMALLEST_FACE)
        )
        squares = (Square(int(left), int(top), int(side)) for left, top, side, _ in boxes)
        return sorted(squares, key=lambda square: (square.side, square), reverse=True)


class YuNet:
    def __init__(self, model: Path | None = None) -> None:
        model = model or _download_yunet()
        self._model = np.frombuffer(model.read_bytes(), np.uint8)
        self._own = threading.local()
        self.name = f"yunet-{hashlib.sha256(self._model.data).hexdigest()[:8]}"
        try:
            self._detect(Image.new("RGB", (64, 64)), 64)
        except cv2.error:
            raise DetectorError(f"{model} is not a YuNet model that OpenCV can run. Give {YUNET_FILE}.") from None

    def hits(self, image: Image.Image) -> Iterable[Square]:
        whole = max(image.size)
        sides = (CLOSE_UP_SIDE, whole) if whole > CLOSE_UP_SIDE else (whole,)
        found = [hit for side in sides for hit in self._detect(image, side)]
        return [square for _, square in sorted(found, reverse=True) if square.side >= SMALLEST_FACE]

    def _detect(self, image: Image.Image, longest_side: int) -> list[tuple[float, Square]]:
        """The confidence and place of each face in a reduced copy, in the pixels of the image itself."""
        if not hasattr(self._own, "network"):
            # From bytes, because OpenCV on Windows cannot open every path.
            no_settings = np.empty(0, np.uint8)
            self._own.network = cv2.FaceDetectorYN.create("onnx", self._model, no_settings, (64, 64), YUNET_CONFIDENCE)
        scale = max(image.size) / longest_side
        copy = image.convert("RGB").resize((max(round(image.width / scale), 1), max(round(image.height / scale), 1)))
        # On a picture of 32 pixels or fewer across, OpenCV reports faces that are not there, at no real place.
        copy = copy.crop((0, 0, max(copy.width, _LEAST_SIDE), max(copy.height, _LEAST_SIDE)))
        self._own.network.setInputSize(copy.size)
        _, faces = self._own.network.detect(cv2.cvtColor(np.asarray(copy), cv2.COLOR_RGB2BGR))
        hits = []
        for face in () if faces is None else faces:
            left, top, width, height = (float(each) * scale for each in face[:4])
            side = max(width, height)
            square = Square(round(left + (width - side) / 2), round(top + (height - side) / 2), round(side))
            hits.append((float(face[-1]), square))
        return hits


def _download_yunet() -> Path:
    require("huggingface_hub", extra="images")
    try:
        return fetch(YUNET_REPOSITORY, [YUNET_FILE]) / YUNET_FILE
    except HubError as error:
        raise DetectorError(f"{error}. Fetch its {YUNET_FILE} yourself, and give that with --model.") from None


def find(image: Image.Image, detector: Detector) -> list[Square]:
    """Detect the faces, and return a square around each, from left to right."""
    kept: list[Square] = []
    for hit in detector.hits(image):
        if not any(_same_face(face, hit) for face in kept):
            kept.append(hit)
    return sorted(widen(face, *image.size) for face in kept)


def unknown(found: Sequence[Square], known: Iterable[Square]) -> list[Square]:
    """The found faces that are not known already. A known face accounts for one of them, the nearest."""
    new = list(found)
    for face in known:
        if alike := [other for other in new if _same_face(face, other)]:
            new.remove(max(alike, key=lambda other: _overlap(face, other) / (face.side**2 + other.side**2)))
    return new


def _same_face(first: Square, second: Square) -> bool:
    """Whether two squares show one face, which a detector can report at two sizes."""
    small, large = sorted((first.side, second.side))
    return _overlap(first, second) > small**2 / 2 and large < 2 * small


def _overlap(first: Square, second: Square) -> int:
    across = min(first.left + first.side, second.left + second.side) - max(first.left, second.left)
    down = min(first.top + first.side, second.top + second.side) - max(first.top, second.top)
    return max(across, 0) * max(down, 0)


def widen(face: Square, width: int, height: int) -> Square:
    """Add the margin, moving the square where it would leave the image."""
    side = min(round(face.side * (1 + 2 * MARGIN)), width, height)
    shift = (side - face.side) // 2
    return Square(min(max(face.left - shift, 0), width - side), min(max(face.top - shift, 0), height - side), side)
