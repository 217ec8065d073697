"""Dealing hands of cards at random among those that have been dealt least."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from random import Random

# Some cards to choose from, and how many of them the hand needs.
Need = tuple[Sequence[str], int]
# How often each card of a deck has been dealt.
Counts = Mapping[str, float]


def least_dealt(counts: Counts, needs: Sequence[Need], rng: Random) -> list[str] | None:
    """Return different cards that meet all the needs, in random order, or None if there are none."""
    held = _share_out([(counts, cards, size) for cards, size in needs], rng)
    return None if held is None else _shuffled(list(held), rng)


def all_different(hands: Sequence[tuple[Counts, Sequence[Need]]], rng: Random) -> list[list[str]] | None:
    """Return several hands, each from its deck, with no card in two of them, or None if there are too few cards."""
    # The rounds of a repeat all need the same, and are quicker to deal as one need.
    sizes = Counter[tuple[int, tuple[str, ...]]]()
    decks = {id(counts): counts for counts, _ in hands}
    for counts, needs in hands:
        for cards, size in needs:
            sizes[id(counts), tuple(cards)] += size
    held = _share_out([(decks[deck], cards, size) for (deck, cards), size in sizes.items()], rng)
    if held is None:
        return None
    stock = {
        need: iter(_shuffled([card for card in held if held[card] == number], rng)) for number, need in enumerate(sizes)
    }
    return [
        _shuffled([card for cards, size in needs for card in islice(stock[id(counts), tuple(cards)], size)], rng)
        for counts, needs in hands
    ]


def _share_out(needs: Sequence[tuple[Counts, Sequence[str], int]], rng: Random) -> dict[str, int] | None:
    """Return the number of the need that each dealt card goes to, or None if the needs cannot all be met."""
    choices = [
        sorted(rng.sample(cards, len(cards)), key=lambda card: counts.get(card, 0)) for counts, cards, _ in needs
    ]
    held_by: dict[str, int] = {}

    def take_one(need: int, asked: set[int]) -> bool:
        """If all its cards are held, take one from another need that can find a different card."""
        asked.add(need)
        for card in choices[need]:
            if card not in held_by:
                held_by[card] = need
                return True
        for card in choices[need]:
            if held_by[card] not in asked and take_one(held_by[card], asked):
                held_by[card] = need
                return True
        return False

    is_met = all(take_one(need, set()) for need, (_, _, size) in enumerate(needs) for _ in range(size))
    return held_by if is_met else None


def _shuffled(cards: list[str], rng: Random) -> list[str]:
    rng.shuffle(cards)
    return cards
