"""One page of a participant's plan, and a participant's turn at it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from flask import url_for

from experiment.common.clock import now
from experiment.spec import Study
from experiment.spec.question import Question
from experiment.spec.step import Step
from experiment.steps.shuffles import Shuffle
from experiment.storage.database import db
from experiment.storage.models import Answer, Participant

AStep = TypeVar("AStep", bound=Step)


class PageName(NamedTuple):
    """A page as forms, the database and the export name it. `number` is its round, or the part of its step."""

    step: str
    number: int
    wave: int
    retry: bool = False

    def __str__(self) -> str:
        return f"{self.step}-{self.number}-{self.wave}{'-retry' if self.retry else ''}"

    @classmethod
    def parse(cls, name: str) -> "PageName":
        step, number, wave, *retry = name.split("-")
        return cls(step, int(number), int(wave), bool(retry))


class Page(NamedTuple, Generic[AStep]):
    """`round` is 0 outside a repeat and in a practice round. `part` numbers the pages of a step that has several."""

    step: AStep
    wave: int
    round: int = 0
    rounds: int = 0
    item: str | None = None
    part: int = 0
    # The second try at a check that was failed.
    retry: bool = False

    @property
    def name(self) -> PageName:
        return PageName(self.step.id, self.part or self.round, self.wave, self.retry)

    @property
    def is_practice(self) -> bool:
        return bool(self.rounds) and not self.round


@dataclass(frozen=True)
class Turn(Generic[AStep]):
    """A participant at one of their pages."""

    study: Study
    participant: Participant
    page: Page[AStep]

    @property
    def step(self) -> AStep:
        return self.page.step

    @property
    def seconds(self) -> float:
        """How long they have been at this page."""
        return max(0.0, round((now() - self.participant.step_since).total_seconds(), 3))

    @cached_property
    def values(self) -> dict[str, object]:
        """The placeholders that the texts of this page may use, beside the study's own."""
        page = self.page
        own: dict[str, object] = {"item": page.item, "round": page.round, "rounds": page.rounds} if page.rounds else {}
        if not own and (rounds := self.study.timelines.first_rounds(self.participant.condition, page.wave)):
            own = {"rounds": rounds}
        return {**self.study.condition(self.participant.condition).values, **own}

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The page's questions by their keys in the study. A second try has only the checks that were failed."""
        asked = {key: self.study.questions[key] for key in self.step.asks}
        if not self.page.retry:
            return asked
        first = db.session.get_one(Answer, (self.participant.id, self.page.wave, self.step.id, self.page.round, 1))
        return {key: each for key, each in asked.items() if each.after(first.answers[each.id]) == "retry"}

    @property
    def mark(self) -> str:
        """Stands for this step and round in the addresses of its pictures, and tells nothing about them."""
        place = f"{self.participant.seed}:{self.step.id}:{self.page.round}:{self.page.wave}"
        return hashlib.sha256(place.encode()).hexdigest()[:16]

    def picture_url(self, number: int) -> str:
        return url_for("taking_part.picture", mark=self.mark, number=number)

    def hand(self, name: str) -> list[str]:
        """The cards that were dealt to them under that name."""
        cards: list[str] = self.participant.dealt[name]
        return cards

    def in_order(self, question: Question | None = None) -> list[str]:
        """Return the keys of the page's questions, or the entries of one of them, in this participant's order."""
        if question:
            return Shuffle(self.step.id, question.id, question.entries).as_shown(self.participant.dealt)
        keys = Shuffle(self.step.id, None, self.step.asks).as_shown(self.participant.dealt)
        return [key for key in keys if key in self.questions]
