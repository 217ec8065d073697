"""The question of the kind `note`."""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

from pydantic import model_validator

from experiment.common.simulated.mind import Mind
from experiment.common.simulated.nudges import Nudge
from experiment.spec.expressions.checking import Type
from experiment.spec.expressions.tree import ExpressionError
from experiment.spec.mistakes import Mistake, refuse
from experiment.spec.question import Part, Question, Value


class Note(Question):
    """A text between questions, in Markdown. It takes no answer, and stays in its place on a shuffled page."""

    kind: Literal["note"]

    @model_validator(mode="after")
    def _has_no_keys_of_an_answer(self) -> Self:
        keys = ("optional", "stable", "valid_if", "message")
        refuse(Mistake((key,), "a note takes no answer") for key in keys if getattr(self, key))
        return self

    @property
    def fields(self) -> list[str]:
        return []

    @property
    def is_single(self) -> bool:
        return False

    def read(self, form: Mapping[str, str], language: str) -> Value:
        return None

    def type_of(self, statement: str) -> Type:
        raise ExpressionError(f"{self.id} is a note, and has no answer")

    def parts(self, answer: Value) -> Iterable[Part]:
        return []

    def simulate(self, mind: Mind, item: str | None, nudge: Nudge | None) -> dict[str, str]:
        return {}
