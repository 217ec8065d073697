"""Preparing a study's own pictures: a drawing or a screenshot as PNG, and a photograph as JPEG."""

import io
from contextlib import suppress

from PIL import Image, ImageOps

from experiment.common.images import FORMATS, prepare_image

# Twice that of a photograph, so that the screenshot of a large display keeps every pixel.
MAX_DRAWING_SIDE = 3200
_LOSSLESS = ("PNG", "GIF", "BMP", "TIFF", "ICO")
# An opaque picture whose PNG is larger than this, and this many times its JPEG, is a photograph.
_PHOTOGRAPH_BYTES = 2**19
_PHOTOGRAPH_RATIO = 4


def prepare_picture(original: bytes) -> bytes:
    """Return a picture upright and without metadata. Raises BadAnswer."""
    flat = prepare_image(original)
    image: Image.Image = Image.open(io.BytesIO(original), formats=FORMATS)
    lossless = flat.original_format in _LOSSLESS or (flat.original_format == "WEBP" and b"VP8L" in original[:4096])
    if not (lossless or image.has_transparency_data) or image.mode.startswith(("I", "F")):
        return flat.jpeg
    with suppress(Exception):  # damaged metadata leaves it as it is stored, as in `prepare_image`
        ImageOps.exif_transpose(image, in_place=True)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((MAX_DRAWING_SIDE, MAX_DRAWING_SIDE), Image.Resampling.LANCZOS)
    is_opaque = image.mode == "RGB" or image.getchannel("A").getextrema() == (255, 255)
    image = image.convert("RGB") if is_opaque else image
    image.info = {}
    png = io.BytesIO()
    image.save(png, "PNG")
    is_photograph = is_opaque and png.tell() > max(_PHOTOGRAPH_BYTES, _PHOTOGRAPH_RATIO * len(flat.jpeg))
    return flat.jpeg if is_photograph else png.getvalue()


def suffix_of(prepared: bytes) -> str:
    return ".png" if prepared.startswith(b"\x89PNG") else ".jpg"
