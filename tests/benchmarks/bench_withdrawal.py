"""Withdrawals from a study of 6,000, while others answer on the same server.

The others do nothing but send answers, each of which needs the write lock. The clock runs until the last person is
erased from the disk. Then the data folder is searched for them.
"""

import secrets
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np

from experiment.design.loading import BUNDLED, DEFAULT_STUDY, read_study
from experiment.settings import DATABASE_FILE
from experiment.storage.database import WAIT_SECONDS
from tests.benchmarks.large_study import PARTICIPANTS, large_study
from tests.benchmarks.running import run_on_disk, serving_quietly
from tests.benchmarks.targets import verdict
from tests.benchmarks.usage import watching
from tests.wire import person_at

OTHERS = 5
PAUSE_SECONDS = 0.2
WITHDRAWALS = 3


def ask(data, query):
    with closing(sqlite3.connect(data / DATABASE_FILE)) as database:
        return database.execute(query).fetchall()


@contextmanager
def others_answering(url, study):
    """Yields the milliseconds of their answers. Each goes through the rounds, and then comes again as someone new."""
    done, milliseconds = threading.Event(), []

    def take_part():
        while not done.is_set():
            person, page = person_at("upload", url, study, secrets.token_hex(12))
            while page.step.startswith(("upload", "rating")) and not done.wait(PAUSE_SECONDS):
                start = time.perf_counter()
                page = person.answer(page)
                milliseconds.append(1000 * (time.perf_counter() - start))

    with ThreadPoolExecutor(OTHERS) as pool:
        running = [pool.submit(take_part) for _ in range(OTHERS)]
        try:
            time.sleep(2)
            milliseconds.clear()
            yield milliseconds
        finally:
            done.set()
        for each in running:
            each.result()


def show(name, milliseconds):
    median, p95, slowest = np.percentile(milliseconds, [50, 95, 100])
    print(f"{name:28}{len(milliseconds):9,}{median:9.0f}{p95:9.0f}{slowest:9,.0f}", flush=True)


def withdraw_all(url, data, leaving):
    """Returns the seconds until they are erased, and the server's seconds of processor."""
    start = time.perf_counter()
    with watching(url) as usage:
        for person in leaving:
            person.browser.submit(person.browser.open("/withdraw"), {}, path="/withdraw")
        while ask(data, "SELECT erasing FROM site") != [("[]",)]:
            if time.perf_counter() - start > 1200:
                raise TimeoutError("the erasing did not end")
            time.sleep(0.5)
    return time.perf_counter() - start, usage.cpu_seconds


def found_in(data, names):
    files = [path.read_bytes() for path in data.glob(f"{DATABASE_FILE}*")]
    return [name for name in names if any(name.encode() in file for file in files)]


def measure(settings):
    data, study = settings.data, read_study(BUNDLED / DEFAULT_STUDY / "study.toml").study
    names = [secrets.token_hex(12) for _ in range(WITHDRAWALS)]
    print(f"{'milliseconds of the others':28}{'answers':>9}{'median':>9}{'p95':>9}{'slowest':>9}")
    with serving_quietly(settings) as url:
        leaving = [person_at("iat", url, study, name)[0] for name in names]
        assert found_in(data, names) == names
        before = (data / DATABASE_FILE).stat().st_size
        with others_answering(url, study) as undisturbed:
            time.sleep(15)
        show("nobody withdraws", undisturbed)
        with others_answering(url, study) as meanwhile:
            seconds, processor = withdraw_all(url, data, leaving)
        show(f"{WITHDRAWALS} withdraw", meanwhile)
        found, after = found_in(data, names), (data / DATABASE_FILE).stat().st_size
        sound = ask(data, "PRAGMA integrity_check") == [("ok",)]
    print(
        f"Erased from among {PARTICIPANTS:,} after {seconds:.0f} s, in which the server took {processor:.0f} s of CPU"
    )
    print(f"The database's file went from {before / 1e6:,.0f} to {after / 1e6:,.0f} MB")
    return [
        verdict(
            f"Every answer is saved at its first try, within {WAIT_SECONDS} s", max(meanwhile) <= 1000 * WAIT_SECONDS
        ),
        verdict("Their ids are nowhere in the database's files, which are sound", sound and not found),
    ]


def main(folder):
    return all(measure(large_study(folder / "data")))


if __name__ == "__main__":
    run_on_disk(main)
