"""The whole report, from start-up to the last figure, on the bundled study with its follow-up and labels.

That of 600 participants is timed beside the earlier release's. That of 6,000 is held to its memory; an argument
gives another number, which must be a multiple of 16.
"""

import sys
from statistics import median

from tests.analysis import exports, synthetic
from tests.benchmarks import earlier
from tests.benchmarks.commands import Cost, run_command, run_module
from tests.benchmarks.large_study import PARTICIPANTS, earlier_large_study, environment_for, large_study
from tests.benchmarks.running import run_on_disk
from tests.benchmarks.targets import verdict

USUAL, ORIGINALS = 600, 20
TIMES_FASTER = 2.5
TRIES = 3
MEGABYTES = 700


def beside_earlier(folder):
    """The releases take turns, so that a change in the machine's speed meets both."""
    earlier_large_study(folder / "earlier", USUAL, ORIGINALS)
    large_study(folder / "today", USUAL, ORIGINALS)
    releases = {"earlier": earlier.MODULE, "today": (sys.executable, "-m")}
    costs = {name: [] for name in releases}
    for _ in range(TRIES):
        for name, python in releases.items():
            out, variables = folder / f"{name}-report", environment_for(folder / name)
            costs[name].append(run_command(*python, "analysis.report", "--out", out, **variables))
    before, now = (Cost(*map(median, zip(*each, strict=True))) for each in costs.values())
    print(f"{USUAL} participants, live, the median of {TRIES} tries\n  {earlier.COMMIT} {before}\n  today   {now}")
    ratio, of_cpu = before.seconds / now.seconds, before.cpu_seconds / now.cpu_seconds
    words = f"  {ratio:.2f} times as fast ({of_cpu:.2f} in processor time); at least {TIMES_FASTER}"
    return verdict(words, ratio >= TIMES_FASTER)


def fits(name, *arguments, **variables):
    cost = run_module("analysis.report", *arguments, **variables)
    return verdict(f"  {name:7} {cost}; under {MEGABYTES} MB", cost.megabytes < MEGABYTES)


def of_many(folder, participants):
    """The export and the table are invented, so that no two people in them are alike."""
    out, export, table = folder / "report", folder / "export", folder / "ratings.csv"
    settings = large_study(folder / "data", participants)
    exports.invent(participants, strength_effect=0.05).write(export)
    synthetic.study(participants, strength_effect=0.05).to_csv(table, index=False)
    print(f"{participants:,} participants")
    return [
        fits("live", "--out", out, **environment_for(settings.data)),
        fits("export", export, "--out", out),
        fits("table", table, "--out", out),
    ]


def main(folder):
    return all([beside_earlier(folder), *of_many(folder, int(sys.argv[1]) if sys.argv[1:] else PARTICIPANTS)])


if __name__ == "__main__":
    run_on_disk(main)
