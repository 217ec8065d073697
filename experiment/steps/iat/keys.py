"""The keys of the sorting tasks: the IAT, the Brief IAT and the single-category IAT."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from experiment.spec import Study
from experiment.spec.parts import Count, Section, WordList, Words, no_repeats
from experiment.spec.step import PageStep
from iat.design import CATEGORIES, TASKS, Category, Task, check_lengths
from iat.scoring import algorithm_for

INPUTS = ("keyboard", "touch", "mixed")


class Stimuli(Section):
    """One category of a sorting task."""

    label: Words
    """Its name in the corner of the screen."""
    words: WordList = ()
    """The words to sort."""
    pictures: WordList = ()
    """The files of pictures to sort."""

    @property
    def pool(self) -> tuple[str, ...]:
        return self.words + self.pictures

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.pool:
            raise ValueError("it needs words or pictures")
        return self


def _balanced(task: str) -> AfterValidator:
    def check(lengths: tuple[int, ...]) -> tuple[int, ...]:
        check_lengths(lengths, task)
        if max(lengths) > 400:
            raise ValueError("a block may have at most 400 trials")
        return lengths

    return AfterValidator(check)


class _OneTarget(Section):
    target_a: Stimuli
    """D is positive when this target goes faster with attribute A."""


class _TwoTargets(_OneTarget):
    target_b: Stimuli
    """The other target."""


class _SharedKeys(_OneTarget):
    attribute_a: Stimuli
    """The first attribute."""
    attribute_b: Stimuli
    """The other attribute."""
    blocks: tuple[Count, ...]
    pause_ms: int = Field(title="Pause, in ms", default=250, strict=True, ge=0, le=5000)
    """The pause before each stimulus."""

    @model_validator(mode="after")
    def _each_stimulus_has_one_side(self) -> Self:
        no_repeats(stimulus for stimuli in self.categories.values() for stimulus in stimuli.pool)
        no_repeats(stimuli.label for stimuli in self.categories.values())
        return self

    @property
    def categories(self) -> dict[Category, Stimuli]:
        return {category: getattr(self, category) for category in CATEGORIES if category in type(self).model_fields}

    @property
    def pictures(self) -> list[str]:
        return [picture for stimuli in self.categories.values() for picture in stimuli.pictures]


class Sorting(_SharedKeys, PageStep):
    """A step of any of the sorting tasks. Its `kind` is the task's name."""

    touch: bool = Field(default=False, title="Allow tapping")
    """Whether people on phones and tablets may answer by tapping. Without it, the task needs a keyboard."""

    @property
    def design(self) -> Task:
        return TASKS[self.kind]

    @property
    def deadline(self) -> int | None:
        """The milliseconds after which a trial ends unanswered. Without any, a trial lasts until the correct key."""
        return None

    @property
    def pairing(self) -> str:
        """The end of “a positive D means faster sorting with …”."""
        target = self.target_a.label
        return f"{target} + {self.attribute_a.label} than with {target} + {self.attribute_b.label}"

    def algorithm(self, study: Study) -> str:
        return algorithm_for(self.kind, study.analysis.iat_algorithm)

    def measures_input(self, study: Study) -> bool:
        """Whether anyone, in any condition, may tap."""
        return any(step.touch for step in study.versions_of(study.steps_like(Sorting)[self.id]))


class Iat(Sorting, _TwoTargets):
    """A seven-block Implicit Association Test."""

    kind: Literal["iat"]
    blocks: Annotated[tuple[Count, ...], _balanced("iat")] = TASKS["iat"].lengths
    """The number of trials in each of the seven blocks."""

    @property
    def pairing(self) -> str:
        first = f"{self.target_a.label} + {self.attribute_a.label}"
        return f"{first} and {self.target_b.label} + {self.attribute_b.label} than the other way round"


class BriefIat(Sorting, _TwoTargets):
    """A Brief IAT, in which attribute A and one target at a time take the right key, and all else the left."""

    kind: Literal["brief_iat"]
    blocks: Annotated[tuple[Count, ...], _balanced("brief_iat")] = TASKS["brief_iat"].lengths
    """The trials of the practice block (even), and of each of the four scored ones (a multiple of 4, from 8)."""

    @property
    def pairing(self) -> str:
        good = self.attribute_a.label
        return f"{self.target_a.label} + {good} than with {self.target_b.label} + {good}"


class SingleIat(Sorting):
    """A single-category IAT, in which one target shares a key with each attribute in turn."""

    kind: Literal["single_iat"]
    blocks: Annotated[tuple[Count, ...], _balanced("single_iat")] = TASKS["single_iat"].lengths
    """The practice and the scored trials of the first stage, and then of the second. Each is a multiple of 24."""
    deadline_ms: int = Field(
        title="Deadline, in ms", default=TASKS["single_iat"].deadline_ms or 0, strict=True, ge=500, le=10_000
    )
    """How long a stimulus waits for an answer."""

    @property
    def deadline(self) -> int:
        return self.deadline_ms
