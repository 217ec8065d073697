"""An invented export of the bundled study, written directly, which is far quicker than rehearsing it."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from experiment.design.loading import bundled_path
from iat.design import DEFAULT_LENGTHS
from tests.analysis import synthetic

CONDITIONS = np.array(["image", "news_text", "control", "neutral_text"])
_PAIRINGS = np.array(["", "", "compatible", "compatible", "", "incompatible", "incompatible"])


@dataclass
class Export:
    """Change any part, then write it."""

    participants: pd.DataFrame
    ratings: pd.DataFrame
    iat_trials: pd.DataFrame
    labels: pd.DataFrame
    study: str
    summary: dict

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("participants", "ratings", "iat_trials", "labels"):
            table = getattr(self, name)
            if "participant" in table:
                table = table[table["participant"].isin(self.participants["participant"])]
            table.to_csv(folder / f"{name}.csv", index=False)
        (folder / "study.toml").write_text(self.study, encoding="utf-8")
        (folder / "export.json").write_text(json.dumps(self.summary))
        return folder


def invent(participants=40, seed=0, **options):
    rng = np.random.default_rng(seed)
    rows = synthetic.rounds(participants, seed, **options)
    rows = rows.assign(participant=rows["participant"].map("p{:05}".format), condition=CONDITIONS[rows["condition"]])
    people = rows.groupby("participant", as_index=False)[["condition", "d", "d_follow_up", "sex"]].first()
    people = people.assign(
        status="completed",
        follow_up_status=np.where(people["d_follow_up"].notna(), "completed", ""),
        iat_order=rng.choice(["RP", "RN", "LP", "LN"], participants),
        iat_restarts=0,
        iat_pause_seconds=20.0,
        excluded=0,
        exclusion_reason="",
        withdrawal_requested=0,
        assignment_block=np.arange(participants) // 4 + 1,
        age=rng.integers(18, 80, participants),
        sex=np.array(["Female", "Male"])[people["sex"]],
        ethnicity=rng.choice(["Asian", "Black", "White"], participants),
    )
    ratings = _ratings(rows)
    summary = {"format": 1, "simulated": True, "declined": 3, "wrong_device": 2, "turned_away": 0, "withdrawn": {}}
    study = bundled_path().read_text(encoding="utf-8").replace("rounds = 22", f"rounds = {ratings['round'].max()}")
    return Export(people, ratings, _trials(people, rng), _labels(ratings, rng), study, summary)


def _ratings(rows):
    """The columns that the report never reads are here too, at their usual widths, since reading them takes time."""
    item = rows["item"].map("job {:02}".format)
    return rows[["participant", "condition", "rating"]].assign(
        round=rows.groupby("participant").cumcount() + 1,
        item=item,
        search_term=item,
        search_url="https://www.google.com/search?udm=14&q=" + item,
        search_clicked=1,
        source_url="",
        medium=np.where(rows["condition"] == "image", "image", "text"),
        upload_text=np.where(rows["condition"] == "image", "", "A simulated text, of the usual length. " * 12),
        upload_file="",
        upload_hash="0" * 64,
        upload_bytes=468,
        upload_format="",
        upload_seconds=rows["seconds"],
        rating_seconds=4.0,
        upload_label=rows["label"].astype("Int64"),
        simulated=1,
    )


def _labels(ratings, rng):
    """Two coders for each upload, and a third where the first differs from the second."""
    coded = ratings.dropna(subset="upload_label")
    item = coded["participant"] + "-" + coded["round"].astype(str)
    right = pd.DataFrame({"job": coded["medium"] + "s", "item": item, "label": coded["upload_label"], "valid": 1})
    differs = rng.random(len(right)) < 0.1
    first = right.assign(coder="a", label=right["label"].mask(differs, (right["label"] + 2) % 3 - 1))
    return pd.concat([first, right.assign(coder="b"), right[differs].assign(coder="c")], ignore_index=True)


def _trials(people, rng):
    sessions = people.melt("participant", ["d", "d_follow_up"], value_name="score").dropna()
    block = np.tile(np.repeat(np.arange(1, 8), DEFAULT_LENGTHS), len(sessions))
    each = sum(DEFAULT_LENGTHS)
    slowing = 0.3 * sessions["score"].to_numpy().repeat(each) * (block > 5)
    latency = rng.lognormal(6.7 + slowing, 0.3).round(1)
    return pd.DataFrame(
        {
            "participant": sessions["participant"].to_numpy().repeat(each),
            "wave": np.where(sessions["variable"] == "d", 1, 2).repeat(each),
            "block": block,
            "trial": np.tile(np.concatenate([np.arange(n) + 1 for n in DEFAULT_LENGTHS]), len(sessions)),
            "pairing": _PAIRINGS[block - 1],
            "category": "target_a",
            "stimulus": rng.choice(["father", "mother", "physics", "history"], len(block)),
            "side": "left",
            "first_latency_ms": latency,
            "latency_ms": latency,
            "error": (rng.random(len(block)) < 0.07).astype(int),
            "lost_focus": 0,
            "attempts": 1,
            "simulated": 1,
        }
    )


def as_released(folder):
    """Take from an export what the last release did not write."""
    summary = json.loads((folder / "export.json").read_text())
    summary["files"].remove("rounds.csv")
    (folder / "export.json").write_text(json.dumps(summary))
    (folder / "rounds.csv").unlink()
    return folder
