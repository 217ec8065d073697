"""The rows of results.csv, and the writer of every CSV file."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import nan
from pathlib import Path

import pandas as pd

from iat.tables.spreadsheet import guard

COLUMNS = ("id", "estimate", "se", "statistic", "p", "n", "ci_low", "ci_high")


@dataclass(frozen=True)
class Result:
    """One statistic. What does not apply, or cannot be computed, is NaN.

    `df`, and for an F test the denominator's `df2`, are for sentences and are not written.
    """

    id: str = ""
    estimate: float = nan
    se: float = nan
    statistic: float = nan
    p: float = nan
    n: int = 0
    ci_low: float = nan
    ci_high: float = nan
    df: float = nan
    df2: float = nan


def results_frame(results: Iterable[Result]) -> pd.DataFrame:
    return pd.DataFrame([[getattr(result, column) for column in COLUMNS] for result in results], columns=list(COLUMNS))


def as_csv(frame: pd.DataFrame) -> bytes:
    """A CSV file with unrounded numbers, empty cells for NaN, and text that cannot run as a formula."""
    guarded = frame.astype(object).map(lambda cell: guard(cell) if isinstance(cell, str) else cell)
    header = [guard(str(name)) for name in frame.columns]
    return guarded.to_csv(index=False, header=header, lineterminator="\n").encode()


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_csv(frame))
