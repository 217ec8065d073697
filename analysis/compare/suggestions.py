"""Suggesting which census titles mean a category. It goes by words alone, so the user has to review the result."""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import pandas as pd

CLOSE_SPELLING = 0.9
OTHERS_SHOWN = 8

Words = tuple[str, ...]

_GROUP = re.compile(r"^total\b|\boccupations$", re.IGNORECASE)
_ASIDE = re.compile(r"\bexcept\b.*|,? all other$")
# In 'Supervisors of police and detectives', only the supervisors are counted.
_OBJECT = re.compile(r" of .*")


class Title(NamedTuple):
    """A census title, its words, and those of each occupation that it lists."""

    text: str
    words: Words
    parts: Sequence[Words]


def suggest(categories: Iterable[str], titles: Iterable[str]) -> pd.DataFrame:
    """A crosswalk with a row for each suggestion, and one without a title for each category that has none."""
    known = [_parse(title) for title in titles if not _GROUP.search(title)]
    rows = []
    for category in categories:
        words = _words(category)
        match, chosen = _best(words, known) if words else ("", [])
        related = (title.text for title in known if words and set(words) <= set(title.words))
        others = " | ".join([title for title in related if title not in chosen][:OTHERS_SHOWN])
        rows += [(category, title, match, "" if place else others) for place, title in enumerate(chosen or [""])]
    return pd.DataFrame(rows, columns=["category", "census", "match", "other_titles"])


def _best(words: Words, titles: Sequence[Title]) -> tuple[str, list[str]]:
    """The closest kind of match that any title has, and all the titles that have it."""
    joined = "".join(words)
    parts = {"".join(part) for title in titles for part in title.parts}
    close = set(get_close_matches(joined, parts, cutoff=CLOSE_SPELLING))
    tests: dict[str, Callable[[Title], bool]] = {
        "same": lambda title: "".join(title.words) == joined,
        "part": lambda title: any(part[-len(words) :] == words or "".join(part) == joined for part in title.parts),
        "spelling": lambda title: any("".join(part) in close for part in title.parts),
    }
    for match, test in tests.items():
        if chosen := [title.text for title in titles if test(title)]:
            return match, chosen
    return "", []


def _parse(title: str) -> Title:
    plain = _ASIDE.sub("", title.lower())
    # In 'Nurse and ward assistants', only the plural names an occupation.
    parts = [part.strip() for part in re.split(r",|\band\b|/", _OBJECT.sub("", plain))]
    named = [part for part in parts if part.endswith(("s", "men"))] or parts
    return Title(
        title, _words(plain) + (("other",) if title.lower().endswith("all other") else ()), list(map(_words, named))
    )


def _words(text: str) -> Words:
    return tuple(map(_singular, re.findall(r"[^\W_]+", text.casefold())))


def _singular(word: str) -> str:
    for plural, singular in (
        ("ies$", "y"),
        ("(ss|ch|sh|x)es$", r"\1"),
        ("men$", "man"),
        ("wives$", "wife"),
        ("(?<!s)s$", ""),
    ):
        if (changed := re.sub(plural, singular, word)) != word:
            return changed
    return word
