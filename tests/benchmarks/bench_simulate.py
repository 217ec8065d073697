"""The processor time of `biaslab simulate` on the bundled study, coders included, beside the last release's.

The two take turns, so that a change in the machine's speed falls on both. Last comes the demo, by the clock.
"""

import sys
from pathlib import Path

from tests.benchmarks import earlier
from tests.benchmarks.commands import run_command
from tests.benchmarks.running import run_on_disk
from tests.benchmarks.targets import verdict
from tests.lab import read_csv

PEOPLE, TURNS = 50, 2
TIMES = 4
DEMO_SECONDS = 60


def main(folder):
    earlier.install()
    commands = {earlier.COMMIT: earlier.PYTHON.with_name("biaslab"), "today": Path(sys.executable).with_name("biaslab")}
    seconds = dict.fromkeys(commands, 0)
    for turn in range(TURNS):
        for name, command in commands.items():
            data = str(folder / f"{name}-{turn}")
            cost = run_command(command, "simulate", "--participants", PEOPLE, "--seed", turn, BIASLAB_DATA=data)
            seconds[name] += cost.cpu_seconds
            print(f"{name:8}{PEOPLE} people: {cost}; {cost.cpu_seconds / PEOPLE:.2f} s of CPU a person", flush=True)
    ratio = seconds[earlier.COMMIT] / seconds["today"]
    demo = run_command(commands["today"], "demo", folder / "demo")
    print(f"The demo: {demo}")
    primary = [row for row in read_csv(folder / "demo/report/results.csv") if row["id"].startswith("primary.")]
    shown = [float(row["estimate"]) > 0 and float(row["p"]) < 0.05 for row in primary]
    return all(
        [
            verdict(f"{TIMES} times as fast ({ratio:.2f})", ratio >= TIMES),
            verdict(f"The demo in under {DEMO_SECONDS} s", demo.seconds < DEMO_SECONDS),
            verdict("Its four primary tests find that images strengthen the associations", shown == [True] * 4),
        ]
    )


if __name__ == "__main__":
    run_on_disk(main)
