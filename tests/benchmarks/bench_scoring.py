"""Scoring speed on simulated people of 120 scored trials: against pyiat, and as a whole command."""

import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd

from iat.scoring import Trials, score
from tests.benchmarks.commands import run_module
from tests.benchmarks.targets import verdict
from tests.iat.helpers import as_trials, person, qualtrics_rows, write

PEOPLE = 10_000
PYIAT = "0.2"
BUILD = Path(__file__).parents[2] / "build" / "pyiat"


def load_pyiat():
    if not (BUILD / f"pyiat-{PYIAT}.dist-info").exists():
        install = ["pip", "install", "--quiet", "--no-deps", "--target", BUILD, f"pyiat=={PYIAT}"]
        subprocess.run([sys.executable, "-m", *install], check=True)
    sys.path.append(str(BUILD))
    import pyiat

    return pyiat


def timed(function):
    """The median time of three calls, and the result."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def score_frame(frame):
    person, names = pd.factorize(frame.subject)
    trials = Trials(
        person,
        frame.pairing == "compatible",
        frame.block.isin([4, 7]),
        frame.rt,
        frame.correct == 0,
        person,
        len(names),
    )
    return score(trials, "d2").d


def against_pyiat(people):
    """Both start from the same data frame. pyiat's defaults are D2."""
    trials = as_trials(people)
    frame = pd.DataFrame(
        {
            "subject": trials.person,
            "pairing": np.where(trials.compatible, "compatible", "incompatible"),
            "block": np.where(trials.compatible, 3, 6) + trials.critical,
            "rt": trials.latency,
            "correct": 1 - trials.error,
        }
    )
    ours, our_d = timed(lambda: score_frame(frame))
    with warnings.catch_warnings(action="ignore"):
        pyiat = load_pyiat()
        arguments = ("subject", "rt", "correct", "pairing", "incompatible", "compatible")
        theirs, their_table = timed(lambda: pyiat.analyze_iat(frame, *arguments, blocks=[3, 4, 6, 7]))
    gap = np.abs(our_d - their_table.dscore.to_numpy(dtype=float)).max()
    print(f"Parsed table, {len(people):,} people: biaslab {ours:.3f} s, pyiat {PYIAT} {theirs:.2f} s")
    return [
        (f"the same D as pyiat to 1e-9 (largest difference {gap:.1e})", gap < 1e-9),
        (f"at least 10 times as fast as pyiat ({theirs / ours:.1f} times)", theirs >= 10 * ours),
    ]


def command(folder, rows, people, repeats):
    source = write(folder / "survey.csv", [*rows[:3], *islice(cycle(rows[3:]), people)])
    out = folder / "scores.csv"
    runs = [run_module("iat", "score", source, "--algorithm", "d1", output=out) for _ in range(repeats)]
    seconds, _, megabytes = np.median(runs, axis=0)
    assert pd.read_csv(out).d.notna().sum() == people
    size = source.stat().st_size / 1e6
    print(f"Qualtrics file, {people:,} people ({size:.0f} MB): {seconds:.2f} s, {megabytes:.0f} MB at the peak")
    return seconds, megabytes


def whole_command(people):
    rows = qualtrics_rows(people)
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = command(Path(folder), rows, PEOPLE, repeats=3)
        more_seconds, more_megabytes = command(Path(folder), rows, 10 * PEOPLE, repeats=1)
    growth = more_seconds / seconds, more_megabytes / megabytes
    return [
        ("the command takes under 5 s", seconds < 5),
        ("the command takes under 500 MB", megabytes < 500),
        ("ten times the people take under 600 MB", more_megabytes < 600),
        (
            "ten times the people cost at most 12 times as much (time {:.1f}, memory {:.1f})".format(*growth),
            max(growth) <= 12,
        ),
    ]


def main():
    people = [person(seed) for seed in range(PEOPLE)]
    targets = against_pyiat(people) + whole_command(people)
    for target, met in targets:
        verdict(f"  {target}", met)
    return not all(met for _, met in targets)


if __name__ == "__main__":
    sys.exit(main())
