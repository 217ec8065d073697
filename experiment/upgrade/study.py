"""The door for studies: a study file or an exported study of any released format goes in, and today's comes out."""

import tomllib
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from experiment.spec.mistakes import Mistake, StudyError, refuse, repeated
from experiment.spec.study import Resolved
from experiment.upgrade import study_1

_OLDER = (
    "this file is in format 1, and its keys are named here as in format 2. `biaslab upgrade FILE` rewrites it in that "
    "format, and copies in any pictures from outside its folder"
)


def current_file(written: dict[str, Any]) -> dict[str, Any]:
    """Return a study file's tables in today's format. Raises StudyError if it is too malformed to convert."""
    if written.get("format") not in (1, 2):
        cause = "it must be 2, without quotes, and stand above the first [table]"
        raise StudyError([Mistake(("format",), cause)])
    if written["format"] == 2:
        return written
    try:
        converted = study_1.convert(written)
        refuse(_lost_in_converting(written))
    except KeyError as error:
        raise StudyError(
            [Mistake(("format",), f"a file in format 1 needs {error.args[0]}, which is missing")]
        ) from None
    except (TypeError, AttributeError):
        cause = "a table or a list of this file in format 1 has another shape than that format gives it"
        raise StudyError([Mistake(("format",), cause)]) from None
    return converted


def format_notes(written: dict[str, Any]) -> list[Mistake]:
    """Return what to say before the mistakes or warnings of a file in an older format. Empty for today's."""
    return [Mistake(("format",), _OLDER)] if written.get("format") == 1 else []


def _lost_in_converting(written: dict[str, Any]) -> Iterator[Mistake]:
    """Name what the converter would drop or overwrite, at its key in format 1. No release has accepted any of it."""
    for key in ("conditions", "questions", "demographics"):
        yield from repeated((key,), [each["id"] for each in written.get(key, ())])
    for number, condition in enumerate(written["conditions"]):
        if condition.get("terms") and not condition["searches"]:
            yield Mistake(("conditions", number, "searches"), "a condition with terms needs a search")
    if "follow_up" in written and "iat" not in written:
        yield Mistake(("follow_up",), "it repeats the IAT, and the study has none; remove [follow_up] too")
    analysis = written["analysis"]
    later_keys = [
        ((), written, ("timeline", "factors", "lists", "waves", "steps", "coding")),
        (("follow_up",), written.get("follow_up", {}), ("timeline", "code", "return_url")),
        *((("analysis", "outcomes", at), each, ("measure",)) for at, each in enumerate(analysis.get("outcomes", ()))),
        *((("analysis", "contrasts", at), each, ("factor",)) for at, each in enumerate(analysis.get("contrasts", ()))),
    ]
    for path, table, keys in later_keys:
        cause = "format 1 has no such key; take it out, run `biaslab upgrade FILE`, and add it again"
        yield from (Mistake((*path, key), cause) for key in keys if key in table)


def current_stored(resolved: Resolved) -> Resolved:
    """Return an export's study.json in today's format."""
    return study_1.convert_stored(resolved) if resolved["format"] == 1 else resolved


def resolved_as_released(source: str) -> Resolved | None:
    """Return the study of an export that has only a study.toml in format 1. None for any other format."""
    if tomllib.loads(source).get("format") != 1:
        return None
    # The migration keeps that release's defaults, and never changes.
    return current_stored(import_module("experiment.upgrade.migrations.versions.0003_timeline")._resolve(source))
