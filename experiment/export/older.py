"""The study of an export from before exports had study.json."""

import tomllib
from importlib import import_module

from experiment.study.stored import Resolved


def resolved_as_released(source: str) -> Resolved | None:
    """A study file in format 1 with the defaults of the release that served it. None for any other format."""
    if tomllib.loads(source).get("format") != 1:
        return None
    # The migration keeps that release's defaults, and never changes.
    resolved: Resolved = import_module("experiment.storage.migrations.versions.0003_timeline")._resolve(source)
    return resolved
