"""A mistake in a study file: the path of its key, and what is wrong in plain words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from iat.tables import listing

# The keys that lead to a value, with a number from 0 for an entry of a list.
Key = tuple[str | int, ...]

_PLAIN = {
    "missing": "it is missing",
    "extra_forbidden": "there is no such key; check its spelling, and which [table] it stands under",
    "int_type": "it must be a whole number, without quotes",
    "float_type": "it must be a number, without quotes",
    "bool_type": "it must be true or false, without quotes",
    "bool_parsing": "it must be true or false, without quotes",
    "finite_number": "it must be an ordinary number",
    "string_type": "it must be text in quotes",
    "tuple_type": "it must be a list in square brackets",
    "model_type": "it must be a table",
    "model_attributes_type": "it must be a table",
    "dict_type": "it must be a table",
    "string_too_short": "it must not be empty",
    "too_short": "it needs at least {min_length} in its list",
    "too_long": "it has too many entries; the limit is {max_length}",
    "union_tag_not_found": "it needs a kind",
    "union_tag_invalid": "its kind must be one of {expected_tags}",
}
# The keys with a pattern other than an id's.
_SHAPES = {"language": "a language tag such as en or pt-BR", "keys": "one small letter, or a digit from 1 to 9"}
# Under these keys, pydantic puts a table's kind into the location of an error.
_WITH_KINDS = ("questions", "steps")
_MOST_PROBLEMS = 50


class Mistake(NamedTuple):
    """A mistake or a warning, at the `path` of its key. Only a file that is not TOML has a `line` in its place."""

    path: Key
    message: str
    line: int | None = None

    def __str__(self) -> str:
        return ": ".join(filter(None, [spelt(self.path), self.message]))


class StudyError(ValueError):
    """A study file that cannot be used. `listed` has the first of its `mistakes`, which the message shows."""

    def __init__(self, mistakes: Iterable[Mistake], heading: str = "The study file has mistakes:") -> None:
        self.mistakes = list(dict.fromkeys(mistakes))
        self.listed = self.mistakes[:_MOST_PROBLEMS]
        if more := len(self.mistakes) - len(self.listed):
            self.listed.append(Mistake((), f"and {more:,} more"))
        super().__init__("\n  ".join([heading, *map(str, self.listed)]))


def spelt(path: Key) -> str:
    """Spell a path for people, with the entries of a list counted from 1."""
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def under(parent: Key, mistakes: Iterable[Mistake]) -> Iterator[Mistake]:
    """Place the mistakes of a table under that table's own path."""
    return (mistake._replace(path=parent + mistake.path) for mistake in mistakes)


def refuse(mistakes: Iterable[Mistake]) -> None:
    """Raise StudyError if there are any. Inside a validator, their paths start at its table."""
    if found := list(mistakes):
        raise StudyError(found)


def undefined(path: Key, values: Iterable[object], known: Iterable[str]) -> Iterator[Mistake]:
    """Name each of the values under that key which is not among the known ids."""
    known = list(known)
    for value in values:
        if isinstance(value, float):
            yield Mistake(path, f"{value:g} must be in quotes, and one of {listing(known) or 'none'}")
        elif value is not None and value not in known:
            yield Mistake(path, f"“{value}” is not defined; the choices are {listing(known) or 'none'}")


def repeated(path: Key, names: Iterable[str]) -> Iterator[Mistake]:
    """Name each of the ids under that key which is there more than once."""
    return (Mistake(path, f"“{name}” is there more than once") for name, count in Counter(names).items() if count > 1)


def explain(error: ValidationError, *, whole_study: bool = False) -> list[Mistake]:
    """Put pydantic's errors into plain words."""
    details = error.errors()
    # pydantic leaves a faulty entry out of its list, and would then call the list too short as well.
    faulty = {detail["loc"][:depth] for detail in details for depth in range(len(detail["loc"]))}
    real = [detail for detail in details if not (detail["type"] == "too_short" and detail["loc"] in faulty)]
    # The id of a table such as [steps.ID] is its name, so a faulty name would be reported twice.
    misnamed = {detail["loc"][:-1] for detail in details if detail["loc"][-1:] == ("[key]",)}
    real = [detail for detail in real if not (detail["loc"][-1:] == ("id",) and detail["loc"][:2] in misnamed)]
    return list(dict.fromkeys(mistake for detail in real for mistake in _mistakes(detail, whole_study)))


def _mistakes(detail: ErrorDetails, whole_study: bool) -> Iterator[Mistake]:
    path, context = _path(detail["loc"], whole_study), detail.get("ctx", {})
    if isinstance(error := context.get("error"), StudyError):
        yield from under(path, error.mistakes)
    elif detail["type"] == "value_error":
        yield Mistake(path, str(error))
    elif detail["type"] == "string_pattern_mismatch":
        name = [part for part in path if isinstance(part, str)][-1] if detail["loc"][-1] != "[key]" else ""
        name = "language" if path[:1] == ("languages",) else name
        yield Mistake(path, f"it must be {_SHAPES.get(name, 'small letters, digits and _, a letter first')}")
    elif detail["type"] in _PLAIN:
        yield Mistake(path, _PLAIN[detail["type"]].format(**context))
    else:
        yield Mistake(path, detail["msg"].replace("Input should", "it must").replace("String should", "it must"))


def _path(location: Key, whole_study: bool) -> Key:
    """Leave out the parts of an error's location that are pydantic's own."""
    parts = [
        part
        for part in location
        if part not in ("[key]", "[table]", "[expression]", "str") and not str(part).startswith("function-")
    ]
    if whole_study and len(parts) > 2 and parts[0] in _WITH_KINDS:
        del parts[2]
    return tuple(parts)
