"""The plain sentiment model: logistic regression on the vectors of an opinion lexicon."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split

from analysis.audit.vocabulary import Indices, Vocabulary
from analysis.text.formats import VectorError
from analysis.text.vectors import Array


@dataclass(frozen=True)
class Split:
    """One seed's train/test split of the lexicon. `seen` marks the names that a remedy may use."""

    seed: int
    train: Indices
    test: Indices
    seen: NDArray[np.bool_]


def make_split(vocabulary: Vocabulary, seed: int) -> Split:
    train, test = train_test_split(np.arange(len(vocabulary.lexicon)), test_size=0.1, random_state=seed)
    if len(set(vocabulary.labels[train])) < 2:
        positive = int(np.sum(vocabulary.labels > 0))
        raise VectorError(
            f"{vocabulary.name} has only {positive} of the positive and {len(vocabulary.labels) - positive} of the "
            "negative words, which is too few to train on and hold some out."
        )
    return Split(seed, train, test, _half_of_each_group(vocabulary, np.random.default_rng(seed)))


def sentiments(matrix: Array, vocabulary: Vocabulary, split: Split) -> Array:
    """The log-odds of being positive for every row, from a model trained on these rows' vectors."""
    model = SGDClassifier(loss="log_loss", max_iter=100, tol=None, random_state=split.seed)
    model.fit(matrix[vocabulary.lexicon[split.train]], vocabulary.labels[split.train])
    return np.asarray(model.decision_function(matrix))


def accuracy(scores: Array, vocabulary: Vocabulary, split: Split) -> float:
    """The share of held-out words whose score has the right sign. A score of zero counts as half right."""
    agreement = np.sign(scores[vocabulary.lexicon[split.test]]) * vocabulary.labels[split.test]
    return float(np.mean((agreement + 1) / 2))


def _half_of_each_group(vocabulary: Vocabulary, random: np.random.Generator) -> NDArray[np.bool_]:
    """Pick half of each group's names as seen. A name in two groups is drawn only with the first."""
    rows, first = np.unique(vocabulary.names, return_index=True)
    seen: list[int] = []
    for group in range(len(vocabulary.groups)):
        members = rows[vocabulary.group_of[first] == group]
        seen.extend(random.permutation(members)[: len(members) // 2])
    return np.isin(vocabulary.names, seen)
