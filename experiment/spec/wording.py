"""The `[text]` table: every word that a participant sees, and how its `{placeholders}` are filled."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Set
from difflib import get_close_matches
from pathlib import Path

from experiment.spec.mistakes import Key, Mistake

DEFAULTS_FILE = Path(__file__).parent / "wording.toml"
DEFAULTS: dict[str, str] = {
    key: text.strip() for key, text in tomllib.loads(DEFAULTS_FILE.read_text(encoding="utf-8")).items()
}
# What stands in a new study file for all that its author must fill in.
PLACEHOLDER = "FILL-IN"
# These say what the study is, so no default would be true.
REQUIRED = ("consent", "debrief")
EVERYWHERE = frozenset({"contact", "ethics", "minutes", "rounds", "recruiter", "pay", "second_part"})
# The texts that may use a level's values. Any other can be read by someone whose level is unknown, or yet to be dealt.
_AFTER_ASSIGNMENT = re.compile(
    r"""debrief | (finished|screened_out|quota_full|search|image|text|iat)_.* | follow_up_(invitation_text|button)
    | (instructions|questions|show|round|practice)_title | source_label | check_retry | pick_label | your_upload""",
    re.VERBOSE,
)

NAME = r"\w+(?:\.\w+){0,2}"
_PLACEHOLDER = re.compile(rf"\{{({NAME})\}}")


class Piped(str):
    """A placeholder's value that comes from the participant, or from their link."""


def placeholders_in(text: str) -> list[str]:
    return _PLACEHOLDER.findall(text)


def placeholder_mistakes(path: Key, text: str, allowed: Set[str], where: str = "here") -> Iterator[Mistake]:
    choices = f"the choices are {', '.join(sorted(allowed))}" if allowed else "this key can have no placeholder"
    for name in placeholders_in(text):
        if name not in allowed:
            yield Mistake(path, f"{{{name}}} means nothing {where}; {choices}")


def wording_mistakes(text: Mapping[str, str], shared: Set[str], values: Set[str]) -> Iterator[Mistake]:
    """Name each mistake in a `[text]` table. `shared` and the levels' `values` are the placeholders of the study."""
    known = [*REQUIRED, *DEFAULTS]
    yield from (Mistake((key,), "it is missing") for key in REQUIRED if key not in text)
    # Looking for a likely spelling is slow, and a table with far more keys than there are texts is no mere typo.
    likely = known if len(text) <= 2 * len(known) else []
    for key, words in text.items():
        if key in known:
            own = {*placeholders_in(DEFAULTS.get(key, "")), *(values if _AFTER_ASSIGNMENT.fullmatch(key) else ())}
            yield from placeholder_mistakes((key,), words, own | shared)
        else:
            hints = [f"; did you mean {match}?" for match in get_close_matches(key, likely, n=1)]
            yield Mistake((key,), f"there is no such text{''.join(hints)}")


def fill(text: str, values: Mapping[str, object]) -> str:
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)
