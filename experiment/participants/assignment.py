"""Random assignment: who gets which condition, and whatever else their steps deal, such as items and orders.

Everything is dealt the same way: at random among the cards of a deck that have been dealt least. For one card at a
time, that is a permuted block. Call these inside `writing()`, with the site locked.
"""

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random, SystemRandom

from sqlalchemy import func, select

from experiment.common.clock import now
from experiment.design.plan import page_deals, plan, structure_deals
from experiment.spec import Study
from experiment.spec.factors import Condition
from experiment.steps.hands import Need, all_different, least_dealt
from experiment.steps.kind import Deal
from experiment.storage.activity import holds_a_place
from experiment.storage.database import db
from experiment.storage.models import Deck, Participant, Site
from experiment.storage.site import installed

_PSEUDONYM_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def seats_taken(study: Study, without: Participant | None = None) -> dict[str, int]:
    """By condition, the people who have finished or are still active, and are not excluded or screened out."""
    query = (
        select(Participant.condition, func.count()).where(holds_a_place(study, without)).group_by(Participant.condition)
    )
    return dict(db.session.execute(query).all())


def assign(study: Study, site: Site, token: str) -> Participant:
    """Return a new participant with a random condition, and with all else that their steps deal."""
    if not site.randomised:
        site.first_version_id = site.version_id
    site.randomised += 1
    rng = Random(f"{site.seed}:{site.randomised}")
    condition, block = _refill(study, rng) if study.assignment == "refill" else _next_in_block(study, rng)
    participant = _draw(study, condition, token, rng, counted=True)
    participant.assignment_block = block
    if not site.repeatable:
        # Not from the seed: an older copy of the database would give it to someone else.
        participant.pseudonym = _pseudonym(SystemRandom())
    return participant


def assign_preview(study: Study, condition: Condition, card: str | None) -> Participant:
    """Return a preview's participant, whose draws count in no deck. It gets the `card` wherever that can be chosen."""
    participant = _draw(study, condition, secrets.token_urlsafe(24), Random(), counted=False)
    participant.preview = True
    deals = page_deals(study, condition.id, participant.dealt)
    participant.dealt |= {deal.hand: [card] for deal in deals if card in deal.labels}
    return participant


def give_back(study: Study, participant: Participant) -> None:
    """Take a discarded participant's draws out of the decks' counts, so that the others are balanced without them."""
    condition = study.condition(participant.condition)
    hands = [(_deck_name(hand, condition), cards) for hand, cards in participant.dealt.items()]
    if participant.assignment_block:
        seats = [f"{condition.id}:{seat}" for seat in range(condition.weight)]
        hands.append(("conditions", [max(seats, key=lambda seat: _deck("conditions").counts.get(seat, 0))]))
    for name, cards in hands:
        deck = _deck(name)
        deck.counts = deck.counts | {card: deck.counts[card] - 1 for card in cards if card in deck.counts}


def _pseudonym(rng: Random) -> str:
    return "p" + "".join(rng.choices(_PSEUDONYM_LETTERS, k=9))


def _next_in_block(study: Study, rng: Random) -> tuple[Condition, int]:
    seats = {f"{condition.id}:{seat}": condition for condition in study.conditions for seat in range(condition.weight)}
    deck = _deck("conditions")
    (seat,) = _deal(deck, [(list(seats), 1)], rng)
    return seats[seat], deck.counts[seat]


def _refill(study: Study, rng: Random) -> tuple[Condition, None]:
    taken = seats_taken(study)
    fullness = {condition.id: taken.get(condition.id, 0) / condition.weight for condition in study.conditions}
    (chosen,) = _deal(Deck(counts=fullness), [(list(fullness), 1)], rng)
    return study.condition(chosen), None


def _draw(study: Study, condition: Condition, token: str, rng: Random, *, counted: bool) -> Participant:
    hands: dict[str, list[str]] = {}
    spare: dict[str, Deck] = {}

    def deal_all(deals: Iterable[Deal]) -> None:
        piles: dict[str, list[tuple[Deal, Deck]]] = {}
        for deal in deals:
            if deal.hand not in hands:
                name = _deck_name(deal.hand, condition)
                deck = _deck(name) if counted else spare.setdefault(name, Deck(counts={}))
                if deal.pile:
                    piles.setdefault(deal.pile, []).append((deal, deck))
                else:
                    hands[deal.hand] = _deal(deck, deal.needs, rng)
        for pile in piles.values():
            hands.update(_deal_pile(pile, rng))

    deal_all(structure_deals(study, condition.id))
    pseudonym, seed = _pseudonym(rng), rng.getrandbits(52)
    deal_all(page_deals(study, condition.id, hands))
    arrived = now()
    return Participant(
        pseudonym=pseudonym,
        token=token,
        study_hash=installed().hash,
        seed=seed,
        condition=condition.id,
        dealt=hands,
        step=str(plan(study, condition.id, 1, hands)[0].name),
        step_since=arrived,
        consented_at=arrived,
        named_values={},
    )


def _deck_name(hand: str, condition: Condition) -> str:
    return f"{hand.partition('/')[0]}:{condition.id}"


def _deck(name: str) -> Deck:
    deck = db.session.get(Deck, name)
    if deck is None:
        deck = Deck(name=name, counts={})
        db.session.add(deck)
    return deck


def _deal(deck: Deck, needs: Sequence[Need], rng: Random, seen: Counter[str] | None = None) -> list[str]:
    """Deal one hand. Cards that the participant has `seen` least come before those that were dealt least."""
    counts = deck.counts
    if seen:
        above_all = max(counts.values(), default=0) + 1
        counts = counts | {card: counts.get(card, 0) + times * above_all for card, times in seen.items()}
    hand = least_dealt(counts, needs, rng)
    assert hand is not None, "the study's check has proved that every draw can be met"
    return _count(deck, hand)


def _deal_pile(pile: Sequence[tuple[Deal, Deck]], rng: Random) -> dict[str, list[str]]:
    """Deal hands that share no card. If there are too few for that, each gets those that were seen least so far."""
    if apart := all_different([(deck.counts, deal.needs) for deal, deck in pile], rng):
        return {deal.hand: _count(deck, hand) for (deal, deck), hand in zip(pile, apart, strict=True)}
    hands, seen = {}, Counter[str]()
    for deal, deck in pile:
        hands[deal.hand] = _deal(deck, deal.needs, rng, seen)
        seen.update(hands[deal.hand])
    return hands


def _count(deck: Deck, hand: list[str]) -> list[str]:
    deck.counts = deck.counts | {card: deck.counts.get(card, 0) + 1 for card in hand}
    return hand
