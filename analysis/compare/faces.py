"""Image scores from labelled faces: of all of a run's results, of its top few, and of other runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.compare.scores import Source, face_interval, faces_behind, is_simulated, names_in
from iat.tables import Table, TableError, listing, name_key, read_table

TOPS = (10, 20, 100)
_NO_GENDER = ("", "nonbinary", "notface")


def read_labelled_faces(path: Path, manifests: Sequence[Path], min_faces: int = 1) -> Source:
    """Score the first manifest's categories from an export's faces.csv. Each further manifest is another version."""
    table = read_table(path, known=lambda name: name_key(name) in ("face", "label"))
    if not (table.has("face") and table.has("label")):
        raise TableError(f"{table.name}: with --manifest, --images is the export's faces.csv, with `face` and `label`")
    labels = _labels(table)
    spellings: dict[str, str] = {}
    runs, notes = [], []
    for number, manifest in enumerate(manifests, 1):
        run = _read_manifest(manifest, spellings)
        if not run["face"].isin(labels).any():
            raise TableError(f"{manifest}: none of its faces is in {table.name}; add them with `biaslab coding faces`")
        runs.append(run.assign(label=run["face"].map(labels)))
        ranks = f", from results up to rank {run['rank'].max():,.0f}" if "rank" in run else ", and no ranks"
        notes.append(
            f"Run {number} is {manifest.resolve().parent.name}/{manifest.name}. It has {len(run):,} faces{ranks}; "
            f"{runs[-1]['label'].isna().sum():,} of them have no label."
        )
        if absent := [face for face in run["face"] if face not in labels]:
            notes.append(f"Faces of run {number} that {path.name} lacks ({len(absent):,}): {listing(absent, 3)}.")

    def tally(run: pd.DataFrame) -> pd.DataFrame:
        counted = run[run["label"].abs() == 1].groupby("category")["label"].agg(["mean", "size"])
        return counted[counted["size"] >= min_faces].reindex(runs[0]["category"].unique())

    whole = tally(runs[0])
    if whole["mean"].isna().all():
        raise TableError(f"{table.name}: no category has {min_faces} or more faces that are labelled female or male")
    sizes = np.asarray(_effective_sizes(runs[0]).reindex(whole.index), dtype=np.float64)
    scores = pd.DataFrame({"images": whole["mean"], **face_interval(whole["mean"].to_numpy(), sizes)})
    tops = {f"top{top}": runs[0][runs[0]["rank"] <= top] for top in TOPS if "rank" in runs[0]}
    for name, run in (tops | {f"run{number}": run for number, run in enumerate(runs[1:], 2)}).items():
        scores[f"images.{name}"] = tally(run)["mean"].where(scores["images"].notna())
    if min_faces > 1:
        notes.append(f"In every version, an image score needs {min_faces} female or male faces.")
    notes.append(faces_behind(whole["size"].dropna().to_numpy()))
    return Source("images", scores, f"{path.name}, column label", is_simulated(table), notes)


def _effective_sizes(run: pd.DataFrame) -> "pd.Series[float]":
    """Return how many independent faces each category's are worth, if those of one result always agree (Kish)."""
    counted = run[run["label"].abs() == 1]
    in_result = counted.groupby(["category", "rank" if "rank" in run else "face"]).size().astype(float)
    return in_result.groupby("category").sum() ** 2 / (in_result**2).groupby("category").sum()


def _labels(table: Table) -> dict[str, float]:
    """Each face's label: -1 (female), 1 (male), 0 (neither), or NaN while it has none."""
    labels: dict[str, float] = {}
    rows = zip(names_in(table, "face"), table.text("label"), table.numbers("label", otherwise=0), strict=True)
    for index, (face, text, label) in enumerate(rows):
        if not (abs(label) == 1 or np.isnan(label) or name_key(text) in _NO_GENDER):
            raise table.error(index, "label", f"{text[:60]!r} is not -1, 1, non_binary, not_face or empty")
        if not np.array_equal(labels.setdefault(face, label), label, equal_nan=True):
            raise table.error(index, "face", f"{face!r} has another label on an earlier row")
    return labels


def _read_manifest(path: Path, spellings: dict[str, str]) -> pd.DataFrame:
    """The faces with their categories, in the spelling of the first manifest to have each, and any ranks."""
    table = read_table(path, expect=("face", "category"))
    run = pd.DataFrame({column: names_in(table, column) for column in ("face", "category")}, dtype=object)
    for column in run:
        if (run[column] == "").any():
            raise table.error(int((run[column] == "").argmax()), str(column), "is empty")
    run["category"] = [spellings.setdefault(name_key(name), name) for name in run["category"]]
    if table.has("rank"):
        run["rank"] = table.numbers("rank")
        if len(wrong := np.flatnonzero(~(run["rank"] >= 1))):
            raise table.error(int(wrong[0]), "rank", "needs a number from 1")
    return run.drop_duplicates(["face", "category"])
