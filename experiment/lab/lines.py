"""Finding the line of a study file that a message is about."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_KEY = r"""[\w"'-][\w"'. -]*?"""
_HEADER = re.compile(rf"\s*(\[\[?)\s*({_KEY})\s*\]\]?\s*(#.*)?")
_ASSIGNMENT = re.compile(rf"\s*({_KEY})\s*=")
_STRING_OR_COMMENT = re.compile(r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:\\.|[^"\\\n])*"|\'[^\'\n]*\'|#.*''')
_AROUND_A_KEY = " \"'"
_LAST_PART = re.compile(r"(\[\d+\]|(^|\.)[^.\[]*)$")


class Message(NamedTuple):
    line: int | None
    text: str


def by_line(source: str, messages: Iterable[str]) -> list[Message]:
    """A message begins with a key, or names its line. A key that the file lacks gets the line of its table."""
    lines = _lines_of_keys(source)

    def line_of(message: str) -> int | None:
        if message.startswith("it is not valid TOML"):
            named = re.search(r"\(at line (\d+)", message)
            return int(named[1]) if named else source.rstrip().count("\n") + 1
        key = re.split(r"[:\s]", message, maxsplit=1)[0]
        while key and key not in lines:
            key = shorter if (shorter := _LAST_PART.sub("", key, count=1)) != key else ""
        return lines.get(key)

    return sorted((Message(line_of(message), message) for message in messages), key=lambda each: each.line or 0)


def _lines_of_keys(source: str) -> dict[str, int]:
    """Keys are spelt as in messages, with the entries of a list of tables counted from 1."""
    # A text of several lines may hold what looks like a key.
    bare = _STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n") or found[0], source)
    lines: dict[str, int] = {}
    entries: Counter[str] = Counter()
    table = ""

    def note(key: str, dotted: str, number: int, *, new_entry: bool = False) -> str:
        parts = dotted.split(".")
        for depth, part in enumerate(parts, 1):
            key = f"{key}.{part.strip(_AROUND_A_KEY)}".lstrip(".")
            lines.setdefault(key, number)
            entries[key] += new_entry and depth == len(parts)
            key += f"[{entries[key]}]" if entries[key] else ""
            lines.setdefault(key, number)
        return key

    for number, line in enumerate(bare.split("\n"), 1):
        if header := _HEADER.fullmatch(line):
            table = note("", header[2], number, new_entry=header[1] == "[[")
        elif assignment := _ASSIGNMENT.match(line):
            note(table, assignment[1], number)
    return lines
