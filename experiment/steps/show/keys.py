"""The keys of a `show` step."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from experiment.spec import Study, limits
from experiment.spec.materials import Pool
from experiment.spec.parts import Count, Id, Ids, Seconds, Section, opt_in
from experiment.spec.step import TextStep
from experiment.spec.timeline import Placed
from experiment.steps.hands import Need

_Cell = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]


class Draw(Section):
    """Some stimuli to draw for a page."""

    count: Count = Field(le=limits.STIMULI_ON_A_PAGE)
    """How many."""
    where: dict[str, _Cell] = Field(default_factory=dict, title="With the attributes")
    """The values that their attributes must have."""


class Show(TextStep):
    """Pictures in a grid, or texts or recordings in a list, perhaps with a pick and questions on the same page."""

    kind: Literal["show"]
    stimuli: Id = Field(title="Pool")
    """The id of a pool. Inside a repeat, a pool with an `item` column gives only that item's rows."""
    draw: tuple[Draw, ...] = Field(default=(), max_length=limits.STIMULI_ON_A_PAGE)
    """What to draw, as `[{ count = 4, where = { gender = "woman" } }]`. By default, every row."""
    min_seconds: Seconds = Field(default=0, title="Least time, in seconds")
    """How long the stimuli must be on the screen before the participant can go on."""
    must_play: bool = opt_in(False, title="Must be played through")
    """Whether each recording from the pool must be played to its end before the participant can go on."""
    pick: bool = Field(default=False, title="Pick one")
    """Whether the participant chooses one of them."""
    questions: Ids | None = None
    """The ids of questions that stand below them."""

    @property
    def asks(self) -> tuple[str, ...]:
        return self.questions or ()

    def needs(self, pool: Pool, item: str | None) -> list[Need]:
        """Return, for each part of the draw, the ids of the eligible stimuli and how many of them to take."""
        if not self.draw:
            every = pool.matching({}, item)
            return [(every, max(1, len(every)))]
        return [(pool.matching(draw.where, item), draw.count) for draw in self.draw]


def items_of(study: Study, step: Show, placed: Placed) -> Sequence[str | None]:
    """Return the items for which the step draws from different rows of its pool."""
    return study.lists[placed.repeat.over] if placed.repeat and study.stimuli[step.stimuli].has_items else [None]


def places_of(study: Study) -> Iterator[tuple[Show, Placed]]:
    """Yield each `show` step wherever it differs."""
    return ((each.step, each) for each in study.timelines.distinct() if isinstance(each.step, Show))
