"""Invented factorial studies with no effect, in which the groups differ in size and in variance."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.live import read_plan
from tests.studies import changed

KNOWN = Path(__file__).parent / "known/factorial/export"
# The smallest groups vary the most, which is what misleads a test that pools variances.
WEIGHTS = {"factors.0.levels.1.weight": 2, "factors.0.levels.2.weight": 3, "factors.1.levels.1.weight": 2}
SPREAD = {"none": 2, "low": 1.4, "high": 1, "plain": 1.3, "vivid": 1}
ANALYSIS = {
    "analysis.outcomes": [
        {"id": "guess", "label": "guess", "measure": "after.guess", "before": "before.guess", "against": 0},
        {"id": "trust", "label": "trust", "measure": "survey.trust"},
        {"id": "later", "label": "later trust", "measure": "survey.trust", "wave": 2},
    ],
    "analysis.models": [
        {
            "id": "rounds",
            "label": "A",
            "outcome": "after.guess",
            "terms": ["frame", "find.photos_looks"],
            "by_item": True,
        },
        {"id": "people", "label": "B", "outcome": "survey.trust", "terms": ["frame", "about.age", "frame:about.age"]},
    ],
    "analysis.primary": [{"outcome": "guess", "contrast": "any"}],
    "steps.survey.questions": ["trust"],
}


@cache
def plan():
    return read_plan(changed((KNOWN / "study.toml").read_text(), WEIGHTS | ANALYSIS), "")


def dataset(participants, seed):
    """The guess and later trust vary as SPREAD says. First trust varies only with the frame. The guess is skewed."""
    rng, n = np.random.default_rng(seed), participants
    block = np.repeat(list(plan().weights), list(plan().weights.values()))
    condition = rng.permuted(np.tile(block, (-(-n // len(block)), 1)), axis=1).ravel()[:n]
    dose, frame = np.array([[SPREAD[level] for level in each.split("-")] for each in condition]).T

    def sometimes(values):
        return pd.Series(values).mask(rng.random(n) < 0.08)

    people = pd.DataFrame(
        {
            "condition": condition,
            "finished": True,
            "exclusion": "",
            "block": np.arange(n) // len(block),
            "survey.trust": rng.normal(0, frame),
            "survey.trust.wave2": rng.normal(0, dose * frame),
            "about.age": sometimes(18 + rng.gamma(3, 7, n)),
            "about.region": sometimes(rng.choice(["South", "North", "West"], n, p=[0.5, 0.3, 0.2])),
            "about.student": rng.choice(["Yes", "No"], n, p=[0.3, 0.7]),
        }
    )
    who, item = np.arange(n).repeat(3), rng.random((n, 4)).argsort(axis=1)[:, :3].ravel()
    before = rng.normal(size=n)[who] + rng.normal(0, 0.5, len(who))
    noise = (rng.gamma(4, 0.5, n) - 2)[who] + rng.normal(0, 0.7, len(who))
    rounds = pd.DataFrame({"participant": who, "condition": condition[who], "item": item, "before.guess": before})
    rounds["after.guess"] = (before + noise) * (dose * frame)[who] + (item - 1.5) / 2
    rounds["find.photos_looks"] = rng.normal(size=n)[who] + rng.normal(size=len(who)) + item
    answers = pd.DataFrame({"participant": people.index, "wave": 1, "step": "gate", "round": 0, "question": "sum"})
    answers["value"] = np.where(rng.random(n) < 0.2, 5, 7)
    return Dataset(plan(), people, rounds, source="", hashes={}, answers=answers)
