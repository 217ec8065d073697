"""The part of export.json that describes the other files, so that an edited or shortened one can be told."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

from experiment.export.folder import File


class Contents:
    def __init__(self) -> None:
        self._names: list[str] = []
        self._hashes: dict[str, str] = {}
        self._rows: dict[str, int] = {}

    def noting(self, files: Iterable[File]) -> Iterator[File]:
        """Pass the files on, and measure each as it is read."""
        for name, chunks in files:
            self._names.append(name)
            yield name, self._measured(name, chunks)

    def summary(self) -> dict[str, Any]:
        return {"files": self._names, "sha256": self._hashes, "rows": self._rows}

    def _measured(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        digest, lines, quotes, is_table = hashlib.sha256(), 0, 0, name.endswith(".csv")
        for chunk in chunks:
            digest.update(chunk)
            if is_table:  # a line break between quotation marks ends no row
                parts = chunk.split(b'"')
                lines += sum(part.count(b"\n") for part in parts[quotes % 2 :: 2])
                quotes += len(parts) - 1
            yield chunk
        self._hashes[name] = digest.hexdigest()
        if is_table:
            self._rows[name] = lines - 1
