"""How a simulated person answers. The effects are invented, to give a rehearsal's report something to show."""

import math
from collections.abc import Callable
from functools import cached_property
from random import Random

from experiment.steps import made_up, population
from experiment.steps.nudges import Nudge
from experiment.study.parts import as_list
from experiment.study.questions import Choice, FreeText, Likert, NumberBox, Question, Slider

IMAGE_GAIN = 1.25
CHECK_FAILURE_RATE = 0.08
PHONE_SHARE = 0.3
# Of the logarithm of a response time.
LOG_SD = 0.25
# The log SD of the part of a response time that lies above a person's floor.
_TAIL = 0.8
# Makes an upload from its term and its lean.
PictureMaker = Callable[[str, int, Random], bytes]


def stereotype(item: str) -> float:
    """Where everyone tends to put an item, from -1 to 1. It depends on the name alone, and means nothing."""
    return Random(item).uniform(-0.6, 0.6)


class Mind:
    def __init__(self, rng: Random, picture: PictureMaker = made_up.picture) -> None:
        self.rng = rng
        self.picture = picture
        self.extremity = rng.lognormvariate(0, 0.3)
        self.base_ms = rng.gauss(680, 70)
        self.iat_effect_ms = rng.gauss(75, 75) + 60 * (self.extremity - 1)
        self.saw_images_of_items = False
        self.check_failure_rate = CHECK_FAILURE_RATE
        # A rehearsal that plants effects of its own turns the invented ones off, and tells each person their hands.
        self.is_moved_by_images = True
        self.nudges: dict[tuple[int, str], Nudge] = {}
        self.hands: dict[str, list[str]] = {}
        self._saw_images_of: str | None = None
        self._attitudes: dict[str, float] = {}

    @cached_property
    def has_phone(self) -> bool:
        """Whether they tap where a step allows it."""
        return self.rng.random() < PHONE_SHARE

    def search(self, term: str, medium: str) -> int:
        """Look at results, and return the lean of the one to hand in: -1, 0 or 1."""
        self._saw_images_of = term if medium == "image" else None
        if self.rng.random() < (0.1 if medium == "image" else 0.5):
            return 0
        return 1 if self.rng.random() < 0.5 + 0.7 * stereotype(term) else -1

    def response_ms(self, mean: float) -> float:
        """A response time with a long tail of slow ones, as people's have. Its SD is about a quarter of its mean."""
        above_floor = math.sqrt(math.expm1(LOG_SD**2) / math.expm1(_TAIL**2))
        return mean * (1 - above_floor + above_floor * self.rng.lognormvariate(-(_TAIL**2) / 2, _TAIL))

    def fill_in(self, question: Question, item: str | None, nudge: Nudge | None = None) -> dict[str, str]:
        """Return the fields of a form that answer a question. `item` is None outside a repeat."""
        if item is not None:
            self.saw_images_of_items = self._saw_images_of == item and self.is_moved_by_images
        if isinstance(question, Likert):
            return self._matrix(question, nudge)
        if isinstance(question, FreeText):
            return {question.field: "A simulated answer."}
        if isinstance(question, Choice):
            chosen = self._options(question)
            if nudge:
                chosen = nudge.move(chosen, _other_choices(question, chosen), lambda each: question.score(each) or 0)
            if question.multiple:
                return {f"{question.field}.{question.options.index(option)}": option for option in chosen}
            return {question.field: chosen[0]}
        number = self._number(question, item)
        if nudge:
            number = nudge.move(number, _numbers_near(question, number, nudge), float)
        return {question.field: f"{number:.10f}"}

    def _passes(self) -> bool:
        if self.rng.random() >= self.check_failure_rate:
            return True
        self.check_failure_rate = 0.5  # whoever fails once is not reading
        return False

    def _options(self, question: Choice) -> list[str]:
        if question.expect:
            wrong = [option for option in question.options if (option,) != question.expect]
            return list(as_list(question.expect)) if self._passes() else [self.rng.choice(wrong)]
        several = [option for option in question.options if self.rng.random() < 0.35] if question.multiple else []
        return several or [population.choose(question.options, self.rng)]

    def _number(self, question: Slider | NumberBox, item: str | None) -> float:
        if question.expect is not None:
            return (
                question.expect if self._passes() else question.max if question.expect == question.min else question.min
            )
        if item is None:
            # A number that is typed is mostly an age or a count, and so is skewed.
            position = self.rng.betavariate(*((1.5, 5) if isinstance(question, NumberBox) else (3, 3)))
        else:
            gain = IMAGE_GAIN if self.saw_images_of_items else 1
            lean = self.extremity * (gain * stereotype(item) + self.rng.gauss(0, 0.2))
            position = (min(1.0, max(-1.0, lean)) + 1) / 2
        top = min(question.max, max(population.OLDEST, question.min)) if question.id == "age" else question.max
        return question.min + round(position * (top - question.min) / question.step) * question.step

    def _matrix(self, question: Likert, nudge: Nudge | None) -> dict[str, str]:
        """The statements of one question share an attitude, which lasts from wave to wave."""
        attitude, fields = self._attitudes.setdefault(question.id, self.rng.gauss(0.55, 0.18)), {}
        for key in question.statements:
            position = min(1.0, max(0.0, self.rng.gauss(attitude, 0.15)))
            place = round(position * (len(question.options) - 1))
            place = nudge.move(place, range(len(question.options)), float) if nudge else place
            fields[f"{question.field}.{key}"] = question.options[-1 - place if key in question.reverse else place]
        return fields


def _other_choices(question: Choice, chosen: list[str]) -> list[list[str]]:
    """Each single option, and for a multiple choice the same answer with one option more or less."""
    toggled = (
        [each for each in question.options if (each in chosen) != (each == option)] for option in question.options
    )
    return [[option] for option in question.options] + [each for each in toggled if each and question.multiple]


def _numbers_near(question: Slider | NumberBox, number: float, nudge: Nudge) -> list[float]:
    """The possible answers nearest to where the nudge may lead. A scale can have too many to list."""
    distance, last = nudge.size + nudge.owed, round((question.max - question.min) / question.step)
    places = (round((aim - question.min) / question.step) for aim in (number + distance, number - distance, 0))
    return [question.min + min(max(place, 0), last) * question.step for place in places]
