"""The blocks of each sorting task: which categories sit on which side, and the trials of each block."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

Category = Literal["target_a", "target_b", "attribute_a", "attribute_b"]
Side = Literal["left", "right"]
Pairing = Literal["compatible", "incompatible"]
_Sizes = Mapping[Category, int]
_Categories = tuple[Category, ...]

CATEGORIES: _Categories = ("target_a", "target_b", "attribute_a", "attribute_b")
# iatgen's names: the side where target A starts, then P if it first shares a key with attribute A, or else N.
ORDERS = ("RP", "RN", "LP", "LN")
DEFAULT_LENGTHS = (20, 20, 20, 40, 40, 20, 40)
SCORED_BLOCKS = (3, 4, 6, 7)
# A scored block of the Brief IAT opens with this many targets.
BRIEF_LEAD_IN = 4
# In the single-category IAT: the target, the attribute that shares its key, and the lone attribute.
SINGLE_RATIO = (7, 7, 10)


@dataclass(frozen=True)
class Trial:
    """One stimulus to show: its category, its place in that category's pool (from 0), and the correct side."""

    category: Category
    stimulus: int
    side: Side


@dataclass(frozen=True)
class Block:
    """One block, numbered from 1. Only the scored blocks have a pairing."""

    number: int
    left: _Categories
    right: _Categories
    pairing: Pairing | None
    trials: tuple[Trial, ...]


# A block's categories on the left and on the right, and its trials.
_Drawn = tuple[_Categories, _Categories, list[Trial]]


@dataclass(frozen=True)
class Task:
    """The design of a sorting task."""

    title: str
    categories: _Categories
    orders: tuple[str, ...]
    lengths: tuple[int, ...]  # of its blocks, by default
    multiples: tuple[int, ...]  # what each length must be a multiple of, for the block to be balanced
    pairs: Mapping[int, int]  # for each scored block's number, the pair of blocks that it is compared in, from 0
    draw: Callable[[int, int, str, _Sizes, np.random.Generator], _Drawn]  # from a block's number, length and order
    lead_in: int = 0  # the trials at the start of a scored block that are not scored
    # With a deadline, the first key ends a trial. Without one, a trial lasts until the correct key.
    deadline_ms: int | None = None


