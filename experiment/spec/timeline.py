"""The timeline of each condition in each wave, as a tree of steps with their variants applied."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from experiment.spec import limits
from experiment.spec.expressions.tree import Node, as_tree
from experiment.spec.factors import Condition
from experiment.spec.mistakes import Mistake, StudyError
from experiment.spec.step import Order, Repeat, Step


@dataclass(frozen=True, eq=False)
class Placed:
    """A step in one condition's timeline, with its variants applied.

    `parents` are the steps around it, outermost first.
    """

    step: Step
    condition: Condition
    wave: int
    parents: tuple[Step, ...]
    # The rounds of the repeat that it is in, or else 1.
    rounds: int
    # Its place among the steps of its wave, and whether everyone in the condition who gets as far does it.
    index: int
    is_for_all: bool
    children: list["Placed"] = field(default_factory=list)

    @property
    def repeat(self) -> Repeat | None:
        return next((parent for parent in self.parents if isinstance(parent, Repeat)), None)

    @property
    def likeness(self) -> tuple[object, ...]:
        """A key that is equal for conditions that have this step in the same place and with the same variants."""
        steps = (*self.parents, self.step)
        return self.wave, *(
            (step.id, *(self.condition.matches(each["when"]) for each in step.variants)) for step in steps
        )

    @cached_property
    def gate(self) -> Node | None:
        """The condition that decides, once someone comes to it, whether they get this step."""
        return None if self.condition.decides(self.step.when) else as_tree(self.step.when)


def walk(nodes: Iterable[Placed]) -> Iterator[Placed]:
    """Yield each step and the steps inside it, in the order of the file."""
    for node in nodes:
        yield node
        yield from walk(node.children)


class Timelines:
    """All the trees of a study. Making them raises StudyError if a step stands twice, or the nesting is too deep."""

    def __init__(
        self,
        conditions: Iterable[Condition],
        waves: Sequence[Sequence[str]],
        steps: Mapping[str, Step],
        lists: Mapping[str, Sequence[str]],
    ) -> None:
        self._wave_count, self._written, self._lists = len(waves), steps, lists
        self._trees: dict[tuple[str, int], list[Placed]] = {}
        self._steps: dict[tuple[str, int], dict[str, Placed]] = {}
        for condition in conditions:
            for wave, ids in enumerate(waves, 1):
                self._steps[condition.id, wave] = {}
                self._trees[condition.id, wave] = list(self._place(ids, condition, wave, None))

    def tree(self, condition: str, wave: int) -> list[Placed]:
        return self._trees[condition, wave]

    def steps(self, condition: str, wave: int) -> Mapping[str, Placed]:
        """Return the steps of a condition in a wave, by id, in the order of the file."""
        return self._steps[condition, wave]

    def first_rounds(self, condition: str, wave: int = 1) -> int | None:
        """Return the rounds of that condition's first repeat in a wave, or if that has none, in any wave."""
        waves = (wave, *range(1, self._wave_count + 1))
        steps = (placed.step for each in waves for placed in self._steps[condition, each].values())
        return next((step.count(self._lists) for step in steps if isinstance(step, Repeat)), None)

    def __iter__(self) -> Iterator[Placed]:
        """Iterate over every step of every condition in every wave."""
        return (placed for steps in self._steps.values() for placed in steps.values())

    def distinct(self) -> Iterator[Placed]:
        """Iterate over every step, but only once where several conditions have it alike and in the same place."""
        return iter(self._distinct)

    @cached_property
    def _distinct(self) -> list[Placed]:
        first: dict[object, Placed] = {}
        for placed in self:
            first.setdefault(placed.likeness, placed)
        return list(first.values())

    def latest(self, step_id: str, placed: Placed) -> Placed | None:
        """Return where that step last stands before this one, in this wave or in an earlier one, or None."""
        for wave in range(placed.wave, 0, -1):
            steps = self._steps[placed.condition.id, wave]
            if step_id in steps and (wave < placed.wave or steps[step_id].index < placed.index):
                return steps[step_id]
        return None

    def why_not_before(self, step_id: str, placed: Placed, *, as_mean: bool = False) -> str | None:
        """Say why this step cannot count on what that one collects, or with `as_mean` on its mean over rounds."""
        here, earlier = self._steps[placed.condition.id, placed.wave].get(step_id), self.latest(step_id, placed)
        shared = [parent for parent in placed.parents if here and any(parent is other for other in here.parents)]
        if shared and isinstance(shared[-1], Order) and here is not placed:
            return f"“{step_id}” may come later, since “{shared[-1].id}” deals the order of the two"
        if earlier is None and here is placed:
            return f"“{step_id}” is this very step, and only an earlier one will do"
        if earlier is None:
            return (
                f"“{step_id}” comes later"
                if here
                else f"the condition {placed.condition.id} has no “{step_id}” before it"
            )
        if earlier.repeat and earlier.repeat is not placed.repeat and not as_mean:
            return f"“{step_id}” is repeated by “{earlier.repeat.id}”, so only a later step of its round can use it"
        return None

    def is_certain(self, placed: Placed) -> bool:
        """Whether everyone in its condition who finishes its wave has done this step."""
        steps = self._steps[placed.condition.id, placed.wave]
        # In a repeat or an order, an end that stands after the step in the file may still come before it.
        *_, last = walk([steps[placed.parents[0].id] if placed.parents else placed])
        ends = (each for each in steps.values() if each.step.ending == "completed" and each.index <= last.index)
        return placed.is_for_all and not any(ends)

    def _place(self, ids: Iterable[str], condition: Condition, wave: int, outer: Placed | None) -> Iterator[Placed]:
        seen, parents = self._steps[condition.id, wave], (*outer.parents, outer.step) if outer else ()
        rounds, is_for_all = (outer.rounds, outer.is_for_all) if outer else (1, True)
        if outer and isinstance(outer.step, Repeat):
            rounds = outer.step.count(self._lists)
        if outer and isinstance(outer.step, Order) and outer.step.take:
            is_for_all = False
        for step_id in ids:
            if not condition.matches(self._written[step_id].when):
                continue
            if step_id in seen:
                cause = (
                    "is inside itself"
                    if step_id in [parent.id for parent in parents]
                    else f"stands twice in wave {wave}"
                )
                raise StudyError([Mistake(("steps", step_id), f"it {cause}; to do the same again, make a second step")])
            if len(parents) > limits.NESTING:
                raise StudyError([Mistake(("steps", step_id), f"it is inside more than {limits.NESTING} other steps")])
            step = self._written[step_id].for_condition(condition)
            for_all = is_for_all and condition.decides(step.when)
            placed = seen[step_id] = Placed(step, condition, wave, parents, rounds, len(seen), for_all)
            placed.children.extend(self._place(step.children, condition, wave, placed))
            yield placed
