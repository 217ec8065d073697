"""The kinds of question, and what counts as an answer to each."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from statistics import fmean
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from experiment.common.refusals import BadAnswer, BadAnswers
from experiment.study.numbers import marks_of, typed_readings, written
from experiment.study.parts import Id, Number, OneOrMore, Positive, Section, WordList, Words, as_list, refuse, undefined
from iat.tables.numerals import is_ambiguous, readings

MAX_TEXT_CHARACTERS = 20_000
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff"

# An answer as it is stored: None if declined, a list for a multiple choice, and options by statement for a matrix.
Value = Any


class Part(NamedTuple):
    """One row of answers.csv."""

    statement: str | None
    answer: str | None
    value: float | None


def is_blank(raw: str) -> bool:
    return all(character.isspace() or character in _INVISIBLE for character in raw)


def clean_text(raw: str, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """Text as it was typed, less the CR that forms add to each line and the NUL that PostgreSQL cannot store."""
    text = raw.replace("\r\n", "\n").replace("\0", "\ufffd")
    if len(text) > limit:
        raise BadAnswer("error_text_long", limit=f"{limit:,}")
    return text


@lru_cache(maxsize=1024, typed=True)
def _exact(number: float) -> Fraction:
    """The number as it was written: 0.1, and not the binary fraction nearest to it."""
    return Fraction(str(number))


class _Question(Section):
    id: SkipJsonSchema[Id]
    prompt: Words
    """The question as participants read it."""
    optional: bool = False
    """Whether it may be left unanswered."""
    stable: bool = False
    """True for something that no manipulation changes, such as age, which can be a covariate even if asked late."""

    @property
    def field(self) -> str:
        """The name of its field in a form."""
        return f"answer_{self.id}"

    @property
    def texts(self) -> Iterable[tuple[str, str]]:
        """Each of its texts that may have placeholders, with its key."""
        return [("prompt", self.prompt)]

    @property
    def entries(self) -> tuple[str, ...]:
        """The options, or the ids of the statements, that stand one below the other and that `shuffle` reorders."""
        return ()

    @property
    def is_numeric(self) -> bool:
        return False

    @property
    def is_check(self) -> bool:
        return False

    def parse(self, raw: str, language: str) -> Value:
        return clean_text(raw)

    def read(self, form: Mapping[str, str], language: str) -> Value:
        """Take the answer from a form. Raises BadAnswer."""
        raw = form.get(self.field, "")
        return self._declined() if is_blank(raw) else self.parse(raw, language)

    def parts(self, answer: Value) -> Iterable[Part]:
        return [Part(None, answer, None)]

    def score(self, answer: Value) -> float | None:
        """The number that an answer to a numeric question stands for."""
        values = [part.value for part in self.parts(answer) if part.value is not None]
        return sum(values) if values else None

    def fails(self, answer: Value) -> bool:
        """Whether this is the wrong answer to a check."""
        return False

    def after(self, answer: Value) -> str | None:
        """What follows from this answer: `on_fail` if it fails a check, and otherwise None."""
        return None

    def _declined(self) -> Value:
        if not self.optional:
            raise BadAnswer("error_unanswered")
        return None


class _Checkable(_Question):
    on_fail: Literal["flag", "retry", "end"] = "flag"
    """After a wrong answer to a check: `flag` records it, `end` screens out, and `retry` first gives one more try."""
    expect: Any = None

    @property
    def is_check(self) -> bool:
        return self.expect is not None

    def fails(self, answer: Value) -> bool:
        return self.is_check and answer != self.expect

    def after(self, answer: Value) -> str | None:
        return self.on_fail if self.fails(answer) else None

    @model_validator(mode="after")
    def _fails_only_a_check(self) -> Self:
        if self.on_fail != "flag" and not self.is_check:
            raise ValueError("on_fail needs expect, the right answer")
        return self


class _Scale(_Checkable):
    min: Number
    """The lowest answer."""
    max: Number
    """The highest answer."""
    step: Positive = 1
    """The distance between possible answers."""
    expect: Number | None = None
    """The right number, which makes the question a check."""

    @property
    def is_numeric(self) -> bool:
        return True

    def parts(self, answer: Value) -> Iterable[Part]:
        return [Part(None, None if answer is None else f"{answer:.15g}", answer)]

    @model_validator(mode="after")
    def _steps_fit(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be less than max")
        if not self.has(self.max):
            raise ValueError("the distance from min to max must be a whole number of steps")
        if self.expect is not None and not self.has(self.expect):
            raise ValueError(".expect: nobody can give that answer")
        return self

    def has(self, value: float) -> bool:
        """Whether the value is in the range, and on a step."""
        return self.min <= value <= self.max and (_exact(value) - _exact(self.min)) % _exact(self.step) == 0

    def _on_scale(self, value: float | None, language: str) -> float:
        if value is None or not self.has(value):
            low, high, step = (written(number, language) for number in (self.min, self.max, self.step))
            raise BadAnswer("error_range", min=low, max=high, step=step)
        return value + 0.0  # adding zero turns -0.0 into 0.0


class Slider(_Scale):
    """A line to click on. It has no thumb, and is no answer, until it is touched."""

    kind: Literal["slider"]
    left: Words
    """The label of the low end."""
    right: Words
    """The label of the high end."""
    middle: Words | None = None
    """The label of a button that chooses the exact middle."""

    @property
    def texts(self) -> Iterable[tuple[str, str]]:
        return [*super().texts, ("left", self.left), ("right", self.right), ("middle", self.middle or "")]

    @property
    def midpoint(self) -> float:
        return float((_exact(self.min) + _exact(self.max)) / 2)

    def parse(self, raw: str, language: str) -> float:
        """A browser writes a slider's value with a decimal point."""
        return self._on_scale(readings(raw.strip()).get("."), language)

    @model_validator(mode="after")
    def _middle_can_be_chosen(self) -> Self:
        if self.middle and not self.has(self.midpoint):
            raise ValueError("it has a middle label, but no step falls halfway between min and max")
        return self


