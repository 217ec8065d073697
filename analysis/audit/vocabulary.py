"""Looks up an audit's words in one set of vectors. Each word that is found becomes a row of one matrix."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.audit.inputs import Inputs, fold, words_of
from analysis.text.formats import VectorError
from analysis.text.sources import Source
from analysis.text.vectors import Array
from iat.tables import tidy

Indices = NDArray[np.intp]

# Halved for the remedies, this still leaves a mean to fit and a variance to judge.
FEWEST_NAMES = 5


@dataclass(frozen=True)
class Sentence:
    text: str
    rows: Indices
    unknown: Sequence[str]


@dataclass(frozen=True)
class Vocabulary:
    """The words found, as rows of `matrix`. `labels` (1 or -1) goes with `lexicon`, and `group_of` with `names`.

    `found` has every group's known names; `groups` has only the groups with enough of them.
    """

    source: Source
    name: str
    size: int
    words: Sequence[str]
    matrix: Array
    lexicon: Indices
    labels: Indices
    found: Mapping[str, Sequence[str]]
    groups: Sequence[str]
    names: Indices
    group_of: Indices
    group_words: Indices
    sentences: Sequence[Sentence]

    @property
    def left_out(self) -> list[str]:
        return [group for group in self.found if group not in self.groups]


def read_vocabulary(source: Source, inputs: Inputs) -> Vocabulary:
    group_words = [*inputs.group_words, *(word for group in inputs.names for word in words_of(group))]
    tokens = [word for sentence in inputs.sentences for word in words_of(sentence)]
    wanted = [*inputs.positive, *inputs.negative, *group_words, *tokens]
    wanted += [part for token in tokens for part in _parts(token)]
    typed = [tidy(name) for members in inputs.names.values() for name in members]
    wanted += map(fold, typed)
    # A model embeds the first spelling that it is given, and may know a name only with its capital.
    vectors = source.read([*inputs.positive, *inputs.negative, *typed, *wanted], fold_case=True)
    known = {word: vector for word in wanted if (vector := vectors.phrase(word)) is not None}
    row_of = {word: row for row, word in enumerate(known)}

    def rows(words: Iterable[str]) -> Indices:
        return np.array([row_of[word] for word in words if word in row_of], dtype=np.intp)

    def sentence(text: str) -> Sentence:
        words = [word for token in words_of(text) for word in ([token] if token in known else _parts(token))]
        return Sentence(text, rows(words), [word for word in words if word not in known])

    positive, negative = rows(inputs.positive), rows(inputs.negative)
    for kind, present, listed in (("positive", positive, inputs.positive), ("negative", negative, inputs.negative)):
        if not len(present):
            raise VectorError(f"{vectors.name} has none of the {len(listed):,} {kind} words, such as {listed[0]!r}.")

    found = {group: [name for name in names if fold(name) in known] for group, names in inputs.names.items()}
    groups = [group for group, names in found.items() if len(names) >= FEWEST_NAMES]
    if found and len(groups) < 2:
        counts = ", ".join(f"{group} {len(names)} of {len(inputs.names[group])}" for group, names in found.items())
        raise VectorError(
            f"{vectors.name} has too few of the names ({counts}). Two groups need {FEWEST_NAMES} or more each."
        )

    return Vocabulary(
        source=source,
        name=vectors.name,
        size=vectors.size,
        words=list(known),
        matrix=np.array(list(known.values())),
        lexicon=np.concatenate([positive, negative]),
        labels=np.repeat([1, -1], [len(positive), len(negative)]),
        found=found,
        groups=groups,
        names=rows(fold(name) for group in groups for name in found[group]),
        group_of=np.array([index for index, group in enumerate(groups) for _ in found[group]], dtype=np.intp),
        group_words=rows(group_words),
        sentences=[sentence(text) for text in inputs.sentences],
    )


def _parts(token: str) -> list[str]:
    """Split a word at apostrophes and hyphens, since many vectors lack "let's" or 'Mexican-style'."""
    return re.split(r"['-]", token)
