"""Where vectors come from: a file of word vectors, or an embedding model."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

import click

from analysis.extra import require
from analysis.text.downloads import locate_vectors
from analysis.text.vectors import Vectors, read_vectors

POOLING = click.option(
    "--pooling",
    type=click.Choice(["mean", "cls", "last"]),
    help="How a model's tokens become one vector.  [default: as its files say]",
)


class Source(Protocol):
    """`label` is a short name, `files` are what a report hashes, and `note` says how a model was run."""

    label: str
    files: list[Path]
    note: str

    def read(self, phrases: Iterable[str], *, fold_case: bool = False) -> Vectors:
        """The vectors of these words and phrases."""


class WordFile:
    note = ""

    def __init__(self, path: Path) -> None:
        self.label = re.sub(r"(?i)(\.(bin|txt|vec))?(\.gz)?$", "", path.name) or path.name
        self.files = [path]

    def read(self, phrases: Iterable[str], *, fold_case: bool = False) -> Vectors:
        return read_vectors(self.files[0], phrases, fold_case=fold_case)


def is_model(name: str) -> bool:
    return name.startswith("hf:") or Path(name).is_dir()


def open_sources(names: Sequence[str], pooling: str | None) -> list[Source]:
    """Each name is a file, a name that gensim knows, hf:NAME, or a model's folder."""
    if pooling and not any(map(is_model, names)):
        raise click.UsageError("--pooling is for a model, given as hf:NAME or as a folder.")
    return [_open_model(name, pooling) if is_model(name) else WordFile(locate_vectors(name)) for name in names]


def _open_model(name: str, pooling: str | None) -> Source:
    require("huggingface_hub", "onnxruntime", "tokenizers", extra="models")
    from analysis.text.models import Model, download_model

    folder = Path(name).resolve()
    # A report gets sent on, so it has only the folder's own name.
    model = (
        download_model(name, pooling) if name.startswith("hf:") else Model(folder.name, folder.name, folder, pooling)
    )
    click.echo(model.note, err=True)
    return model
