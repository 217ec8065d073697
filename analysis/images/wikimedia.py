"""Wikimedia throttles robots that fetch its originals, and asks them to take thumbnails of a standard width."""

import re

import httpx

HOST = "upload.wikimedia.org"
# Widest first, since a thumbnail that would be wider than its original may be refused.
WIDTHS = (1280, 960, 500, 330, 250, 120)

_ORIGINAL = re.compile(r"(?P<wiki>/[\w-]+/[\w-]+)/(?P<folders>[0-9a-f]/[0-9a-f]{2})/(?P<name>[^/]+)\.(?P<kind>\w+)")
# What browsers cannot show is converted, and its thumbnail's name says to what.
_NAMES = {
    "svg": "{width}px-{file}.png",
    "webp": "{width}px-{file}.png",
    "tif": "lossy-page1-{width}px-{file}.jpg",
    "tiff": "lossy-page1-{width}px-{file}.jpg",
}


def thumbnails(url: httpx.URL) -> list[httpx.URL]:
    """The thumbnails to try in place of an original of Wikimedia's. Any other URL has none."""
    original = _ORIGINAL.fullmatch(url.raw_path.decode().partition("?")[0])
    if url.host != HOST or not original:
        return []
    file = f"{original['name']}.{original['kind']}"
    folder = f"{original['wiki']}/thumb/{original['folders']}/{file}"
    name = _NAMES.get(original["kind"].lower(), "{width}px-{file}")
    return [url.copy_with(raw_path=f"{folder}/{name.format(width=width, file=file)}".encode()) for width in WIDTHS]
