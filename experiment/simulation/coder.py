"""Simulated coders. Like real ones, they know only a job's link and what its pages show them."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from flask import Flask
from sqlalchemy import select

from experiment.coding.progress import coder_count
from experiment.coding.schemes import Scheme, schemes
from experiment.coding.screening import attention_check, demographics
from experiment.common.simulated import made_up
from experiment.common.simulated.mind import Mind, stereotype
from experiment.common.simulated.nudges import Nudge, Option
from experiment.design.current import current_study
from experiment.settings import SetupError
from experiment.simulation.browser import Browser, Page, SimulationError
from experiment.spec import Study
from experiment.spec.coding import CATEGORIES
from experiment.spec.question import Grid, Question
from experiment.storage.coding_models import Job
from experiment.storage.database import db
from experiment.storage.site import is_rehearsal

ERROR_RATE = 0.06
# The third coder fails the attention check, and every twelfth after them.
CARELESS_FIRST, CARELESS_EVERY = 3, 12


@dataclass
class Coded:
    coders: int = 0
    failed_check: int = 0
    labels: int = 0

    def __str__(self) -> str:
        return (
            f"{self.coders} simulated coders gave {self.labels:,} labels; "
            f"{self.failed_check} failed the attention check."
        )


@dataclass
class Planted:
    """Effects on coded measures. `nudges` has one for each upload to move, by its content and by JOB_QUESTION."""

    nudges: dict[tuple[bytes | str, str], Nudge] = field(default_factory=dict)
    _moved: dict[tuple[bytes | str, str], Any] = field(default_factory=dict)

    def truth(
        self,
        seen: bytes | str,
        column: str,
        natural: Option,
        options: Iterable[Option],
        value: Callable[[Option], float],
    ) -> Option:
        """Return what coders tend to answer about an item. A planted effect moves it once, so that they still agree."""
        if (key := (seen, column)) not in self.nudges:
            return natural
        if key not in self._moved:
            self._moved[key] = self.nudges[key].move(natural, options, value)
        moved: Option = self._moved[key]
        return moved


class SimulatedCoder:
    def __init__(self, study: Study, job: str, path: str, browser: Browser, name: str, rng: Random) -> None:
        self.study = study
        self.scheme: Scheme = schemes(study)[job]
        self.path = path
        self.browser = browser
        self.name = name
        self.rng = rng
        self.careless = False
        self.planted = Planted()
        self.labels = 0

    def work(self) -> bool:
        """Do one batch. False if there was nothing to do."""
        page = self.browser.open(self.path, {"PROLIFIC_PID": self.name})
        while page.step and page.step != "finished":
            page = self.browser.submit(page, self.answer(page), path=self.path)
        if page.data.get("notice") not in (None, "no_work", "no_labels"):
            raise SimulationError(f"a simulated coder was turned away ({page.data['notice']})")
        return "notice" not in page.data

    def answer(self, page: Page) -> dict[str, str]:
        self.browser.wait((2.5 if "picture" in page.data else 7) * self.rng.lognormvariate(0, 0.4))
        match str(page.step).partition("-")[0]:
            case "consent":
                return {"choice": "agree"}
            case "demographics":
                asked = demographics(self.study)
                return dict(pair for each in asked for pair in each.simulate(Mind(self.rng), None, None).items())
            case "check":
                check = attention_check(self.study)
                return {check.field: next(each for each in check.options if check.fails(each) == self.careless)}
            case "item":
                self.labels += 1
                seen = self._see(page)
                return {
                    each.field: self._estimate(each, each.grid, seen) if each.grid else self._choose(each, seen)
                    for each in self.scheme.questions
                }
        return {}

    def _see(self, page: Page) -> bytes | str:
        """Return the page's item: the picture, the text or the category."""
        if "picture" in page.data:
            return self.browser.fetch(page.data["picture"])
        return page.text_of("blockquote") or page.data["subject"]

    def _choose(self, question: Question, seen: bytes | str) -> str:
        options, values = list(question.categories), list(question.categories.values())
        if self.scheme.job.is_of_uploads and len(values) == 3 and set(values) == {-1, 0, 1}:
            lean = made_up.lean_of_picture(seen) if isinstance(seen, bytes) else made_up.lean_of_text(seen)
            right = options[values.index(lean)]
        else:
            right = _truth(question.id, seen).choice([each for each in options if each != self.scheme.job.replace])
        column = self.scheme.job.column(question.id)
        right = self.planted.truth(seen, column, right, options, lambda each: question.score(each) or 0)
        if self.careless or self.rng.random() < ERROR_RATE:
            return self.rng.choice([option for option in options if option != right])
        return right

    def _estimate(self, question: Question, scale: Grid, seen: bytes | str) -> str:
        """Return a simulated answer to a numeric question. People differ more about a category than about an upload."""
        if self.scheme.job.of == CATEGORIES:
            lean = self.rng.gauss(stereotype(str(seen)), 0.25)
        else:
            usual, half = _truth(question.id, seen).uniform(-0.6, 0.6), (scale.high - scale.low) / 2
            leans, column = (each / 500 for each in range(-500, 501)), self.scheme.job.column(question.id)
            usual = self.planted.truth(seen, column, usual, leans, lambda each: scale.low + (each + 1) * half)
            lean = self.rng.gauss(usual, 0.5 if self.careless else 0.1)
        steps = round((min(1, max(-1, lean)) + 1) / 2 * (scale.high - scale.low) / scale.step)
        return f"{scale.low + steps * scale.step:.10f}"


def _truth(question_id: str, seen: bytes | str) -> Random:
    """Return the generator of what all coders tend to answer. Its seed is the item's bytes, and means nothing."""
    return Random(hashlib.sha256(question_id.encode() + (seen if isinstance(seen, bytes) else seen.encode())).digest())


def code_open_jobs(app: Flask, new_browser: Callable[[], Browser], seed: int, planted: Planted | None = None) -> Coded:
    """Send coders to each open job of a rehearsal until it has no work."""
    with app.app_context():
        if not is_rehearsal():
            raise SetupError("Simulated coders label only a rehearsal.")
        study = current_study()
        query = select(Job.name, Job.secret).where(Job.open, Job.name.in_(study.coding)).order_by(Job.name)
        jobs = [(name, secret, coder_count(name)) for name, secret in db.session.execute(query).all()]
    coded = Coded()
    for name, secret, number in jobs:
        while True:
            number += 1
            browser, rng = new_browser(), Random(f"{seed}:coder:{name}:{number}")
            coder = SimulatedCoder(study, name, f"/code/{secret}", browser, f"simulated-coder-{name}-{number}", rng)
            coder.planted = planted or Planted()
            coder.careless = number % CARELESS_EVERY == CARELESS_FIRST
            if not coder.work():
                break
            coded.coders += 1
            coded.failed_check += coder.careless
            coded.labels += coder.labels
    return coded