def _iat_block(number: int, length: int, order: str, sizes: _Sizes, rng: np.random.Generator) -> _Drawn:
    target_a_left = (order[0] == "L") == (number < 5)
    targets: _Categories = ("target_a", "target_b") if target_a_left else ("target_b", "target_a")
    attributes: _Categories = (
        ("attribute_a", "attribute_b") if order in ("LP", "RN") else ("attribute_b", "attribute_a")
    )
    if number not in SCORED_BLOCKS:
        shown = attributes if number == 2 else targets
        return shown[:1], shown[1:], _dimension(shown, length, sizes, rng)
    trials = _in_turn(_dimension(attributes, length // 2, sizes, rng), _dimension(targets, length // 2, sizes, rng))
    return (targets[0], attributes[0]), (targets[1], attributes[1]), trials


def _brief_block(number: int, length: int, order: str, sizes: _Sizes, rng: np.random.Generator) -> _Drawn:
    """The focal categories are on the right. Practice has the attributes alone, so that it favours neither target."""
    attributes: _Categories = ("attribute_b", "attribute_a")
    if number == 1:
        return attributes[:1], attributes[1:], _dimension(attributes, length, sizes, rng)
    a_is_focal = (order[1] == "P") == (number % 2 == 0)
    targets: _Categories = ("target_b", "target_a") if a_is_focal else ("target_a", "target_b")
    half, lead = (length - BRIEF_LEAD_IN) // 2, BRIEF_LEAD_IN // 2
    left = _drawn(targets[0], "left", lead + half // 2, sizes, rng)
    right = _drawn(targets[1], "right", lead + half // 2, sizes, rng)
    rest = _in_turn(_dimension(attributes, half, sizes, rng), _shuffled(left[lead:] + right[lead:], rng))
    return (targets[0], attributes[0]), (targets[1], attributes[1]), _shuffled(left[:lead] + right[:lead], rng) + rest


def _single_block(number: int, length: int, order: str, sizes: _Sizes, rng: np.random.Generator) -> _Drawn:
    """Attribute A stays on the left and B on the right. The target changes sides after the second block."""
    target, partner, lone = (share * length // sum(SINGLE_RATIO) for share in SINGLE_RATIO)
    on_left = (order[0] == "L") == (number < 3)
    trials = [
        *_drawn("target_a", "left" if on_left else "right", target, sizes, rng),
        *_drawn("attribute_a", "left", partner if on_left else lone, sizes, rng),
        *_drawn("attribute_b", "right", lone if on_left else partner, sizes, rng),
    ]
    if on_left:
        return ("target_a", "attribute_a"), ("attribute_b",), _shuffled(trials, rng)
    return ("attribute_a",), ("target_a", "attribute_b"), _shuffled(trials, rng)


TASKS = {
    "iat": Task(
        title="IAT",
        categories=CATEGORIES,
        orders=ORDERS,
        lengths=DEFAULT_LENGTHS,
        multiples=(2, 2, 4, 4, 2, 4, 4),
        pairs={3: 0, 4: 1, 6: 0, 7: 1},
        draw=_iat_block,
    ),
    "brief_iat": Task(
        title="Brief IAT",
        categories=CATEGORIES,
        orders=("RP", "LN"),
        lengths=(16, 20, 20, 20, 20),
        multiples=(2, 4, 4, 4, 4),
        pairs={2: 0, 3: 0, 4: 1, 5: 1},
        draw=_brief_block,
        lead_in=BRIEF_LEAD_IN,
    ),
    "single_iat": Task(
        title="single-category IAT",
        categories=("target_a", "attribute_a", "attribute_b"),
        orders=("LP", "RN"),
        lengths=(24, 72, 24, 72),
        multiples=(sum(SINGLE_RATIO),) * 4,
        pairs={2: 0, 4: 0},
        draw=_single_block,
        deadline_ms=1500,
    ),
}


def check_lengths(lengths: Sequence[int], task: str = "iat") -> None:
    """Raise ValueError unless the task's blocks can be balanced at these lengths."""
    design = TASKS[task]
    if len(lengths) != len(design.lengths):
        raise ValueError(f"the {design.title} has {len(design.lengths)} blocks, but {len(lengths)} lengths were given")
    for number, (length, multiple) in enumerate(zip(lengths, design.multiples, strict=True), 1):
        if length <= 0 or length % multiple:
            raise ValueError(f"block {number} has {length} trials; it needs a positive multiple of {multiple}")
        if number in design.pairs and length <= design.lead_in:
            raise ValueError(
                f"block {number} has {length} trials; it needs more, since its first {length} are not scored"
            )


def plan(
    order: str, pool_sizes: _Sizes, seed: int, lengths: Sequence[int] | None = None, task: str = "iat"
) -> tuple[Block, ...]:
    """Draw one person's blocks. The same arguments give the same plan."""
    if task not in TASKS:
        raise ValueError(f"the task is {task!r}; it must be one of {', '.join(TASKS)}")
    design = TASKS[task]
    if order not in design.orders:
        raise ValueError(f"the order is {order!r}; it must be one of {', '.join(design.orders)}")
    if empty := [category for category in design.categories if pool_sizes.get(category, 0) < 1]:
        raise ValueError(f"{empty[0]} has no stimuli")
    lengths = design.lengths if lengths is None else lengths
    check_lengths(lengths, task)
    rng, blocks = np.random.default_rng(seed), []
    for number, length in enumerate(lengths, 1):
        left, right, trials = design.draw(number, length, order, pool_sizes, rng)
        pairing: Pairing = "compatible" if ("target_a" in left) == ("attribute_a" in left) else "incompatible"
        blocks.append(Block(number, left, right, pairing if number in design.pairs else None, tuple(trials)))
    return tuple(blocks)


def _drawn(category: Category, side: Side, count: int, sizes: _Sizes, rng: np.random.Generator) -> list[Trial]:
    """A pool is used up before any of its stimuli comes again."""
    stimuli: list[int] = []
    while len(stimuli) < count:
        stimuli += rng.permutation(sizes[category]).tolist()
    return [Trial(category, stimulus, side) for stimulus in stimuli[:count]]


def _dimension(left_right: _Categories, length: int, sizes: _Sizes, rng: np.random.Generator) -> list[Trial]:
    """Half of the trials from each of two categories, shuffled."""
    left, right = left_right
    return _shuffled(
        _drawn(left, "left", length // 2, sizes, rng) + _drawn(right, "right", length // 2, sizes, rng), rng
    )


def _shuffled(trials: list[Trial], rng: np.random.Generator) -> list[Trial]:
    return [trials[index] for index in rng.permutation(len(trials))]


def _in_turn(first: list[Trial], second: list[Trial]) -> list[Trial]:
    return [trial for pair in zip(first, second, strict=True) for trial in pair]
