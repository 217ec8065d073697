"""Writing files so that a run can be stopped at any moment and taken up again."""

import csv
import hashlib
import io
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from uuid import uuid4

import click

from iat.tables.spreadsheet import guard


def write_whole(path: Path, content: bytes) -> None:
    """Write a file atomically, so that it exists in full or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.part")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | int | None]]) -> None:
    """Write a table. One that the user has edited is first set aside, since a run may be too costly to refuse."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    # A file's name need not be valid Unicode.
    content, record = text.getvalue().encode(errors="backslashreplace"), path.with_name(f".{path.name}.sha256")
    known = {_hash(content), record.read_bytes() if record.exists() else b""}
    if path.exists() and _hash(path.read_bytes()) not in known:
        aside = next(free for n in count(1) if not (free := path.with_stem(f"{path.stem}-kept-{n}")).exists())
        path.rename(aside)
        click.echo(f"Warning: {path} may hold your edits, so it was kept as {aside.name}.", err=True)
    write_whole(path, content)
    write_whole(record, _hash(content))


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
