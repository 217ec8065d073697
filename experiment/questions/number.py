"""The question of the kind `number`."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from experiment.common.manuscript.phrases import figure
from experiment.common.refusals import BadAnswer
from experiment.questions.numeric import Numeric, exact
from experiment.spec.numbers import marks_of, typed_readings
from experiment.spec.question import Speaker
from iat.tables.numerals import is_ambiguous


class NumberBox(Numeric):
    """A box to type a number in, as the study's `language` writes it."""

    # A number that is typed is mostly an age or a count.
    is_personal: ClassVar[bool] = True
    simulated_shape: ClassVar[tuple[float, float]] = (1.5, 5)

    kind: Literal["number"]

    @property
    def has_clear_button(self) -> bool:
        return False

    def parse(self, raw: str, language: str) -> float:
        """Read a typed number, with a decimal point or comma, thousands marks, and the digits of any script."""
        meanings = typed_readings(raw)
        value = self._meant(meanings, language) if is_ambiguous(meanings) else next(iter(meanings.values()), None)
        return self._on_scale(value, language)

    def _meant(self, meanings: Mapping[str, float], language: str) -> float:
        """Read a number such as 45,000 as the language does, unless someone could well have meant the other."""
        (mark, small), (_, large) = sorted(meanings.items(), key=lambda each: abs(each[1]))
        marks = marks_of(language)
        has_thousandths = (100 * exact(self.step)).denominator > 1
        if mark == marks.thousands and not (has_thousandths and self.has(small)):
            return large
        if mark == marks.decimal and (has_thousandths or not self.has(large)):
            return small
        raise BadAnswer("error_number_unclear")

    def answer_in_words(self, speaker: Speaker) -> str:
        return f"a typed number from {figure(self.min)} to {figure(self.max)}"
