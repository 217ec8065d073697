"""Real data, against the values that the R packages iatgen, implicitMeasures and IAT give."""

import csv

import numpy as np
import pytest

from iat.formats.files import read_samples
from iat.formats.options import Options
from iat.reliability import split_halves, summarise
from iat.scoring import BLOCKS, treated_latencies
from tests.iat.helpers import run

VARIANTS = {
    "d1": "default",
    "d2": "fast400",
    "d3": "pen2sd",
    "d4": "pen600",
    "d5": "fast400_pen2sd",
    "d6": "fast400_pen600",
}
INQUISIT = {
    "participant": "subject",
    "block": "blockcode",
    "latency": "latency",
    "correct": "correct",
    "stimulus": "trialcode",
    "compatible": "PracticeWhitegood,TestWhitegood",
    "incompatible": "PracticeWhitebad,TestWhitebad",
}
REMINDERS = [("trialcode", "reminder"), ("trialcode", "reminder1")]
SETS = [
    "inquisit-race",
    "project-implicit-math-gender",
    "qualtrics-global-national-pilot",
    "qualtrics-global-national-preview",
    "qualtrics-legacy-flowers-insects",
]
SUMMARY = {
    "people": "n_rows",
    "complete": "n_not_skipped",
    "scored": "n_scored",
    "too_fast": "dropped_fast_count",
    "too_fast_rate": "dropped_fast_rate",
    "timeouts": "timeout_count",
    "timeout_rate": "timeout_rate",
    "below_floor_rate": "fasttrial_rate",
    "error_rate": "error_rate",
    "mean_d": "mean_D",
    "sd_d": "sd_D",
    "split_half_r": "split_half_r",
    "reliability": "reliability",
    "alpha_practice": "alpha_prac",
    "alpha_critical": "alpha_crit",
    "alpha": "alpha_total",
}
PER_PERSON = {
    "error_rate": "error_rate",
    "d_practice": "D_prac",
    "d_critical": "D_crit",
    "sd_practice": "sd_prac",
    "sd_critical": "sd_crit",
    **{f"mean_{block}": "mean_" + block.replace("practice", "prac").replace("critical", "crit") for block in BLOCKS},
}


@pytest.fixture(params=SETS)
def folder(request, reference):
    return reference / "iat" / request.param


def expected(path):
    with path.open(newline="") as file:
        return [{name.removeprefix("iatgen_"): value for name, value in row.items()} for row in csv.DictReader(file)]


def command(folder, *options):
    if folder.name == "inquisit-race":
        options += tuple(f"--{name}={value}" for name, value in INQUISIT.items())
        options += tuple(f"--skip={column}={value}" for column, value in REMINDERS)
    result = run(next(folder.glob("input.*")), *options)
    assert result.exit_code == 0, result.stderr
    return zip(result.rows, expected(folder / "expected.csv"), strict=True)


def close(text):
    return pytest.approx(float(text), abs=1e-9, rel=0)


@pytest.mark.parametrize("algorithm", VARIANTS)
def test_everyone_gets_the_reference_d_or_none(folder, algorithm):
    columns = {f"D_{VARIANTS[algorithm]}", f"implicitMeasures_{algorithm.upper()}", f"IAT_{algorithm.upper()}"}
    for ours, theirs in command(folder, "--algorithm", algorithm):
        if theirs["id"]:
            assert ours["participant"] == theirs["id"]
        if theirs["skipped"] == "TRUE":
            assert ours["excluded"] in ("no trials", "missing block", "unfinished block")
            assert ours["d"] == ""
        elif theirs["dropped_fast"] == "TRUE":
            assert (ours["excluded"], ours["d"]) == ("too fast", "")
        else:
            assert ours["excluded"] == ""
            assert columns & theirs.keys()
            for column in columns & theirs.keys():
                assert float(ours["d"]) == close(theirs[column]), column


def test_each_persons_other_figures_agree(folder):
    for ours, theirs in command(folder, "--algorithm", "d1"):
        for name, column in PER_PERSON.items():
            assert (ours[name] == "") if theirs[column] == "NA" else (float(ours[name]) == close(theirs[column]))


def test_the_summary_and_the_halves_agree(folder):
    options = Options(**INQUISIT, skip=REMINDERS) if folder.name == "inquisit-race" else Options()
    (sample,) = read_samples(list(folder.glob("input.*")), options)
    trials = sample.responses.trials(np.arange(len(sample.participants)))
    algorithms = {variant: algorithm for algorithm, variant in VARIANTS.items()}
    for theirs in expected(folder / "expected-summary.csv"):
        ours = summarise(trials, algorithms[theirs["variant"]])
        assert {name: getattr(ours, name) for name in SUMMARY} == {
            name: close(theirs[column]) for name, column in SUMMARY.items()
        }
    halves = split_halves(trials, treated_latencies(trials, "d1"))
    for odd, even, theirs in zip(*halves, expected(folder / "expected.csv"), strict=True):
        if theirs["D_odd"] != "NA":
            assert (odd, even) == (close(theirs["D_odd"]), close(theirs["D_even"]))
