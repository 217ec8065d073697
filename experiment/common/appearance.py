"""What a picture looks like, as a perceptual hash, which outlasts resizing and re-encoding."""

import numpy as np
from PIL import Image

# Of the hash's 256 bits. Unrelated pictures differ in about half.
MOST_DIFFERING_BITS = 32
_SIDE, _FREQUENCIES = 64, 16
# How far, of 255, the shades of a blank picture may differ, as they do after lossy compression.
_BLANK_RANGE = 6
_COSINES = np.cos(np.pi / _SIDE * np.outer(np.arange(_FREQUENCIES), np.arange(_SIDE) + 0.5))


def appearance_of(image: Image.Image) -> str | None:
    """Which of an RGB picture's coarsest waves of light and dark are above their median. None if it is blank."""
    small = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=2)
    if max(np.ptp(band) for band in map(np.asarray, small.split())) <= _BLANK_RANGE:
        return None
    waves = _COSINES @ np.asarray(small.convert("L")) @ _COSINES.T
    return np.packbits(waves > np.median(waves)).tobytes().hex()


def look_alike(first: str, second: str) -> bool:
    return (int(first, 16) ^ int(second, 16)).bit_count() <= MOST_DIFFERING_BITS
