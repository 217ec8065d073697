"""Many simulated people at once on a running server, in real time, to see how it holds."""

import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from random import Random

import httpx

from experiment.common.simulated import made_up
from experiment.simulation.browser import SimulationError
from experiment.simulation.cheats import Script, choose_cheats
from experiment.simulation.person import Person, fewest_pages
from experiment.simulation.photographs import Photographs
from experiment.simulation.remote import RemoteBrowser, Stopped, rehearsed_study, root_of
from experiment.simulation.tally import Tally

# Each person who is under way is a thread.
MAX_CONCURRENCY = 2000


@dataclass(frozen=True)
class Load:
    """The size and speed of a crowd. `pace` is 1 for people who take as long as real ones, and 0 for no pauses."""

    participants: int
    concurrency: int = MAX_CONCURRENCY
    pace: float = 0
    arrival_seconds: float = 0
    picture_kb: int | None = None
    stop_after_seconds: float | None = None
    dropout: float = 0
    seed: int = 0
    cheats: float = 0


class Crowd:
    """Simulated people for a rehearsal's server; any other is refused.

    A second crowd has new ids, and adds to the first.
    """

    def __init__(self, address: str, load: Load) -> None:
        self._root = root_of(address)
        self._study = rehearsed_study(self._root)
        self._load = load
        self._picture = Photographs(load.picture_kb).picture if load.picture_kb else made_up.picture
        self._tls = httpx.create_ssl_context()  # slow to make, so everyone shares one
        self._name = f"simulated-{secrets.token_hex(4)}"
        self._scripts = choose_cheats(load.participants, load.cheats, load.seed)
        self._stop = threading.Event()
        self.tally = Tally()

    def send(self, on_progress: Callable[[], object] = lambda: None) -> Tally:
        """Run the crowd, and return its tally.

        However it ends, requests that are under way are answered and counted.
        """
        load, rng, start = self._load, Random(self._load.seed), time.monotonic()
        arrivals = sorted(start + rng.uniform(0, load.arrival_seconds) for _ in range(load.participants))
        with ThreadPoolExecutor(load.concurrency) as pool, suppress(TimeoutError):
            try:
                people = [pool.submit(self._visit, number, arrival) for number, arrival in enumerate(arrivals, 1)]
                for person in as_completed(people, load.stop_after_seconds):
                    person.result()
                    on_progress()
            finally:
                self.stop()
        return self.tally

    def stop(self) -> None:
        self._stop.set()

    def _visit(self, number: int, arrival: float) -> None:
        if self._stop.wait(arrival - time.monotonic()):
            self.tally.add_ending("not sent")
            return
        browser = RemoteBrowser(self._root, self._tls, self._load.pace, self.tally, self._stop)
        rng = Random(f"{self._load.seed}:person:{number}")
        if cheat := self._scripts.get(number):
            person: Person = Script(self._study, browser, f"{self._name}-script-{number}", rng, cheat)
        else:
            person = Person(self._study, browser, f"{self._name}-{number}", rng, self._picture)
        try:
            with browser.client:
                ending = self._take_part(person)
            self.tally.add_ending(ending)
        except Stopped:
            self.tally.add_ending("stopped part-way")
        except SimulationError as error:
            self.tally.add_error(str(error))

    def _take_part(self, person: Person) -> str:
        if person.rng.random() < self._load.dropout:
            person.take_part(max_answers=person.rng.randrange(fewest_pages(self._study)))
            return "dropped out"
        last = person.take_part()
        if "code" not in last.ids:
            raise SimulationError("the last page showed no completion code")
        return "screened out" if "screened-out" in last.ids else "finished"
