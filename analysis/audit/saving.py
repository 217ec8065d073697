"""The files that a user takes away: corrected vectors, and a list of exceptions to review."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.audit.remedies import bias_directions, project, proposed_exceptions
from analysis.audit.runs import Audit
from analysis.audit.vocabulary import Vocabulary
from analysis.page import write_csv
from analysis.text.formats import open_vectors
from iat.tables import TableError


def refuse_to_replace(target: Path) -> None:
    """Raise TableError if a file is there, unless `save_corrected` wrote it and nobody has changed it."""
    note = _hash_file(target)
    if target.exists() and not (note.exists() and note.read_bytes() == _hash(target)):
        raise TableError(
            f"{target} was changed, or is not from this command, and would be lost. "
            "Nothing was written. Move or delete it, or name another folder."
        )


def save_corrected(vocabulary: Vocabulary, target: Path) -> None:
    """Write all the vectors with the bias directions projected out, in word2vec's binary format."""
    directions = bias_directions(vocabulary, np.arange(len(vocabulary.names)))
    partial = target.with_name(f"{target.name}.partial")
    try:
        with open_vectors(vocabulary.source.files[0]) as source, partial.open("wb") as file:
            file.write(f"{vocabulary.size} {source.dimension}\n".encode())
            for word, values in source.records():
                corrected = project(source.parse(word, values).astype(np.float64), directions)
                file.write(word.replace(b" ", b"_") + b" " + corrected.astype("<f4").tobytes() + b"\n")
        partial.replace(target)
        _hash_file(target).write_bytes(_hash(target))
    finally:
        partial.unlink(missing_ok=True)


def save_proposals(audits: Sequence[Audit], target: Path) -> None:
    """Write the proposed exceptions, strongest first, each with its most extreme score in any of the vectors."""
    proposals = [
        (audit.vocabulary.words[row], 0, round(float(scores[row]), 2))
        for audit in audits
        for scores in [audit.sentiment()]
        for row in proposed_exceptions(audit.vocabulary, scores)
    ]
    proposals.sort(key=lambda proposal: -abs(proposal[2]))
    write_csv(pd.DataFrame(proposals, columns=["word", "sentiment", "model"]).drop_duplicates("word"), target)


def _hash_file(target: Path) -> Path:
    return target.with_name(f".{target.name}.sha256")


def _hash(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
