"""Reads only the word vectors that a job needs, out of a file of any size."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from analysis.text.formats import open_vectors

Array = NDArray[np.float64]

# The multilingual ConceptNet Numberbatch spells its English words this way.
_CONCEPTNET_ENGLISH = b"/c/en/"


@dataclass(frozen=True)
class Vectors:
    """The vectors that were asked for, in `found`. `name` is their source, and `size` counts its words."""

    name: str
    size: int
    dimension: int
    found: Mapping[str, Array]
    folded: bool

    def word(self, word: str) -> Array | None:
        return next((self.found[form] for form in spellings(word, self.folded) if form in self.found), None)

    def phrase(self, phrase: str) -> Array | None:
        """The mean of the words' stored vectors, or None if any word is missing."""
        words = phrase.split()
        known = [vector for word in words if (vector := self.word(word)) is not None]
        return np.mean(known, axis=0) if known and len(known) == len(words) else None


def read_vectors(path: Path, phrases: Iterable[str], *, fold_case: bool = False) -> Vectors:
    """Keep the vectors of these phrases' words, and check the shape of the whole file on the way.

    A word is looked up in its own case, then in lower case. With `fold_case`, it is the file's first word that
    differs only by case: files are in order of frequency.
    """
    wanted = {form.encode() for phrase in phrases for word in phrase.split() for form in spellings(word, fold_case)}
    found: dict[str, Array] = {}
    size = 0
    with open_vectors(path) as file:
        for word, values in file.records():
            size += 1
            key = word.removeprefix(_CONCEPTNET_ENGLISH)
            if not key.isascii():
                key = spellings(key.decode(errors="replace"), fold_case)[0].encode()
            elif fold_case:
                key = key.lower()
            # A vector of zeros is padding: it has no direction, so its word counts as missing.
            if key in wanted and (vector := file.parse(word, values)).any():
                wanted.remove(key)
                found[key.decode()] = vector.astype(np.float64)
    return Vectors(str(path), size, file.dimension, found, fold_case)


def spellings(word: str, fold_case: bool) -> tuple[str, ...]:
    """The forms under which a word is looked up, the best first."""
    # Word processors curl apostrophes, and macOS splits accents from their letters.
    word = unicodedata.normalize("NFC", word).replace("’", "'")
    return (word.lower(),) if fold_case else (word, word.lower())
