"""Scripted respondents, to show what the signs of automation catch. Each gives itself away in several ways."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import cycle
from random import Random

from PIL import Image

from experiment.common.simulated import made_up
from experiment.common.simulated.mind import Mind, PictureMaker
from experiment.common.simulated.nudges import Nudge
from experiment.participants.integrity.pages import Watched
from experiment.simulation.browser import Browser
from experiment.simulation.person import Person
from experiment.spec import Study


def _one_pixel(term: str, lean: int, rng: Random) -> bytes:
    out = io.BytesIO()
    Image.new("RGB", (1, 1), tuple(rng.randbytes(3))).save(out, "PNG")
    return out.getvalue()


def _one_picture_saved_again(term: str, lean: int, rng: Random) -> bytes:
    out = io.BytesIO()
    Image.open(io.BytesIO(made_up.picture("anything", 0, Random(0)))).save(out, "JPEG", quality=rng.randrange(40, 96))
    return out.getvalue()


@dataclass(frozen=True)
class Cheat:
    """One kind of script.

    `watched` is the input that its pages report, or None for none, and `text` all that it writes.
    """

    response_ms: Callable[[Random], float]
    watched: Watched | None = None
    picture: PictureMaker = made_up.picture
    text: str = "A simulated script wrote this, as it does for everyone who runs it."
    waits: bool = True
    searches: bool = False


CHEATS = {
    "bare": Cheat(lambda _: 600, picture=_one_pixel, waits=False),
    "driven": Cheat(
        lambda rng: rng.gauss(700, 90),
        Watched(automated=True, trusted=1),
        text="Simulated: as an AI language model, I have no view of this.",
    ),
    "paced": Cheat(lambda rng: rng.uniform(450, 950), picture=_one_picture_saved_again),
    "injected": Cheat(lambda rng: rng.gauss(600, 5), Watched(synthetic=1), searches=True),
}


def choose_cheats(participants: int, share: float, seed: int) -> dict[int, Cheat]:
    """Choose which of the people, numbered from 1, are scripts. The kinds are given out in rotation."""
    numbers = Random(f"{seed}:cheats").sample(range(1, participants + 1), round(share * participants))
    return dict(zip(numbers, cycle(CHEATS.values())))


class _ScriptedMind(Mind):
    def __init__(self, rng: Random, cheat: Cheat) -> None:
        super().__init__(rng, cheat.picture)
        self.cheat = cheat
        self.check_failure_rate = 0
        self.writes = cheat.text

    def response_ms(self, mean: float) -> float:
        return self.cheat.response_ms(self.rng)


class Script(Person):
    def __init__(self, study: Study, browser: Browser, name: str, rng: Random, cheat: Cheat) -> None:
        super().__init__(study, browser, name, rng)
        self.cheat = cheat
        self.mind = _ScriptedMind(rng, cheat)

    def nudge(self, key: str) -> Nudge | None:
        return None

    def wait(self, seconds: float, *, in_full: bool = False) -> None:
        if self.cheat.waits or in_full:
            super().wait(seconds, in_full=in_full)

    def watched(self, fields: Mapping[str, str]) -> str:
        return self.cheat.watched.model_dump_json() if self.cheat.watched else ""

    def send(self, fields: Mapping[str, str], files: Mapping[str, bytes] | None = None, path: str = "/study") -> None:
        own = {"text": self.cheat.text, "clicked": "1" * self.cheat.searches}
        super().send({name: own.get(name, value) for name, value in fields.items()}, files, path)
