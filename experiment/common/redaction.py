"""Removing ids and e-mail addresses from an experimenter's note before others read it."""

import re
from collections.abc import Callable
from itertools import combinations_with_replacement

REMOVED = "[removed]"
# An e-mail address, a UUID, or a long hexadecimal number, which is what Prolific's and Connect's ids are.
_TELLING = re.compile(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}", re.I)
_WORD, _PART = re.compile(r"[A-Za-z0-9_.@-]+"), re.compile(r"[A-Za-z0-9]+")
# A shorter one may just as well be a word or a count.
_ID_LENGTHS = range(4, 101)


def without_ids(text: str, is_id: Callable[[str], bool] = lambda _: False) -> str:
    """Replace what looks like an id or an address, and each word that holds an id. `is_id` gets lower case."""

    def checked(word: re.Match[str]) -> str:
        parts = list(_PART.finditer(word[0]))
        spans = (word[0][first.start() : last.end()] for first, last in combinations_with_replacement(parts, 2))
        if any(len(span) in _ID_LENGTHS and is_id(span.lower()) for span in spans):
            return REMOVED + word[0][parts[-1].end() :]
        return word[0]

    return _WORD.sub(checked, _TELLING.sub(REMOVED, text))
