"""The question of the kind `choice`."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from experiment.common.manuscript.phrases import figure, listed
from experiment.common.simulated import population
from experiment.common.simulated.mind import Mind
from experiment.common.simulated.nudges import Nudge
from experiment.questions.checkable import Checkable
from experiment.questions.options import WithOptions
from experiment.spec.measure import Measure
from experiment.spec.mistakes import Mistake, refuse, undefined
from experiment.spec.parts import Number, OneOrMore, WordList, as_list
from experiment.spec.question import Input, Part, Speaker, Value


class Choice(WithOptions, Checkable):
    """Options to choose one of, or several."""

    kind: Literal["choice"]
    values: tuple[Number, ...] = Field(default=(), title="Numbers of the options")
    """A number for each option, which makes the question numeric. With `multiple`, the score is their sum."""
    multiple: bool = Field(default=False, title="Several answers")
    """Whether several options may be chosen."""
    shuffle: bool = False
    """Whether each participant gets the options in an order of their own."""
    expect: Annotated[WordList, OneOrMore] | None = Field(default=None, title="Right answer")
    """The right option, which makes the question a check. With `multiple`, a list of all the right ones."""

    @model_validator(mode="after")
    def _keys_fit_the_options(self) -> Self:
        if self.values and len(self.values) != len(self.options):
            refuse([Mistake(("values",), f"there are {len(self.values)} for {len(self.options)} options")])
        refuse(undefined(("expect",), self.expect or (), self.options))
        if self.expect is not None and len(self.expect) != 1 and not (self.multiple and self.expect):
            refuse([Mistake(("expect",), "it must be one option, or several if the question has multiple = true")])
        return self

    @property
    def entries(self) -> tuple[str, ...]:
        return self.options

    @property
    def is_shuffled(self) -> bool:
        return self.shuffle

    @property
    def categories(self) -> dict[str, float | None]:
        return dict(zip(self.options, self.values or [None] * len(self.options), strict=True))

    @property
    def is_single(self) -> bool:
        return not self.multiple

    def read(self, form: Mapping[str, str], language: str) -> Value:
        if not self.multiple:
            return super().read(form, language)
        ticked = [option for number, option in enumerate(self.options) if form.get(f"{self.field}.{number}")]
        return ticked or self._declined()

    def inputs(self, statement: str) -> list[Input]:
        (whole,) = super().inputs(statement)
        boxes = [whole._replace(field=f"{self.field}.{number}") for number in range(len(self.options))]
        return boxes if self.multiple else [whole]

    def fails(self, answer: Value) -> bool:
        return self.expect is not None and set(as_list(answer)) != set(self.expect)

    def when_mistakes(self, wanted: Iterable[str | float]) -> Iterable[Mistake]:
        return undefined((), wanted, self.options)

    def passing(self, answers: set[str | float]) -> set[str | float]:
        return answers & set(self.expect or ()) if self.can_screen_out else answers

    def parts(self, answer: Value) -> Iterable[Part]:
        values = self.categories
        return [Part(None, option, values.get(option)) for option in as_list(answer)]

    def measured(self, answer: Value) -> float | str | None:
        return self.score(answer) if self.values else answer and "; ".join(as_list(answer))

    def measure(self, step_id: str) -> Measure:
        expect = frozenset(self.expect) if self.expect else None
        if not (values := sorted(self.values)):
            return self._measure(step_id, options=self.options, expect=expect)
        sums = sum(value for value in values if value < 0), sum(value for value in values if value > 0)
        scale = (sums[0] or values[0], sums[1] or values[-1]) if self.multiple else (values[0], values[-1])
        neutral = 0.0 if values == sorted(-value for value in values) else None
        return self._measure(step_id, scale=scale, neutral=neutral, values=self.categories, expect=expect)

    @property
    def meaning(self) -> str:
        options = (option if value is None else f"{option} = {value:g}" for option, value in self.categories.items())
        which = ("The sum over any" if self.values else "Any") if self.multiple else "One"
        return f"{super().meaning} {which} of: {'; '.join(options)}."

    def answer_in_words(self, speaker: Speaker) -> str:
        options = (
            speaker.quote(option) + ("" if value is None else f" ({figure(value)})")
            for option, value in self.categories.items()
        )
        return f"{'any' if self.multiple else 'one'} of {listed(options)}{', in random order' * self.shuffle}"

    def expected_in_words(self, speaker: Speaker) -> str:
        return listed(map(speaker.quote, self.expect or ()))

    def simulate(self, mind: Mind, item: str | None, nudge: Nudge | None) -> dict[str, str]:
        chosen = self._natural_answer(mind)
        if nudge:
            # It may go to any single option, and a multiple choice to the same answer with one option more or less.
            toggled = ([each for each in self.options if (each in chosen) != (each == one)] for one in self.options)
            others = [[option] for option in self.options] + [each for each in toggled if each and self.multiple]
            chosen = nudge.move(chosen, others, lambda each: self.score(each) or 0)
        if self.multiple:
            return {f"{self.field}.{self.options.index(option)}": option for option in chosen}
        return {self.field: chosen[0]}

    def _natural_answer(self, mind: Mind) -> list[str]:
        if self.expect:
            wrong = [option for option in self.options if (option,) != self.expect]
            return list(self.expect) if mind.passes_check() else [mind.rng.choice(wrong)]
        several = [option for option in self.options if mind.rng.random() < 0.35] if self.multiple else []
        return several or [population.choose(self.options, mind.rng)]
