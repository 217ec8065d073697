"""The door for studies: a study file or an exported study of any released format goes in, and today's comes out."""

import tomllib
from importlib import import_module
from typing import Any

from experiment.spec.mistakes import Mistake, StudyError
from experiment.spec.study import Resolved
from experiment.upgrade import study_1


def current_file(written: dict[str, Any]) -> dict[str, Any]:
    """Return a study file's tables in today's format. Raises StudyError if it is too malformed to convert."""
    if written.get("format") not in (1, 2):
        cause = "it must be 2, without quotes, and stand above the first [table]"
        raise StudyError([Mistake(("format",), cause)])
    try:
        return study_1.convert(written) if written["format"] == 1 else written
    except KeyError as error:
        raise StudyError(
            [Mistake(("format",), f"a file in format 1 needs {error.args[0]}, which is missing")]
        ) from None
    except (TypeError, AttributeError):
        cause = "a table or a list of this file in format 1 has another shape than that format gives it"
        raise StudyError([Mistake(("format",), cause)]) from None


def current_stored(resolved: Resolved) -> Resolved:
    """Return an export's study.json in today's format."""
    return study_1.convert_stored(resolved) if resolved["format"] == 1 else resolved


def resolved_as_released(source: str) -> Resolved | None:
    """Return the study of an export that has only a study.toml in format 1. None for any other format."""
    if tomllib.loads(source).get("format") != 1:
        return None
    # The migration keeps that release's defaults, and never changes.
    return current_stored(import_module("experiment.upgrade.migrations.versions.0003_timeline")._resolve(source))
