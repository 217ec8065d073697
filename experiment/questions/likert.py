"""The question of the kind `likert`."""

from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from experiment.common.manuscript.phrases import listed
from experiment.common.refusals import BadAnswer
from experiment.common.simulated.mind import Mind
from experiment.common.simulated.nudges import Nudge
from experiment.questions.options import WithOptions
from experiment.spec.markup import plain
from experiment.spec.measure import Measure
from experiment.spec.mistakes import Key, refuse, undefined
from experiment.spec.parts import Id, Words
from experiment.spec.question import Input, Part, Speaker, Value


class Likert(WithOptions):
    """A matrix of statements that share their options. Its score is the mean, with the options counted from 1."""

    is_mean: ClassVar[bool] = True

    kind: Literal["likert"]
    statements: dict[Id, Words] = Field(min_length=1)
    """The rows, as `{ id = "text" }`."""
    reverse: tuple[Id, ...] = Field(default=(), title="Reversed statements")
    """The statements whose scale is turned round in the score."""
    shuffle: bool = False
    """Whether each participant gets the statements in an order of their own."""

    @model_validator(mode="after")
    def _reverses_its_own(self) -> Self:
        refuse(undefined(("reverse",), self.reverse, self.statements))
        return self

    @property
    def texts(self) -> Iterable[tuple[Key, str]]:
        return [*super().texts, *((("statements", key), text) for key, text in self.statements.items())]

    @property
    def fields(self) -> list[str]:
        return [f"{self.field}.{key}" for key in self.statements]

    @property
    def entries(self) -> tuple[str, ...]:
        return tuple(self.statements)

    @property
    def is_shuffled(self) -> bool:
        return self.shuffle

    @property
    def is_single(self) -> bool:
        return False

    @property
    def statement_ids(self) -> tuple[str, ...]:
        return self.entries

    def inputs(self, statement: str) -> list[Input]:
        def numbers(key: str) -> dict[str, float]:
            options = self.options[::-1] if key in self.reverse and not statement else self.options
            return {option: number for number, option in enumerate(options, 1)}

        return [Input(f"{self.field}.{key}", numbers(key), True) for key in self.statements if statement in ("", key)]

    def read(self, form: Mapping[str, str], language: str) -> Value:
        given = {key: form.get(f"{self.field}.{key}") for key in self.statements}
        if not (self.optional or all(given.values())):
            raise BadAnswer("error_statements")
        return {key: self.parse(raw, language) if raw else None for key, raw in given.items()}

    def parts(self, answer: Value) -> Iterator[Part]:
        for key in self.statements:
            yield Part(key, answer[key], answer[key] and self.options.index(answer[key]) + 1)

    def score(self, answer: Value) -> float | None:
        turned = len(self.options) + 1
        values = [turned - value if key in self.reverse else value for key, _, value in self.parts(answer) if value]
        return fmean(values) if values else None

    def measure(self, step_id: str) -> Measure:
        scale, ends = (1, len(self.options)), (plain(self.options[0]), plain(self.options[-1]))
        return self._measure(step_id, "score on", scale=scale, ends=ends, statements=self.entries, reverse=self.reverse)

    @property
    def meaning(self) -> str:
        rows = (
            f"{key}{' (reversed)' * (key in self.reverse)}: “{plain(self.statements[key])}”" for key in self.entries
        )
        scale = f"from 1 ({self.options[0]}) to {len(self.options)} ({self.options[-1]})"
        return f"{super().meaning} The mean, {scale}, over {'; '.join(rows)}."

    def answer_in_words(self, speaker: Speaker) -> str:
        first, *_, last = map(speaker.quote, self.options)
        return f"a rating of each statement from 1 ({first}) to {len(self.options)} ({last})"

    def further_sentences(self, speaker: Speaker) -> Iterable[str]:
        rows = (speaker.quote(text) + " (reversed)" * (key in self.reverse) for key, text in self.statements.items())
        yield f"The statements{', in random order,' * self.shuffle} {speaker['be/were']} {listed(rows)}."
        yield f"The score {speaker['be/was']} their mean."

    def simulate(self, mind: Mind, item: str | None, nudge: Nudge | None) -> dict[str, str]:
        attitude, fields = mind.attitude_to(self.id), {}
        for key in self.statements:
            position = min(1.0, max(0.0, mind.rng.gauss(attitude, 0.15)))
            place = round(position * (len(self.options) - 1))
            place = nudge.move(place, range(len(self.options)), float) if nudge else place
            fields[f"{self.field}.{key}"] = self.options[-1 - place if key in self.reverse else place]
        return fields
