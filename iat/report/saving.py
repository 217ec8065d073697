"""Saving the scorer's page without losing a file that the user wrote or edited."""

import hashlib
from pathlib import Path


def save(path: Path, html: str) -> None:
    """Write the page with its own hash as its last line.

    Raises FileExistsError, and changes nothing, unless a file that is there is such a page and still has its hash.
    """
    if path.exists():
        earlier = path.read_bytes()
        if earlier and earlier != _with_hash(earlier.rpartition(b"\n<!-- sha256 ")[0]):
            raise FileExistsError(path)
    path.write_bytes(_with_hash(html.encode()))


def _with_hash(page: bytes) -> bytes:
    return page + f"\n<!-- sha256 {hashlib.sha256(page).hexdigest()} -->\n".encode()
