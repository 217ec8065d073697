"""The question of the kind `slider`."""

from collections.abc import Iterable
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from experiment.common.manuscript.phrases import figure
from experiment.questions.numeric import Numeric, exact
from experiment.spec.markup import plain
from experiment.spec.mistakes import Key
from experiment.spec.parts import Words
from experiment.spec.question import Speaker
from iat.tables.numerals import readings


class Slider(Numeric):
    """A line to click on. It has no thumb, and is no answer, until it is touched."""

    is_rating: ClassVar[bool] = True

    kind: Literal["slider"]
    left: Words = Field(title="Label of the low end")
    """The label of the low end."""
    right: Words = Field(title="Label of the high end")
    """The label of the high end."""
    middle: Words | None = Field(default=None, title="Label of the middle")
    """The label of a button that chooses the exact middle."""

    @property
    def texts(self) -> Iterable[tuple[Key, str]]:
        return [*super().texts, *(((key,), getattr(self, key) or "") for key in ("left", "right", "middle"))]

    @property
    def midpoint(self) -> float:
        return float((exact(self.min) + exact(self.max)) / 2)

    def parse(self, raw: str, language: str) -> float:
        """Read a slider's value, which a browser always writes with a decimal point."""
        return self._on_scale(readings(raw.strip()).get("."), language)

    @model_validator(mode="after")
    def _middle_can_be_chosen(self) -> Self:
        if self.middle and not self.has(self.midpoint):
            raise ValueError("it has a middle label, but no step falls halfway between min and max")
        return self

    @property
    def ends(self) -> tuple[str, str]:
        return plain(self.left), plain(self.right)

    @property
    def meaning(self) -> str:
        return "{} The ends are labelled “{}” and “{}”.".format(super().meaning, *self.ends)

    def answer_in_words(self, speaker: Speaker) -> str:
        low, high = f"{figure(self.min)} ({speaker.quote(self.left)})", figure(self.max)
        middle = f", with a button for the middle ({speaker.quote(self.middle)})" if self.middle else ""
        return f"given on a slider from {low} to {high} ({speaker.quote(self.right)}){middle}"
