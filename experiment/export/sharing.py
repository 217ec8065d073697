"""The study as an export gives it: without codes and return addresses, and in open data without its contact."""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import tomli_w
from sqlalchemy import select

from experiment.design.stored import load_resolved
from experiment.spec import Study
from experiment.spec.secrets import Place, Secrets
from experiment.spec.shareable import for_the_public, without_codes
from experiment.spec.study import Resolved
from experiment.storage.database import db
from experiment.storage.models import StudyVersion
from experiment.storage.site import installed
from experiment.storage.tidy import Table

_SECRET_KEY = re.compile(r"recruitment\.(codes|return_urls)\..*|waves\[\d+\]\.(code|return_url)")


class Shared:
    """The secrets of earlier versions go too, since a text may still quote them."""

    def __init__(self, *, public: bool) -> None:
        self._versions = db.session.scalars(select(StudyVersion).order_by(StudyVersion.id)).all()
        self._secrets = Secrets.of((each.resolved for each in self._versions), contact=public)
        self._without = for_the_public if public else without_codes

    @cached_property
    def source(self) -> str:
        """The text of study.toml."""
        return self._source_of(installed().source)

    @cached_property
    def resolved(self) -> Resolved:
        return self._without(installed().resolved, self._secrets)

    @cached_property
    def study(self) -> Study:
        return load_resolved(self.resolved)

    def text_hashes(self) -> list[str]:
        """The SHA-256 that study.toml has for each version."""
        return [hashlib.sha256(self._source_of(each.source).encode()).hexdigest() for each in self._versions]

    def change(self, line: str) -> str:
        """Return a line of the study's history, `KEY: what changed`, without its secrets."""
        key, colon, rest = line.partition(":")
        return f"{key}: changed" if _SECRET_KEY.fullmatch(key) else key + colon + self._secrets.remove(rest, Place.TEXT)

    def tables(self, real: Iterable[Table[Any]], declared: Iterable[Table[Any]]) -> list[Table[Any]]:
        """Return the real study's rows, under the names and meanings that are `declared` for the shared study."""
        clean = lru_cache(maxsize=4096)(self._secrets.remove)
        return [
            replace(
                table,
                columns=[
                    replace(column, name=named.name, meaning=named.meaning)
                    for column, named in zip(table.columns, like.columns, strict=True)
                ],
                meaning=like.meaning,
                clean=clean,
            )
            for table, like in zip(real, declared, strict=True)
        ]

    def _source_of(self, source: str) -> str:
        """Comments are dropped, since they may hold a code or a password that the study does not know of."""
        return tomli_w.dumps(self._without(tomllib.loads(source), self._secrets), multiline_strings=True)