class NumberBox(_Scale):
    """A box to type a number in, as the study's `language` writes it."""

    kind: Literal["number"]

    def parse(self, raw: str, language: str) -> float:
        """People type a decimal point or a comma, marks between thousands, and the digits of their own script."""
        meanings = typed_readings(raw)
        value = self._meant(meanings, language) if is_ambiguous(meanings) else next(iter(meanings.values()), None)
        return self._on_scale(value, language)

    def _meant(self, meanings: Mapping[str, float], language: str) -> float:
        """Read a number such as 45,000 as the language does, unless someone could well have meant the other."""
        (mark, small), (_, large) = sorted(meanings.items(), key=lambda each: abs(each[1]))
        marks = marks_of(language)
        has_thousandths = (100 * _exact(self.step)).denominator > 1
        if mark == marks.thousands and not (has_thousandths and self.has(small)):
            return large
        if mark == marks.decimal and (has_thousandths or not self.has(large)):
            return small
        raise BadAnswer("error_number_unclear")


class _WithOptions(_Question):
    options: WordList = Field(min_length=2)
    """The answers to choose from."""

    @property
    def texts(self) -> Iterable[tuple[str, str]]:
        return [*super().texts, *(("options", option) for option in self.options)]

    def parse(self, raw: str, language: str) -> str:
        option = clean_text(raw)
        if option not in self.options:
            raise BadAnswer("error_unanswered")
        return option


class Choice(_WithOptions, _Checkable):
    """Options to choose one of, or several."""

    kind: Literal["choice"]
    values: tuple[Number, ...] = ()
    """A number for each option, which makes the question numeric. With `multiple`, the score is their sum."""
    multiple: bool = False
    """Whether several options may be chosen."""
    shuffle: bool = False
    """Whether each participant gets the options in an order of their own."""
    expect: Annotated[WordList, OneOrMore] | None = None
    """The right option, which makes the question a check. With `multiple`, a list of all the right ones."""

    @model_validator(mode="after")
    def _keys_fit_the_options(self) -> Self:
        if self.values and len(self.values) != len(self.options):
            raise ValueError(f".values: there are {len(self.values)} for {len(self.options)} options")
        refuse(undefined(".expect", self.expect or (), self.options))
        if self.expect is not None and len(self.expect) != 1 and not (self.multiple and self.expect):
            raise ValueError(".expect: it must be one option, or several if the question has multiple = true")
        return self

    @property
    def entries(self) -> tuple[str, ...]:
        return self.options

    @property
    def is_numeric(self) -> bool:
        return bool(self.values)

    def read(self, form: Mapping[str, str], language: str) -> Value:
        if not self.multiple:
            return super().read(form, language)
        ticked = [option for number, option in enumerate(self.options) if form.get(f"{self.field}.{number}")]
        return ticked or self._declined()

    def parts(self, answer: Value) -> Iterable[Part]:
        values = dict(zip(self.options, self.values, strict=False))
        return [Part(None, option, values.get(option)) for option in as_list(answer)]

    def fails(self, answer: Value) -> bool:
        return self.expect is not None and set(as_list(answer)) != set(self.expect)


class Likert(_WithOptions):
    """A matrix of statements that share their options. Its score is the mean, with the options counted from 1."""

    kind: Literal["likert"]
    statements: dict[Id, Words] = Field(min_length=1)
    """The rows, as `{ id = "text" }`."""
    reverse: tuple[Id, ...] = ()
    """The statements whose scale is turned round in the score."""
    shuffle: bool = False
    """Whether each participant gets the statements in an order of their own."""

    @model_validator(mode="after")
    def _reverses_its_own(self) -> Self:
        refuse(undefined(".reverse", self.reverse, self.statements))
        return self

    @property
    def texts(self) -> Iterable[tuple[str, str]]:
        return [*super().texts, *((f"statements.{key}", text) for key, text in self.statements.items())]

    @property
    def entries(self) -> tuple[str, ...]:
        return tuple(self.statements)

    @property
    def is_numeric(self) -> bool:
        return True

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


class FreeText(_Question):
    """A box to type any text in."""

    kind: Literal["text"]


Question = Annotated[Slider | NumberBox | Choice | Likert | FreeText, Field(discriminator="kind")]


def read_answers(questions: Iterable[Question], form: Mapping[str, str], language: str) -> dict[str, Value]:
    """Take each question's answer from a form, by its id. Raises BadAnswers with all that is wrong."""
    answers, errors = {}, {}
    for question in questions:
        try:
            answers[question.id] = question.read(form, language)
        except BadAnswer as error:
            errors[question.field] = error
    if errors:
        raise BadAnswers(errors)
    return answers
