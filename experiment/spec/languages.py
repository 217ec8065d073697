"""Languages: their tags, names and directions."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Annotated

from babel import Locale, UnknownLocaleError
from pydantic import StringConstraints

Language = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]+)*$")]


@lru_cache(maxsize=256)
def locale_of(language: str) -> Locale | None:
    """Return what Babel knows of a language, leaving out a region that it does not know."""
    for tag in (language, language.partition("-")[0]):
        try:
            return Locale.parse(tag, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None


def direction_of(language: str) -> str:
    locale = locale_of(language)
    return locale.text_direction if locale else "ltr"


def name_of(language: str, reader: str | None = None) -> str:
    """Return a language's name in the `reader`'s language, by default in its own."""
    locale = locale_of(language)
    name = (locale and locale.get_display_name(reader)) or language
    return name[:1].upper() + name[1:]


def best_match(wanted: Iterable[str], offered: Collection[str]) -> str | None:
    """Return the offered language that fits the first wish that any fits: the same tag, or else the same language."""
    for wish in (each.strip().replace("_", "-").lower() for each in wanted):
        related = [tag for tag in offered if tag.lower().partition("-")[0] == wish.partition("-")[0]]
        if related:
            return min(related, key=lambda tag: (tag.lower() != wish, _script(tag) != _script(wish)))
    return None


def _script(language: str) -> str | None:
    locale = locale_of(language)
    return locale.script if locale else None
