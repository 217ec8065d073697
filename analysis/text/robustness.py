"""How much the scores depend on the pole words: each version leaves out one pair of them."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from analysis.text.scores import Poles, normalize, raw_scores
from analysis.text.vectors import Array, Vectors
from iat.tables import listing

FEWEST_CATEGORIES = 3

Versions = Mapping[str, Array]


def leave_pairs_out(vectors: Vectors, categories: Sequence[str], poles: Poles, method: str) -> Versions:
    """The raw scores without each pair, by a name such as 'woman/man'. Words are paired by their place."""
    pairs = list(zip(poles.negative, poles.positive, strict=True))
    return {
        "/".join(pair): raw_scores(vectors, categories, Poles(*zip(*rest, strict=True)), method)
        for pair in pairs
        for rest in [[other for other in pairs if other != pair]]
    }


def columns(versions: Versions) -> dict[str, Array]:
    """Each category's range over the versions, and its raw score in each."""
    raw = np.array(list(versions.values()))
    normalized = np.array([normalize(scores) for scores in raw])
    return {
        "raw_low": raw.min(axis=0),
        "raw_high": raw.max(axis=0),
        "normalized_low": normalized.min(axis=0),
        "normalized_high": normalized.max(axis=0),
        **{f"raw_without_{pair}": scores for pair, scores in versions.items()},
    }


def summary(categories: Sequence[str], raw: Array, versions: Versions) -> list[str]:
    """Lines that give the versions' correlations, and the categories whose lean depends on one pair."""
    named = {"all words": raw, **{f"without {pair}": scores for pair, scores in versions.items()}}
    scores = np.array(list(named.values()))
    changing = (scores.min(axis=0) < 0) & (scores.max(axis=0) > 0)
    scores = scores[:, ~np.isnan(raw)]
    names = [category for category, changes in zip(categories, changing, strict=True) if changes]
    leans = f"Leaning the other way in some version: {len(names):,} of {scores.shape[1]:,}"
    leans += f" ({listing(names, 10)})." if names else "."
    if scores.shape[1] < FEWEST_CATEGORIES or np.ptp(scores, axis=1).min() < 1e-12:
        return [f"Correlations between the versions need {FEWEST_CATEGORIES} categories whose scores differ.", leans]

    r, width = np.corrcoef(scores), max(map(len, named))
    between = [r[pair] for pair in combinations(range(1, len(named)), 2)]
    return [
        f"Pearson's r between the versions' raw scores, over {scores.shape[1]:,} categories:",
        " " * (width + 3) + "".join(f"{number:>7}" for number in range(1, len(named))),
        *(
            f"{row + 1:>2} {name:<{width}}{''.join(f'{value:7.3f}' for value in r[row, :row])}".rstrip()
            for row, name in enumerate(named)
        ),
        f"Between versions without a pair, r runs from {min(between):.3f} to {max(between):.3f}.",
        leans,
    ]
