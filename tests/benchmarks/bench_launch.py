"""Launch day on the bundled study and the default server, with the simulated people on the same machine.

1,500 people arrive within two minutes and work at a human pace for ten, with photographs of 300 kB, while 100 more
uploads trickle in.
"""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from random import Random

from experiment.design.loading import read_study
from experiment.settings import DATABASE_FILE, Settings
from experiment.simulation.crowd import Crowd, Load
from experiment.simulation.photographs import Photographs
from tests.benchmarks.running import run_on_disk, serving_quietly
from tests.benchmarks.targets import verdict
from tests.benchmarks.usage import watching
from tests.studies import FILLED_IN, study_source
from tests.wire import Post, person_at

LAUNCH = Load(participants=1500, pace=1, arrival_seconds=120, picture_kb=300, stop_after_seconds=600)
SLOW_BYTES_A_SECOND = 300
SLOW_UPLOADS = 100
P95_MS = 300
MEGABYTES = 600


@contextmanager
def rehearsing(folder, changes):
    """Yields a new server's address, and its study."""
    folder.mkdir()
    settings = Settings(data=folder / "data", study=folder / "study.toml")
    settings.study.write_text(study_source(FILLED_IN | changes), encoding="utf-8")
    with serving_quietly(settings, "--rehearsal") as url:
        yield url, read_study(settings.study).study


def ask(folder, query):
    with closing(sqlite3.connect(folder / "data" / DATABASE_FILE)) as database:
        return database.execute(query).fetchall()


@contextmanager
def slow_uploads(url, study):
    """People who each send a photograph very slowly, and the rest of it after the block. Yields their statuses."""
    people = (person_at("upload", url, study, f"slow-{number}") for number in range(SLOW_UPLOADS))
    files = {"image": ("image", Photographs(300).picture("", 0, Random(0)))}
    # Those who are asked for a text send one, and the same file beside it.
    posts = [Post(person, page, {"text": "A simulated text."}, files) for person, page in list(people)]
    done, statuses = threading.Event(), []

    def trickle():
        sent = 0
        while not done.wait(1):
            for post in posts:
                post.send(post.body[sent : sent + SLOW_BYTES_A_SECOND])
            sent += SLOW_BYTES_A_SECOND
        for post in posts:
            post.send(post.body[sent:])
            statuses.append(post.status())

    with ThreadPoolExecutor(1) as background:
        trickling = background.submit(trickle)
        try:
            yield statuses
        finally:
            done.set()
        trickling.result()


def launch(folder):
    print(f"{LAUNCH.participants} people at a human pace, beside {SLOW_UPLOADS} slow uploads", flush=True)
    with (
        rehearsing(folder, {}) as (url, study),
        watching(url) as usage,
        slow_uploads(url, study) as statuses,
    ):
        tally = Crowd(url, LAUNCH).send()
    counts = dict(ask(folder, "SELECT condition, count(*) FROM participant GROUP BY condition"))
    print(f"{tally}\nBy condition: {counts}")
    print(f"The server: {usage.peak_megabytes:.0f} MB at most, {usage.cpu_seconds:.0f} s of CPU")
    return [
        verdict(
            "No errors, and everyone gets in",
            not tally.errors and sum(counts.values()) == LAUNCH.participants + SLOW_UPLOADS,
        ),
        verdict(f"p95 under {P95_MS} ms", tally.milliseconds(95) < P95_MS),
        verdict("Conditions within one of each other", max(counts.values()) - min(counts.values()) <= 1),
        verdict(f"The server under {MEGABYTES} MB", usage.peak_megabytes < MEGABYTES),
        verdict("Every slow upload is taken", statuses == [200] * SLOW_UPLOADS),
    ]


def main(folder):
    return all(launch(folder / "launch"))


if __name__ == "__main__":
    run_on_disk(main)
