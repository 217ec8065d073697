"""Pages a second, beside oTree: the same 22 rounds of one slider, the same driver, each on its default database.

A page is one submitted answer and the next page, with any redirect between them. Everyone has joined before the clock
starts, and then answers without a pause. Each server has first served one participant, to warm it up.
The two take turns, so that a change in the machine's speed meets both. biaslab's runs are short, so it has more.
"""

import asyncio
import secrets
import sqlite3
import sys
import time
from collections import defaultdict
from contextlib import closing

import numpy as np

from experiment.settings import DATABASE_FILE, Settings
from tests.benchmarks import otree_rival
from tests.benchmarks.driver import Client, answer_rounds
from tests.benchmarks.running import run_on_disk, serving_quietly
from tests.benchmarks.targets import verdict
from tests.benchmarks.usage import watching
from tests.studies import FILLED_IN, ROUNDS_ONLY, only, study_source

ROUNDS = 22
CROWDS = (1, 20, 100)
TURNS = 2
TARGET, AIM = 10, 15
SLIDERS_ONLY = only() | ROUNDS_ONLY


async def join_biaslab(url, participants):
    clients = [Client(url) for _ in range(participants)]
    for client in clients:
        await client.open(f"/?PROLIFIC_PID={secrets.token_hex(12)}")
        await client.submit({"choice": "agree"})
        await client.submit({})
        client.hang_up()
    return clients


async def join_otree(url, participants):
    path, clients = otree_rival.new_session(url, participants), [Client(url) for _ in range(participants)]
    for client in clients:
        await client.open(path)
        client.hang_up()
    return clients


class Rival:
    """A running server. `runs` has, for each size of crowd, the seconds, the CPU seconds and each page's seconds."""

    def __init__(self, name, url, join, field):
        self.name, self.url, self.join, self.field, self.runs = name, url, join, field, defaultdict(list)
        asyncio.run(self._crowd(1))  # to warm it up

    def serve(self, participants):
        self.runs[participants].append(asyncio.run(self._crowd(participants)))

    async def _crowd(self, participants):
        clients = await self.join(self.url, participants)
        with watching(self.url) as usage:
            start = time.perf_counter()
            pages = await asyncio.gather(*(answer_rounds(each, self.field, ROUNDS) for each in clients))
            seconds = time.perf_counter() - start
        return seconds, usage.cpu_seconds, np.concatenate(pages)

    def show(self, participants):
        """Prints a line, and returns the pages a second."""
        seconds, cpu, pages = zip(*self.runs[participants], strict=True)
        each, pages = [len(pages[0]) / one for one in seconds], np.concatenate(pages)
        rate, (median, p95) = len(pages) / sum(seconds), 1000 * np.percentile(pages, [50, 95])
        figures = f"{rate:10.1f}{median:11.0f}{p95:9.0f}{1000 * sum(cpu) / len(pages):17.1f}"
        print(f"{self.name:14}{participants:12}{figures}   {min(each):.1f} to {max(each):.1f}")
        return rate

    def check_stored(self, answers):
        sent = ROUNDS * (1 + sum(people * len(runs) for people, runs in self.runs.items()))
        if answers != sent:
            sys.exit(f"{sent} answers were sent to {self.name}, but {answers} are stored")


def main(folder):
    otree_rival.install()
    study = folder / "study.toml"
    study.write_text(study_source(FILLED_IN | SLIDERS_ONLY), encoding="utf-8")
    settings = Settings(data=folder / "data", study=study)
    with otree_rival.serving(folder / "otree") as their_url, serving_quietly(settings) as our_url:
        otree = Rival(f"oTree {otree_rival.VERSION}", their_url, join_otree, "rating")
        biaslab = Rival("biaslab", our_url, join_biaslab, "answer_rating")
        for participants in CROWDS:
            for rival in [biaslab, biaslab, otree] * TURNS + [biaslab, biaslab]:
                rival.serve(participants)
    otree.check_stored(otree_rival.stored_answers(folder / "otree"))
    with closing(sqlite3.connect(settings.data / DATABASE_FILE)) as database:
        biaslab.check_stored(database.execute("SELECT count(*) FROM answer WHERE step = 'rating'").fetchone()[0])
    print(f"{'':14}{'participants':>12}{'pages/s':>10}{'median ms':>11}{'p95 ms':>9}{'CPU ms a page':>17}   by run")
    theirs, ours = ([rival.show(participants) for participants in CROWDS][-1] for rival in (otree, biaslab))
    for goal, times in (("target", TARGET), ("aim", AIM)):
        verdict(f"The {goal}, {times} times oTree at {CROWDS[-1]} participants", ours / theirs >= times)
    print(f"{ours / theirs:.2f}")
    return ours / theirs >= TARGET


if __name__ == "__main__":
    run_on_disk(main)
