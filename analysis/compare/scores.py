"""Reading tables that give each category a score from -1 (female) to 1 (male)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from analysis.page import apa
from iat.tables import Table, TableError, listing, name_key, read_table, tidy
from iat.tables.spreadsheet import unguard

CATEGORY_COLUMNS = ("category", "occupation", "item")
_SUMMARIES = ("total", "grandtotal", "mean", "average")


@dataclass(frozen=True)
class Source:
    """One input. Its `scores` have a row for each category's name, and NaN where it lists one without a score."""

    name: str
    scores: pd.DataFrame
    origin: str
    simulated: bool = False
    notes: Sequence[str] = field(default_factory=tuple)


def read_text_scores(path: Path) -> Source:
    table, column = _open(path, "normalized", "score")
    scores = {"text": numbers_within(table, column, -1, 1)}
    if column == "normalized" and table.has("raw"):
        # Normalising sends the weakest category of each sign to 0, so only the raw score says which way it leans.
        scores["text_raw"] = table.numbers("raw")
    return Source("text", by_category(table, scores), f"{path.name}, column {column}", is_simulated(table))


def read_image_scores(path: Path, min_faces: int = 1) -> Source:
    table, column = _open(path, "score", "label")
    if column == "label":
        raise TableError(f"{table.name}: has labels and no column 'score'. An export's faces.csv needs --manifest")
    scores = numbers_within(table, column, -1, 1)
    notes, interval = [], {}
    if table.has("female") and table.has("male"):
        faces = table.numbers("female") + table.numbers("male")
        too_few = (faces < min_faces) & ~np.isnan(scores)
        scores[too_few] = np.nan
        if np.isnan(scores).all():
            raise TableError(f"{table.name}: --min-faces {min_faces} leaves no category with a score")
        if too_few.any():
            notes.append(f"Categories left without an image score by --min-faces {min_faces}: {too_few.sum():,}.")
        if len(counts := faces[~np.isnan(scores + faces)]):
            notes.append(faces_behind(counts))
        # A user's own columns may hold shares, or give another score than the counts' own.
        counted = (faces >= 2) | (np.abs(scores) == 1)
        counted &= (faces == faces.round()) & (np.abs(faces * (1 + scores) / 2 - table.numbers("male")) <= faces / 200)
        interval = face_interval(scores, np.where(counted, faces, np.nan))
    elif min_faces > 1:
        raise TableError(f"{table.name}: --min-faces needs the columns 'female' and 'male', which count the faces")
    frame = by_category(table, {"images": scores, **interval})
    return Source("images", frame, f"{path.name}, column {column}", is_simulated(table), notes)


def face_interval(scores: NDArray[np.float64], faces: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Wilson's 95% interval for the share of male faces, on the scale of the scores."""
    with np.errstate(divide="ignore", invalid="ignore"):
        pull = stats.norm.ppf(0.975) ** 2 / faces
        half = np.sqrt(pull * (1 - scores**2) + pull**2)
        low, high = (scores - half) / (1 + pull), (scores + half) / (1 + pull)
    return {"images_low": low.clip(-1, 1), "images_high": high.clip(-1, 1)}


def faces_behind(counts: NDArray[np.float64]) -> str:
    median, fewest = apa.count(float(np.median(counts))), apa.count(counts.min())
    return f"Female or male faces behind an image score: median {median}, fewest {fewest}."


def read_judgements(path: Path) -> Source:
    table, column = _open(path, "mean", "score")
    frame = by_category(table, {"judgements": numbers_within(table, column, -1, 1)})
    return Source("judgements", frame, f"{path.name}, column {column}", is_simulated(table))


def _open(path: Path, *score_columns: str) -> tuple[Table, str]:
    table = read_table(path, known=lambda name: name_key(name) in (*CATEGORY_COLUMNS, *score_columns))
    names = first_column(table, CATEGORY_COLUMNS)
    for index, name in enumerate(table.text(names)):
        if name_key(name) in _SUMMARIES:
            raise table.error(index, names, f"{name!r} would count as a category; remove the row")
    return table, first_column(table, score_columns)


def first_column(table: Table, choices: Sequence[str]) -> str:
    for column in choices:
        if table.has(column):
            return column
    wanted = " or ".join(map(repr, choices))
    raise TableError(f"{table.name}: there is no column {wanted}; the columns are {listing(table.header)}")


def numbers_within(table: Table, column: str, low: float, high: float, advice: str = "") -> NDArray[np.float64]:
    numbers = table.numbers(column)
    if len(outside := np.flatnonzero((numbers < low) | (numbers > high))):
        index = int(outside[0])
        raise table.error(index, column, f"{numbers[index]:g} is not between {low:g} and {high:g}{advice}")
    if np.isnan(numbers).all():
        raise TableError(f"{table.name}: the column {column!r} holds no numbers")
    return numbers


def names_in(table: Table, column: str) -> list[str]:
    return [tidy(unguard(cell)) for cell in table.text(column)]


def by_category(table: Table, columns: dict[str, NDArray[np.float64]]) -> pd.DataFrame:
    """Index the columns by category. An exact duplicate row counts once, and a conflicting one is an error."""
    column = first_column(table, CATEGORY_COLUMNS)
    values = np.column_stack(list(columns.values()))
    rows: dict[str, int] = {}
    for index, name in enumerate(names_in(table, column)):
        if not name_key(name):
            if not np.isnan(values[index]).all():
                raise table.error(index, column, "is empty, but the row has a score")
        elif not np.array_equal(values[first := rows.setdefault(name, index)], values[index], equal_nan=True):
            cause = f"{name!r} has other numbers in row {table.row_number(first)}; keep one row for each category"
            raise table.error(index, column, cause)
    return pd.DataFrame(values[list(rows.values())], index=list(rows), columns=list(columns))


def is_simulated(table: Table) -> bool:
    return bool(table.flags("simulated", default=False).any())
