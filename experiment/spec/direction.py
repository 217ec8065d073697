"""Keeping words and numbers in their order on a page whose script runs the other way."""

import re
import unicodedata

from markupsafe import Markup, escape

# After a letter or a digit, a hyphen joins: in Hebrew to a prefix, and anywhere to the other end of a range.
_SIGNED = r"(?<![\w%)\]])[-−–+][0-9]+(?:[.,][0-9]+)*%?"
_IN_TEXT = re.compile(f"({_SIGNED})")
_IN_HTML = re.compile(f"<[^>]*>|({_SIGNED})")
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}


def _isolated(match: re.Match[str]) -> str:
    return f"\N{LEFT-TO-RIGHT ISOLATE}{match[1]}\N{POP DIRECTIONAL ISOLATE}" if match[1] else match[0]


def signs_in_front(text: str, direction: str) -> str:
    """Keep each sign on the left of its number. From right to left, a browser would show -30 as 30-."""
    if direction == "ltr":
        return text
    return Markup(_IN_HTML.sub(_isolated, text)) if isinstance(text, Markup) else _IN_TEXT.sub(_isolated, text)


def in_direction(text: str, page: str) -> Markup:
    """Return inline HTML that runs as the page does if any of its letters do, and else as its own script does."""
    html = escape(text)
    if page == "ltr" and html.isascii():
        return html
    found = {_DIRECTIONS.get(unicodedata.bidirectional(character)) for character in html.striptags()}
    own = page if page in found else "rtl" if "rtl" in found else "ltr"
    html = Markup(signs_in_front(html, own))
    return html if own == page else Markup('<span dir="{}">{}</span>').format(own, html)
