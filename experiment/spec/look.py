"""A study's accent colour, and the colours that follow from it."""

import re
from typing import Annotated

from pydantic import AfterValidator

# What WCAG asks of text. The accent is the colour of links, and of words on its own tint.
_LEAST_CONTRAST = 4.5
_TINT = 0.93


def shades(accent: str) -> dict[str, str]:
    """Return the stylesheet's colours for an accent, by their names there."""
    return {"accent": accent, "deep": _mixed(accent, 0, 0.25), "tint": _mixed(accent, 255, _TINT)}


def _levels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def _mixed(colour: str, grey: int, share: float) -> str:
    return "#" + bytes(round(level + (grey - level) * share) for level in _levels(colour)).hex()


def _luminance(colour: str) -> float:
    parts = (level / 255 for level in _levels(colour))
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _is_legible(accent: str) -> bool:
    behind = min(_luminance(shades(accent)["tint"]), _luminance("#f4f6f8"))  # the second is the page's ground
    return (behind + 0.05) / (_luminance(accent) + 0.05) >= _LEAST_CONTRAST


def _checked(accent: str) -> str:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", accent):
        raise ValueError('it must be # and six digits or letters from a to f, as in "#7a1f3d"')
    if not _is_legible(accent):
        darker = next(each for step in range(101) if _is_legible(each := _mixed(accent, 0, step / 100)))
        raise ValueError(f"it is too light for links and buttons to be read; {darker} is the same colour, dark enough")
    return accent.lower()


Accent = Annotated[str, AfterValidator(_checked)]
