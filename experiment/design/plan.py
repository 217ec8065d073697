"""A participant's plan: the pages of a wave, from their condition, what they were dealt and what they answered."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from typing import Any

from experiment.spec import Study
from experiment.spec.parts import as_list
from experiment.spec.question import Value
from experiment.spec.step import Order, Repeat, Step
from experiment.spec.timeline import Placed, walk
from experiment.steps.entry import CONSENT, KEYBOARD
from experiment.steps.kind import Deal, Kind, order_hand
from experiment.steps.kinds import kind_of
from experiment.steps.page import Page, PageName

FINISHED = Step(id="finished", kind="finished")
SCREENED_OUT = Step(id="screened_out", kind="screened_out")
OWN_STEPS = {step.id: step for step in (KEYBOARD, CONSENT, FINISHED, SCREENED_OUT)}

Hands = Mapping[str, Sequence[str]]
# The answers on each saved page, by its wave, step and round.
Saved = Mapping[tuple[int, str, int], Mapping[str, Value]]

_MOST_STEPS_IN_EVERY_ORDER = 4


def is_end(step: Step) -> bool:
    return step is FINISHED or step is SCREENED_OUT


def needs_keyboard(study: Study, wave: int) -> bool:
    """Whether any condition does. All then get the check, so that it turns the same people away from each."""
    return any(kind.needs_keyboard for kind in _kinds_without_touch(study, wave))


def suits_phones(study: Study, wave: int) -> bool:
    return all(kind.suits_phones for kind in _kinds_without_touch(study, wave))


def _kinds_without_touch(study: Study, wave: int) -> Iterator[Kind[Any]]:
    steps = (placed.step for placed in study.timelines.distinct() if placed.wave == wave and not placed.step.children)
    return (kind_of(step) for step in steps if not kind_of(step).takes_touch(step))


def entry_pages(study: Study, wave: int) -> list[Page[Any]]:
    """The pages before a wave's timeline."""
    steps = [KEYBOARD] * needs_keyboard(study, wave) + [CONSENT] * (wave == 1)
    return [Page(step, wave) for step in steps]


def plan(
    study: Study, condition: str, wave: int, hands: Hands, saved: Saved | None = None, *, skips_unknown: bool = False
) -> list[Page[Any]]:
    """Return a wave's pages, up to the closing one.

    A page that depends on an answer which is not in `saved` is among them, unless it is clear that none will come:
    its question was skipped, or with `skips_unknown`, belongs to an earlier wave.
    What has not been dealt stands in the order of the study file.
    """
    planner = _Planner(study, hands, saved or {}, skips_unknown)
    return [*planner.pages(study.timelines.tree(condition, wave), 0, 0, None), Page(FINISHED, wave)]


def structure_deals(study: Study, condition: str) -> Iterator[Deal]:
    """The items of each repeat and the order of each order step, on which the pages depend."""
    for wave in range(1, study.wave_count + 1):
        for placed in study.timelines.steps(condition, wave).values():
            step = placed.step
            if isinstance(step, Repeat):
                yield Deal(_items(study, step), [(study.lists[step.over], step.count(study.lists))], rank=0)
            elif isinstance(step, Order):
                ids = [child.step.id for child in placed.children]
                orders = [" ".join(order) for order in _balanced_orders(ids)]
                yield Deal(order_hand(step.id), [(ids, len(ids)) if step.order == "random" else (orders, 1)])


def page_deals(study: Study, condition: str, hands: Hands) -> list[Deal]:
    """What the pages of all waves need, once the structure is dealt."""
    pages = (page for wave in range(1, study.wave_count + 1) for page in plan(study, condition, wave, hands)[:-1])
    deals = {deal.hand: deal for page in pages for deal in kind_of(page.step).deals(study, page)}
    return sorted(deals.values(), key=lambda deal: deal.rank)


def every_page(study: Study, wave: int) -> list[PageName]:
    """The pages of all conditions, each after those that come before it in any of them."""
    merged: list[PageName] = []
    plans = (tuple(page.name for page in plan(study, condition.id, wave, {})) for condition in study.conditions)
    for names in dict.fromkeys(plans):
        places = {name: place for place, name in enumerate(merged)}
        after: dict[int, list[PageName]] = {}
        last = -1
        for name in names:
            if name in places:
                last = places[name]
            else:
                after.setdefault(last, []).append(name)
        merged = after.get(-1, []) + [each for at, name in enumerate(merged) for each in (name, *after.get(at, ()))]
    return merged


def describe(study: Study, name: PageName) -> str:
    """Name a page for the experimenter."""
    step = study.steps.get(name.step)
    words = kind_of(step).describe(step, name.number) if step else name.step.replace("_", " ")
    return f"{wave_name(study, name.wave).lower()}: " * (name.wave > 1) + words + ", second try" * name.retry


def wave_name(study: Study, wave: int) -> str:
    return "Follow-up" if wave == study.wave_count == 2 else f"Wave {wave}"


def _items(study: Study, step: Repeat) -> str:
    return f"items:{step.over}:{step.count(study.lists)}"


def _balanced_orders(steps: Sequence[str]) -> Iterable[Sequence[str]]:
    """Every order of a few steps. Of more, Williams's Latin square, in which each follows each equally often."""
    size = len(steps)
    if size <= _MOST_STEPS_IN_EVERY_ORDER:
        return permutations(steps)
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    rows = [[steps[(place + shift) % size] for place in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] * (size % 2)


class _Planner:
    def __init__(self, study: Study, hands: Hands, saved: Saved, skips_unknown: bool) -> None:
        self.study, self.hands, self.saved, self.skips_unknown = study, hands, saved, skips_unknown
        self.skipped: set[tuple[str, int]] = set()

    def pages(self, nodes: Iterable[Placed], number: int, rounds: int, item: str | None) -> Iterator[Page[Any]]:
        for node in nodes:
            step = node.step
            if step.when and self._is_ruled_out(node, number):
                self.skipped.update((inner.step.id, number) for inner in walk([node]))
            elif isinstance(step, Repeat):
                yield from self._rounds(node, step)
            elif isinstance(step, Order):
                order = " ".join(self.hands.get(order_hand(step.id), step.steps)).split()
                children = sorted(node.children, key=lambda child: order.index(child.step.id))
                yield from self.pages(children, number, rounds, item)
            else:
                yield from kind_of(step).pages(Page(step, node.wave, number, rounds, item))

    def _rounds(self, node: Placed, step: Repeat) -> Iterator[Page[Any]]:
        items = self.hands.get(_items(self.study, step), self.study.lists[step.over][: step.count(self.study.lists)])
        before = self.pages(node.children, 0, len(items), None)
        yield from (page for page in before if kind_of(page.step).has_practice(page.step))
        for number, item in enumerate(items, 1):
            yield from self.pages(node.children, number, len(items), item)

    def _is_ruled_out(self, node: Placed, number: int) -> bool:
        """Whether an answer that the step depends on was another, or was never asked for."""
        for key, wanted in node.step.when.items():
            step_id, _, question = key.partition(".")
            if not question:
                continue
            source = self.study.timelines.latest(step_id, node)
            if source is None or question not in source.step.asks:
                return True
            its_round = number if source.repeat else 0
            answers = self.saved.get((source.wave, step_id, its_round))
            if answers is None:
                if self.skips_unknown if source.wave < node.wave else (step_id, its_round) in self.skipped:
                    return True
            elif not set(as_list(answers[question])) & set(wanted):
                return True
        return False
