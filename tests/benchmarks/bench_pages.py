"""Pages a second, beside oTree: the same 22 rounds of one slider, the same driver, each on its default database.

A page is one submitted answer and the next page, with any redirect between them. Everyone has joined before the clock
starts, and then answers without a pause. Each server has first served one participant, to warm it up.
"""

import asyncio
import secrets
import sqlite3
import sys
import time
from contextlib import closing

import numpy as np

from experiment.settings import DATABASE_FILE, Settings
from tests.benchmarks import otree_rival
from tests.benchmarks.driver import Client, answer_rounds
from tests.benchmarks.running import run_on_disk, serving_quietly
from tests.benchmarks.targets import verdict
from tests.benchmarks.usage import watching
from tests.studies import FILLED_IN, study_source

ROUNDS = 22
CROWDS = (1, 20, 100)
TARGET, AIM = 10, 15
SLIDERS_ONLY = {
    "conditions": [{"id": "only", "label": "Only", "searches": []}],
    "analysis": {"baseline": "only"},
    **dict.fromkeys(("iat", "follow_up", "demographics", "practice_term")),
}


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


async def measure(name, url, join, field):
    """Prints a line for each crowd, and returns the pages a second of the largest."""
    await answer_rounds((await join(url, 1))[0], field, ROUNDS)
    for participants in CROWDS:
        clients = await join(url, participants)
        with watching(url) as usage:
            start = time.perf_counter()
            seconds = np.concatenate(await asyncio.gather(*(answer_rounds(each, field, ROUNDS) for each in clients)))
            rate = len(seconds) / (time.perf_counter() - start)
        median, p95 = 1000 * np.percentile(seconds, [50, 95])
        cpu = 1000 * usage.cpu_seconds / len(seconds)
        print(f"{name:14}{participants:12}{rate:10.1f}{median:11.0f}{p95:9.0f}{cpu:17.1f}", flush=True)
    return rate


def check_stored(answers):
    sent = ROUNDS * (1 + sum(CROWDS))
    if answers != sent:
        sys.exit(f"{sent} answers were sent, but {answers} are stored")


def run_otree(folder):
    with otree_rival.serving(folder) as url:
        rate = asyncio.run(measure(f"oTree {otree_rival.VERSION}", url, join_otree, "rating"))
    check_stored(otree_rival.stored_answers(folder))
    return rate


def run_biaslab(folder):
    study = folder / "study.toml"
    study.write_text(study_source(FILLED_IN | SLIDERS_ONLY), encoding="utf-8")
    with serving_quietly(Settings(data=folder / "data", study=study)) as url:
        rate = asyncio.run(measure("biaslab", url, join_biaslab, "answer_rating"))
    with closing(sqlite3.connect(folder / "data" / DATABASE_FILE)) as database:
        check_stored(database.execute("SELECT count(*) FROM answer WHERE step = 'rating'").fetchone()[0])
    return rate


def main(folder):
    otree_rival.install()
    print(f"{'':14}{'participants':>12}{'pages/s':>10}{'median ms':>11}{'p95 ms':>9}{'CPU ms a page':>17}", flush=True)
    theirs = run_otree(folder / "otree")
    ratio = run_biaslab(folder) / theirs
    for goal, times in (("target", TARGET), ("aim", AIM)):
        verdict(f"The {goal}, {times} times oTree at {CROWDS[-1]} participants", ratio >= times)
    print(f"{ratio:.2f}")
    return ratio >= TARGET


if __name__ == "__main__":
    run_on_disk(main)
