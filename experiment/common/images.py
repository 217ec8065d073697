"""Turning whatever picture someone hands in into an upright JPEG of bounded size, without metadata."""

import hashlib
import io
import math
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from experiment.common.appearance import appearance_of
from experiment.common.locks import machine_lock
from experiment.common.refusals import BadAnswer

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_MEGAPIXELS = 50
MAX_SIDE = 1600
# Listed, because Pillow would otherwise also open EPS and other formats that are no web or phone pictures.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "ICO")
_JPEG_XL_SIGNATURES = (b"\xff\x0a", b"\x00\x00\x00\x0cJXL ")
_ORDINARY_MEGAPIXELS = 5
_ORDINARY_BYTES = 5 * 2**20
_STRIP_ROWS = 64
_WAIT_SECONDS = 60
# What makes a picture upright, by its EXIF orientation.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

register_heif_opener()
# Pillow warns above this, and refuses above twice this before it decodes: even a picture inside an icon.
Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6 // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

File = bytes | IO[bytes]


@dataclass(frozen=True)
class PreparedImage:
    jpeg: bytes
    original_hash: str
    original_bytes: int
    original_format: str
    shorter_side: int
    appearance: str | None


class _NeedsMoreRoom(Exception):
    """The picture is within the limit, but too large to decode beside others."""


def prepare_image(original: File, drawn: File = b"") -> PreparedImage:
    """Convert an upload to a JPEG. `drawn` is the browser's rendering of an SVG or JPEG XL original.

    A large picture takes hundreds of megabytes while it is decoded. So those wait in a queue of their own, where
    they hold up no ordinary ones, and a file is not read into memory while it waits.
    """
    ordinary, large = _decoders(os.getpid())
    if not _ORDINARY_BYTES < _length(original) <= MAX_BYTES:
        with suppress(_NeedsMoreRoom):  # Its traceback holds the file's bytes, so the wait comes after this block.
            return ordinary.submit(_prepare, original, drawn, alone=False).result()
    return large.submit(_prepare_alone, original, drawn).result()


@cache
def _decoders(process_id: int) -> tuple[ThreadPoolExecutor, ThreadPoolExecutor]:
    """This process's two decoding threads. There are no more, since the allocator keeps freed memory for each."""
    return ThreadPoolExecutor(1), ThreadPoolExecutor(1)


def _prepare_alone(original: File, drawn: File) -> PreparedImage:
    with machine_lock(Path(__file__), _WAIT_SECONDS):  # any file would do that all workers know
        return _prepare(original, drawn, alone=True)


def _prepare(original: File, drawn: File, *, alone: bool) -> PreparedImage:
    data, rendering = _read(original), _read(drawn)
    if not data:
        raise BadAnswer("error_image_empty")
    if len(data) > MAX_BYTES:
        raise BadAnswer("error_image_bytes", limit=MAX_MEGABYTES)
    drawn_format = _browser_format(data) if rendering else None
    flat, found = _decode(rendering if drawn_format else data, alone=alone)
    jpeg, digest = io.BytesIO(), hashlib.sha256(data).hexdigest()
    flat.save(jpeg, "JPEG", quality=88)
    return PreparedImage(jpeg.getvalue(), digest, len(data), drawn_format or found, min(flat.size), appearance_of(flat))


def _length(file: File) -> int:
    return len(file) if isinstance(file, bytes) else file.seek(0, os.SEEK_END)


def _read(file: File) -> bytes:
    if isinstance(file, bytes):
        return file
    size = _length(file)
    file.seek(0)
    return file.read(min(size, MAX_BYTES + 1))  # one byte past the limit is enough to refuse a file


def _browser_format(data: bytes) -> str | None:
    if data.startswith(_JPEG_XL_SIGNATURES):
        return "JXL"
    return "SVG" if b"<svg" in data else None


def _decode(data: bytes, *, alone: bool) -> tuple[Image.Image, str]:
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        found, size, metadata = str(image.format), image.size, image.info
        is_large = math.prod(size) > _ORDINARY_MEGAPIXELS * 10**6
        if is_large and not alone:
            raise _NeedsMoreRoom
        if is_large and found == "WEBP":
            del image  # which holds a copy of the file
            image = _shrunken_webp(data, MAX_SIDE / max(size))
            image.info = metadata
        flat = _flatten(image)
    except Image.DecompressionBombError:
        raise BadAnswer("error_image_pixels", limit=MAX_MEGAPIXELS) from None
    except UnidentifiedImageError:
        raise BadAnswer("error_image_unknown") from None
    except (MemoryError, _NeedsMoreRoom):
        raise
    except Exception as error:  # Decoders raise OSError, ValueError, SyntaxError, EOFError and more on damaged files.
        raise BadAnswer("error_image_broken") from error
    return flat, found


def _flatten(image: Image.Image) -> Image.Image:
    """The picture as a browser would show it on a white page, without its metadata."""
    image.draft(None, _divided(image.size, max(image.size) / MAX_SIDE))
    image.load()
    turn = _TURNS.get(_orientation(image))
    flat = _reduced_on_white(image, max(1, max(image.size) // MAX_SIDE))
    if max(flat.size) > MAX_SIDE:
        width, height = (max(1, round(side * MAX_SIDE / max(flat.size))) for side in flat.size)
        # Pillow's filter for shrinking, which takes little over half the time of its default.
        flat = flat.resize((width, height), Image.Resampling.HAMMING)
    flat.info = {}  # from which Pillow would save a comment
    return flat if turn is None else flat.transpose(turn)


def _shrunken_webp(data: bytes, scale: float) -> Image.Image:
    """Its first frame, shrunk while it is decoded. Pillow would hold four copies of it at its full size."""
    import pyvips  # here, since most servers never meet such a file, and it takes 12 MB

    pyvips.cache_set_max(0)  # or it would keep people's pictures in memory
    image = pyvips.Image.webpload_buffer(data, scale=scale)
    return Image.frombytes("RGBA" if image.hasalpha() else "RGB", (image.width, image.height), image.write_to_memory())


def _reduced_on_white(image: Image.Image, factor: int) -> Image.Image:
    if factor == 1 and image.mode == "RGB" and not image.has_transparency_data:
        return image
    flat = Image.new("RGB", _divided(image.size, factor))
    # Strip by strip, since each step on the whole of a large picture would need room for a copy of it.
    for top in range(0, image.height, factor * _STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(image.height, top + factor * _STRIP_ROWS)))
        flat.paste(_on_white(strip).reduce(factor), (0, top // factor))
    image.close()  # frees its pixels before further copies are made
    return flat


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation, or 1 (as stored) if the metadata is damaged, which is what a browser does."""
    try:
        found = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # SyntaxError, struct.error, ValueError and more
        return 1
    return found if isinstance(found, int) else 1


def _divided(size: tuple[int, int], factor: float) -> tuple[int, int]:
    return math.ceil(size[0] / factor), math.ceil(size[1] / factor)


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Plain conversion clips 16-bit greys to white.
        image = image.convert("I").point(lambda level: level / 257).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
