"""What a study must not give away, and how to find it where a text quotes it.

Codes and return addresses unlock pay or credit. The contact is the researcher's name and address.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote

REMOVED = "[removed]"
# What a shared study has in place of its own codes and addresses.
STAND_IN_CODE = "REMOVED-"
STAND_IN_ADDRESS = "https://removed.invalid/{id}"

_EMAIL = r"(?a:[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
_REACHABLE = re.compile(rf"{_EMAIL}|(?:https?://|www\.)[^\s<>(),;]+[\w/]|\+?\(?\d[\d ()./-]{{5,}}\d")
_TITLES = r"(?:Dr|Dra|Prof|Professor|Mr|Mrs|Ms|Mx|Herr|Frau|Mme|Sr|Sra)\b\.?"
_BETWEEN_PARTS = re.compile(
    r"[,;:()<>\[\]|/\n，、（）]|\s[-–—&]\s|\s(?:at|or|and)\s|(?i:^(?:please\s)?(?:e-?mail|contact|call|write to)\s)"
)
_NO_NAME = re.compile(
    r"(?i)the|lab|laboratory|team|group|study|research|researchers?|department|university|institute|"
    r"e-?mail|mail|mailto|phone|tel\.?|telephone|contact|please|write|call"
)
_SHORTEST_TOKEN = 6
_ID = re.compile(r"[a-z][a-z0-9]{0,15}([_.][a-z0-9]+)*")
_MARK = re.compile(r"\[removed[\w ]*\]")


class Place(IntEnum):
    """Where a string stands in a study. An ordinary word is removed as a secret only where that changes no result."""

    DATA = 1  # an option, an item, a label or a table's cell
    TEXT = 2  # a step's title or text, or a prompt
    FRAME = 3  # the study's title, its ethics line, the consent, the debrief and the pages' wording


@dataclass(frozen=True)
class Secret:
    """`pattern` is looked for from `place` upwards. `label` keeps two options apart that differ only in a secret.

    Every quotation contains `clue`, in some letter case. Looking for that first is many times as quick.
    """

    pattern: str
    label: str
    place: Place = Place.DATA
    clue: str = ""


@dataclass(frozen=True)
class Secrets:
    found: tuple[Secret, ...]

    @classmethod
    def of(cls, studies: Iterable[Mapping[str, Any]], *, contact: bool) -> "Secrets":
        """Take versions of a study, as written or as stored, in either format."""
        found = [each for study in studies for each in (*_payment(study), *(_contact(study) if contact else ()))]
        longest_first = sorted(dict.fromkeys(found), key=lambda each: -len(each.pattern))
        return cls(tuple(longest_first))

    @cached_property
    def _patterns(self) -> dict[Place, re.Pattern[str]]:
        return {
            place: re.compile(
                "|".join(f"(?P<s{at}>{each.pattern})" for at, each in enumerate(self.found) if each.place <= place)
                or "(?!)"
            )
            for place in Place
        }

    @cached_property
    def _clues(self) -> set[str]:
        return {each.clue.casefold() for each in self.found}

    def remove(self, text: str, place: Place = Place.DATA) -> str:
        """Return the text with a mark in place of each secret. An id stays, since other keys refer to it."""
        if not any(map(text.casefold().__contains__, self._clues)) or (place is Place.DATA and _ID.fullmatch(text)):
            return text
        return self._patterns[place].sub(self._labelled if place is Place.DATA else REMOVED, text)

    def _labelled(self, match: re.Match[str]) -> str:
        return f"[removed {self.found[int(str(match.lastgroup)[1:])].label}]"


def same_but_for_secrets(one: str, other: str) -> bool:
    """Whether one text is the other with more of its secrets removed."""
    fewer, more = sorted((one, other), key=lambda text: len(_MARK.findall(text)))
    if len(_MARK.findall(fewer)) == len(_MARK.findall(more)):
        return one == other
    first, *middle, last = map(re.escape, _MARK.split(more))
    return bool(re.fullmatch(first + "".join(f"(?>.+?{each})" for each in middle) + f".+{last}", fewer, re.DOTALL))


def _payment(study: Mapping[str, Any]) -> Iterator[Secret]:
    recruitment = study["recruitment"]
    codes, addresses = dict(recruitment["codes"]), dict(recruitment.get("return_urls", {}))
    for number, wave in enumerate(study.get("waves", ()), 2):
        codes[f"wave {number}"], addresses[f"wave {number}"] = wave["code"], wave.get("return_url")
    for ending, code in codes.items():
        if code and not code.startswith(STAND_IN_CODE):
            yield from _code(code.strip(), f"code {_named(ending)}")
    for ending, address in addresses.items():
        if address and address != STAND_IN_ADDRESS:
            yield Secret(re.escape(address.strip()), f"address {_named(ending)}", clue=address.strip())
            for token in _tokens(address.strip()):
                yield from _code(token, f"token {_named(ending)}")


def _named(ending: str) -> str:
    """Format 1 has its own name for the second wave."""
    return "wave 2" if ending == "follow_up" else ending


def _tokens(address: str) -> Iterator[str]:
    """Yield the parts of a return address that unlock something, such as SONA's `credit_token`."""
    path, _, query = address.partition("#")[0].partition("?")
    for name, value in parse_qsl(query):
        if "{" not in value and (re.search(r"(?i)token|key|secret|code|^cc$", name) or _is_random(value)):
            yield value
    yield from filter(_is_random, path.split("/")[3:])


