"""What a lab's idle studies cost, and whether its long work slows participants."""

import re
import shutil
import time

import httpx

from experiment.lab.apps import close
from experiment.settings import Settings
from experiment.simulation.tally import EVERYTHING
from experiment.web.app import create_app
from tests.benchmarks.bench_export import others_taking_part
from tests.benchmarks.running import run_on_disk
from tests.benchmarks.targets import verdict
from tests.benchmarks.usage import megabytes, processes_of
from tests.server import BIASLAB, Server
from tests.whole_lab import Member

IDLE, OPENED = 200, 20
SECONDS = 45
P95_MS = 300


def p95_of_a_crowd(url, what):
    with others_taking_part(url) as tally:
        time.sleep(SECONDS)
    requests, p95 = len(tally.seconds[EVERYTHING]), tally.milliseconds(95)
    print(f"{what}: {requests:,} requests, median {tally.milliseconds(50):.0f} ms, p95 {p95:.0f} ms")
    return verdict(f"  no errors, and p95 under {P95_MS} ms", not tally.errors and p95 < P95_MS)


def main(folder):
    lab, log = folder / "lab", folder / "server.log"
    close(create_app(Settings(data=lab / "busy"), rehearsal=True))
    with Server(None, str(lab), verb="lab", command=BIASLAB, log=log) as server:
        ada = Member(None, "Ada")
        ada.client = httpx.Client(base_url=server.url, follow_redirects=True, timeout=60)
        ada.accept(re.search(r"http://\S+/invitation/\S+", log.read_text())[0])

        def memory(what):
            start = time.perf_counter()
            ada.get("/")
            took = 1000 * (time.perf_counter() - start)
            print(f"{what}: {megabytes(processes_of(server.url)):.0f} MB; the list of studies takes {took:.0f} ms")

        memory("One study")
        for number in range(IDLE):
            shutil.copytree(lab / "busy", lab / f"idle{number}")
        memory(f"{IDLE} more, idle")
        start = time.perf_counter()
        for number in range(OPENED):
            ada.get(f"/s/idle{number}/").raise_for_status()
        print(f"A study's first page takes {1000 * (time.perf_counter() - start) / OPENED:.0f} ms")
        memory(f"{OPENED} of them opened in one worker")

        alone = p95_of_a_crowd(f"{server.url}/s/busy", "Participants alone")
        ada.post("/studies", {"name": "draft", "example": "gender"})
        ada.post("/studies/draft/rehearsal", {"participants": 1000})
        beside = p95_of_a_crowd(f"{server.url}/s/busy", "Beside a rehearsal")
        return alone and beside and "are taking part" in ada.get("/studies/draft/rehearsal/progress").text


if __name__ == "__main__":
    run_on_disk(main)
