"""Each category's association with two poles, from -1 (the negative pole) to 1 (the positive pole)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.text.formats import VectorError
from analysis.text.vectors import Array, Vectors


@dataclass(frozen=True)
class Poles:
    negative: Sequence[str]
    positive: Sequence[str]


_FEMALE = ("woman", "her", "she", "female", "girl")
# The authors' notebook, which gives the paper's printed values, has "him" where the paper's prose has "his".
GENDER_POLES = {
    "axis": Poles(_FEMALE, ("man", "him", "he", "male", "boy")),
    "mean-cosine": Poles(_FEMALE, ("man", "his", "he", "male", "boy")),
}


def raw_scores(vectors: Vectors, categories: Sequence[str], poles: Poles, method: str) -> Array:
    """Score each category by cosine similarity to the poles. A category with a missing word gets NaN."""
    missing = [word for word in (*poles.negative, *poles.positive) if _unit(vectors, word) is None]
    if missing:
        raise VectorError(
            f"{vectors.name} lacks these pole words: {', '.join(missing)}. "
            "Give other words with --negative-pole and --positive-pole."
        )
    # The mean of the cosines with some words is the product with the mean of their unit vectors, so the two
    # methods differ only in whether this direction has unit length. Means, unlike sums, suit poles of unequal size.
    direction = _centre(vectors, poles.positive) - _centre(vectors, poles.negative)
    length = np.linalg.norm(direction)
    if length < 1e-6:
        raise VectorError(f"The two poles have the same vectors in {vectors.name}, so nothing lies between them.")
    if method == "axis":
        direction /= length
    units = (_unit(vectors, category) for category in categories)
    return np.array([np.nan if unit is None else unit @ direction for unit in units])


def normalize(raw: Array) -> Array:
    """Min-max scale the sizes of each sign apart. The strongest of a sign is -1 or 1, even when it is alone."""
    scaled = raw.copy()
    for sign in (-1, 1):
        side = np.sign(raw) == sign
        if side.any():
            sizes = np.abs(raw[side])
            spread = np.ptp(sizes)
            scaled[side] = sign * (sizes - sizes.min()) / spread if spread else sign
    return scaled + 0.0  # turns -0.0 into 0.0


def _unit(vectors: Vectors, phrase: str) -> Array | None:
    vector = vectors.phrase(phrase)
    return None if vector is None or not vector.any() else vector / np.linalg.norm(vector)


def _centre(vectors: Vectors, words: Sequence[str]) -> Array:
    units = [unit for word in words if (unit := _unit(vectors, word)) is not None]
    return np.asarray(np.mean(units, axis=0))