def _is_random(text: str) -> bool:
    return len(text) >= _SHORTEST_TOKEN and bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w-]+", text))


def _code(code: str, label: str) -> Iterator[Secret]:
    """Yield the secrets of a code.

    One that could be an ordinary word is left in options and items, which it would falsify.
    """
    for written in dict.fromkeys((code, quote(code, safe=""))):
        if _is_random(code):
            yield Secret(f"(?i:{re.escape(written)})", label, clue=written)
        else:
            is_word = len(code) < _SHORTEST_TOKEN or (code.isalpha() and not code.isupper())
            yield Secret(_whole(re.escape(written)), label, Place.TEXT if is_word else Place.DATA, written)


def _contact(study: Mapping[str, Any]) -> Iterator[Secret]:
    contact = study["contact"].strip()
    if contact == REMOVED:
        return
    yield _phrase(contact, "contact")
    for number, reachable in enumerate(_REACHABLE.findall(contact), 1):
        digits = re.findall(r"\d", reachable) if not re.search(r"[^\W\d]", reachable) else ()
        pattern = r"\+?\(?" + r"[ ()./-]{0,3}".join(digits) if digits else f"(?i:{re.escape(reachable)})"
        yield Secret(pattern, f"contact {number}")
    parts = [re.sub(rf"^(?:{_TITLES}\s*)+", "", part.strip(" .")) for part in _parts(contact)]
    named = [part for part in parts if not all(map(_NO_NAME.fullmatch, part.split()))]
    for number, part in enumerate(named, 1):
        if " " in part or number == 1:
            yield _phrase(part, f"name {number}")
        words = re.findall(r"[^\W\d_][\w'’-]+", part)
        words = [word for word in words if word[0].isupper() and not _NO_NAME.fullmatch(word)]
        # Alone, such a word may be a stimulus: Baker, Emily or Black.
        if len(words) > 1 or (words and number == 1):
            first, last = re.escape(words[0]), re.escape(words[-1])
            forms = rf"{_TITLES}\s+{last}|{first}\s+(?:\w\.?\s+)?{last}|{first[0]}\.\s*{last}|{last},\s+{first}"
            yield Secret(_whole(rf"{forms}|{last}\s+Lab"), f"name {number}")
        if number == 1:
            yield from (Secret(_whole(re.escape(word)), "name", Place.FRAME) for word in words)
    yield Secret(_EMAIL, "contact", Place.FRAME)


def _parts(contact: str) -> list[str]:
    """Split a contact into its names, institutions and lines of a postal address."""
    return _BETWEEN_PARTS.split(_REACHABLE.sub(",", contact))


def _phrase(words: str, label: str) -> Secret:
    """Return the secret of a name. Several words match in any case and across lines; one word matches only in texts."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    return Secret(_whole(f"(?i:{pattern})"), label) if " " in words else Secret(_whole(pattern), label, Place.TEXT)


def _whole(pattern: str) -> str:
    """Return a pattern that does not match inside a longer word.

    Scripts without spaces, Markdown's `_` and a backslash escape may touch it.
    """
    letter = "[0-9A-Za-zÀ-ÖØ-öø-ӿ]"
    return rf"(?:(?<!{letter})|(?<=\\[nrt])|(?<=%[0-9A-F]{{2}}))(?:{pattern})(?!{letter})"
