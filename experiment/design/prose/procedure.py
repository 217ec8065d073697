"""Describing what participants do, step by step, and where the conditions differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from experiment.common.manuscript.phrases import capital, figure, listed, name
from experiment.spec.factors import Condition
from experiment.spec.step import Order
from experiment.spec.timeline import Placed
from experiment.spec.voice import Voice
from experiment.steps.kinds import kind_of

# A longer text stands among the materials.
LONGEST_QUOTE = 200


def procedure(voice: Voice) -> Iterator[str]:
    """Yield the paragraphs of the Procedure, wave by wave."""
    study, told = voice.study, set[str]()
    for wave in range(1, study.wave_count + 1):
        trees = [study.timelines.tree(condition.id, wave) for condition in study.conditions]
        paragraph = [_opening(voice, wave)]
        link = ""
        for places in _by_step(trees):
            if link == "after that" or (link and places[0].children):
                yield " ".join(paragraph)
                paragraph = []
            paragraph += _step(voice, places, study.conditions, link, told)
            link = "after that" if places[0].children else "next"
        yield " ".join(paragraph)
    yield f"At the end, participants {voice.were} debriefed."


def _opening(voice: Voice, wave: int) -> str:
    if later := voice.study.wave(wave):
        window = f"from {figure(later.opens_hours)} to {figure(later.closes_hours)} hr"
        return f"Wave {wave} {voice.was} open to participants {window} after they finished wave {wave - 1}."
    return f"Participants {voice['begin/began']} by giving informed consent."


def _by_step(trees: Iterable[Sequence[Placed]]) -> list[list[Placed]]:
    """Group the conditions' placed steps by step, in an order that keeps each condition's own."""
    order: list[str] = []
    places = defaultdict(list)
    for tree in trees:
        for at, placed in enumerate(tree):
            if placed.step.id not in places:
                later = (order.index(each.step.id) for each in tree[at:] if each.step.id in order)
                order.insert(next(later, len(order)), placed.step.id)
            places[placed.step.id].append(placed)
    return [places[key] for key in order]


def _step(voice: Voice, places: list[Placed], among: Sequence[Condition], link: str, told: set[str]) -> Iterator[str]:
    """Yield a step's sentences, each once for all the conditions that share it. `told` has those of earlier waves."""
    step, here = places[0].step, [placed.condition for placed in places]
    texts = {voice.quote(getattr(each.step, "text", None) or "", each.condition) for each in places}
    said = [list(_sentences(voice, placed, quote=len(texts) > 1)) for placed in places]
    answered = [
        f"if their answer to “{name(key.partition('.')[2])}” {'is' if voice.future else 'was'} "
        + listed((f"“{each}”" if isinstance(each, str) else figure(each) for each in wanted), "or")
        for key, wanted in step.when.items()
        if "." in key
    ]
    for at, sentences in enumerate(zip(*said, strict=True)):
        sharing = defaultdict(list)
        for sentence, condition in zip(sentences, here, strict=True):
            sharing[sentence].append(condition)
        for sentence, conditions in sharing.items():
            if sentence and not (at and f"{step.id} {sentence}" in told):
                where = f"in {voice.groups(conditions)}" * (len(conditions) < len(here if at else among))
                whole = ", ".join(filter(None, [link, where, *(() if at else answered), sentence]))
                yield capital(whole) + "." * (not whole.endswith((".”", "?”", "!”")))
                link = ""
    told |= {f"{step.id} {sentence}" for sentences in said for sentence in sentences}
    for number, inner in enumerate(_by_step(placed.children for placed in places), 1):
        links = ("in one part", "in another") if isinstance(step, Order) else ("in each round", "then")
        link = links[number > 1]
        yield from _step(voice, inner, here, link, told)


def _sentences(voice: Voice, placed: Placed, *, quote: bool) -> Iterator[str]:
    """Return the sentences of the step's kind, then one on its text and one on its least time. Any may be empty."""
    step, kind = placed.step, kind_of(placed.step)
    yield from kind.sentences(voice, step, placed)
    text, seconds = getattr(step, "text", None), getattr(step, "min_seconds", 0)
    if text and len(text) > LONGEST_QUOTE:
        yield f"its wording is under “Materials”, as the text “{name(step.id)}”"
    elif text and (quote or kind.quotes_its_text):
        yield f"the page {voice['say/said']}: {voice.quote(text, placed.condition)}"
    else:
        yield ""
    yield f"they {voice['have/had']} to stay on the page for at least {figure(seconds)} s" if seconds else ""
