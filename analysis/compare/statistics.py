"""Every statistic of the comparison, by its id in results.csv. The unit is the category throughout."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from analysis.page import Result
from analysis.stats.correlation import pearson
from analysis.stats.groups import present, signed_rank, t_result, varies

MEASURES = ("text", "images", "judgements", "census")
MEDIA = ("text", "images")
SIDES = {"female": -1, "male": 1}
OUTCOMES = ("uploads", "ratings")

Results = dict[str, Result]


def measures(scores: pd.DataFrame, among: tuple[str, ...] = MEASURES) -> list[str]:
    return [measure for measure in among if measure in scores]


def outcomes(scores: pd.DataFrame) -> list[str]:
    """The experiment's columns, each named 'uploads.CONDITION' or 'ratings.CONDITION'."""
    return [column for column in scores.columns if column.partition(".")[0] in OUTCOMES]


def versions(scores: pd.DataFrame) -> list[str]:
    """The other versions of the image score, each named 'images.topN' or 'images.runN'."""
    return [column for column in scores.columns if column.startswith("images.")]


def lean(scores: pd.DataFrame, measure: str) -> "pd.Series[float]":
    """The sign of each category's score: -1 (female), 0 or 1 (male), or NaN if it has no score."""
    signed = scores["text_raw"] if measure == "text" and "text_raw" in scores else scores[measure]
    return pd.Series(np.sign(signed.round(12)), scores.index).where(scores[measure].notna())


def compute(scores: pd.DataFrame) -> Results:
    parts = (_correlations, _strengths, _shares, _differences, _experiment, _versions)
    return {name: replace(result, id=name) for part in parts for name, result in part(scores)}


def _correlations(scores: pd.DataFrame) -> Iterator[tuple[str, Result]]:
    for first, second in combinations(measures(scores), 2):
        yield f"correlation.{first}_vs_{second}", pearson(scores[first], scores[second])


def _strengths(scores: pd.DataFrame) -> Iterator[tuple[str, Result]]:
    for measure in measures(scores):
        for side, sign in SIDES.items():
            mean = _t_test(scores[measure][lean(scores, measure) == sign].abs())
            # That a mean of absolute values is above zero needs no test.
            yield f"strength.{measure}.{side}", replace(mean, statistic=np.nan, p=np.nan)
    if len(measures(scores, MEDIA)) == 2:
        stronger = scores["images"].abs() - scores["text"].abs()
        for side, sign in SIDES.items():
            agreed = (lean(scores, "images") == sign) & (lean(scores, "text") == sign)
            yield f"strength.images_vs_text.{side}", signed_rank(stronger[agreed])
        yield "strength.images_vs_text.all", signed_rank(stronger)


def _shares(scores: pd.DataFrame) -> Iterator[tuple[str, Result]]:
    for measure in measures(scores):
        yield f"leaning_male.{measure}", _share(lean(scores, measure).dropna() > 0)
    if len(measures(scores, MEDIA)) == 2:
        male = pd.DataFrame({medium: lean(scores, medium) for medium in MEDIA}).dropna() > 0
        yield "leaning_male.images_vs_text", _mcnemar(male["images"], male["text"])


def _differences(scores: pd.DataFrame) -> Iterator[tuple[str, Result]]:
    if "judgements" in scores:
        for medium in measures(scores, MEDIA):
            yield f"difference.{medium}_vs_judgements", signed_rank(scores[medium] - scores["judgements"])
    if "census" in scores:
        for measure in measures(scores, (*MEDIA, "judgements")):
            yield f"difference.{measure}_vs_census", _t_test(scores[measure] - scores["census"])


def _experiment(scores: pd.DataFrame) -> Iterator[tuple[str, Result]]:
    for measure in measures(scores):
        for outcome in outcomes(scores):
            yield f"experiment.{measure}_vs_{outcome}", pearson(scores[measure], scores[outcome])


def _versions(scores: pd.DataFrame) -> Iterator[tuple[str, Result]]:
    for version in versions(scores):
        yield f"{version}.mean", _t_test(scores[version])
        yield f"{version}.difference", _t_test(scores[version] - scores["images"])
        for measure in measures(scores):
            yield f"{version}.vs_{measure}", pearson(scores[version], scores[measure])


def _t_test(series: "pd.Series[float]") -> Result:
    values = present(series).round(12)
    if not varies(values):
        return Result(estimate=float(values.mean()) if len(values) else np.nan, n=len(values))
    return t_result(float(values.mean()), float(stats.sem(values)), len(values) - 1, len(values))


def _share(male: "pd.Series[bool]") -> Result:
    if male.empty:
        return Result()
    low, high = stats.binomtest(int(male.sum()), len(male)).proportion_ci(method="wilson")
    return Result(estimate=float(male.mean()), n=len(male), ci_low=low, ci_high=high)


def _mcnemar(first: "pd.Series[bool]", second: "pd.Series[bool]") -> Result:
    """McNemar's exact test. Its statistic is the number of categories that are true in the first alone."""
    if first.empty:
        return Result()
    only_first, differing = int((first & ~second).sum()), int((first != second).sum())
    p = stats.binomtest(only_first, differing).pvalue if differing else 1.0
    return Result(estimate=float(first.mean() - second.mean()), statistic=only_first, p=float(p), n=len(first))
