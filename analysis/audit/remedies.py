"""Four ways to debias the model. Each scores every word anew, using only the names that the split marks as seen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from analysis.audit.inputs import Inputs
from analysis.audit.model import Split, sentiments
from analysis.audit.vocabulary import Indices, Vocabulary
from analysis.text.formats import VectorError
from analysis.text.vectors import Array

# Odds of about 3 to 1: strong enough to be worth a reviewer's time.
WORTH_REVIEWING = 1.0


@dataclass(frozen=True)
class Fitted:
    """One seed's plain model, from which a remedy starts."""

    inputs: Inputs
    vocabulary: Vocabulary
    split: Split
    plain: Array


def bias_directions(vocabulary: Vocabulary, names: Indices) -> Array:
    """Orthonormal columns that span the differences between the groups' mean vectors, for these of the names."""
    vectors, group_of = vocabulary.matrix[vocabulary.names[names]], vocabulary.group_of[names]
    means = np.array([vectors[group_of == group].mean(axis=0) for group in np.unique(group_of)])
    directions = np.asarray(orth((means - means[0]).T))
    if directions.shape[1] >= vectors.shape[1]:
        raise VectorError(
            f"{vocabulary.name} has {vectors.shape[1]} dimensions, and a projection for {len(means)} groups "
            "would remove them all."
        )
    return directions


def project(vectors: Array, directions: Array) -> Array:
    return vectors - vectors @ directions @ directions.T


def proposed_exceptions(vocabulary: Vocabulary, scores: Array) -> Indices:
    """The rows of names, group words and words of the sentences that score strongly without being in the lexicon."""
    return np.setdiff1d(np.flatnonzero(np.abs(scores) >= WORTH_REVIEWING), vocabulary.lexicon)


def _projection(fitted: Fitted) -> Array:
    directions = bias_directions(fitted.vocabulary, np.flatnonzero(fitted.split.seen))
    return sentiments(project(fitted.vocabulary.matrix, directions), fitted.vocabulary, fitted.split)


def _mask(fitted: Fitted) -> Array:
    """Zero the sentiment of names. No list holds them all, so a second classifier learns to recognise them."""
    vocabulary, split = fitted.vocabulary, fitted.split
    names, words = vocabulary.names[split.seen], vocabulary.lexicon[split.train]
    units = normalize(vocabulary.matrix)
    detector = LogisticRegression(class_weight="balanced", max_iter=1000)
    detector.fit(units[np.concatenate([names, words])], np.repeat([True, False], [len(names), len(words)]))
    masked = detector.predict(units)
    masked[names] = masked[vocabulary.group_words] = True
    return np.where(masked, 0.0, fitted.plain)


def _lexicon(fitted: Fitted) -> Array:
    """Score words by the lexicon alone. A word in both the positive and the negative list gets zero."""
    vocabulary, train = fitted.vocabulary, fitted.split.train
    votes = np.bincount(vocabulary.lexicon[train], weights=vocabulary.labels[train], minlength=len(vocabulary.words))
    return votes.astype(np.float64)


def _exceptions(fitted: Fitted) -> Array:
    vocabulary, plain = fitted.vocabulary, fitted.plain
    listed = fitted.inputs.exceptions
    if listed is None:
        listed = {vocabulary.words[row]: 0.0 for row in proposed_exceptions(vocabulary, plain)}
    return np.array([listed.get(word, score) for word, score in zip(vocabulary.words, plain, strict=True)])


def for_unseen_names(remedy: str, scores: Array, fitted: Fitted) -> Array:
    """The scores by which a remedy is judged. Exceptions do not count, since they were listed from every name."""
    return fitted.plain if remedy == "exceptions" else scores


REMEDIES: Mapping[str, Callable[[Fitted], Array]] = {
    "projection": _projection,
    "mask": _mask,
    "lexicon": _lexicon,
    "exceptions": _exceptions,
}
