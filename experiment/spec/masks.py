"""Codes that stand for a study's ids in the source of its pages, where an id could give a check or a condition away."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache

_NAME = re.compile(r"Sound_check|[a-z][a-z0-9_]*")
_CODE = re.compile(r"x[0-9a-f]{12}")
_OWN_NAMES = ("keyboard", "Sound_check", "consent", "retry")


@lru_cache(maxsize=4096)
def mask(name: str) -> str:
    """Return the name of a page or a field with a code for each id in it."""
    return _NAME.sub(lambda found: f"x{hashlib.sha256(found[0].encode()).hexdigest()[:12]}", name)


class Unmasker:
    """Called with a text, it returns that with the id in the place of each code that it knows."""

    def __init__(self, ids: Iterable[str] = ()) -> None:
        self._ids = {mask(name): name for name in (*_OWN_NAMES, *ids) if _NAME.fullmatch(name)}

    def __call__(self, text: str) -> str:
        return _CODE.sub(lambda found: self._ids.get(found[0], found[0]), text)
