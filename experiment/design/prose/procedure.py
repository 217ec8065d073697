"""Describing what participants do, step by step, and where the conditions differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from experiment.common.manuscript.phrases import capital, figure, name
from experiment.spec.expressions.tree import Call, Name, Node, as_tree
from experiment.spec.factors import Condition
from experiment.spec.timeline import Placed
from experiment.spec.voice import Voice
from experiment.steps.kinds import kind_of

# A longer text stands among the materials.
LONGEST_QUOTE = 200
# How the first of the steps inside another begins, and how the others do.
_LINKS = {"order": ("in one part", "in another"), "repeat": ("in each round", "then")}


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
    answered = (
        [f"if {voice.expression(Call('and', (gate,)) if isinstance(gate, Name) else gate)}"]
        if (gate := _about_answers(places[0]))
        else []
    )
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
        links = _LINKS.get(step.kind, ("first", "then"))
        link = links[number > 1]
        yield from _step(voice, inner, here, link, told)


def _about_answers(placed: Placed) -> Node | None:
    """Return a step's `when` without the factors of a table, since the sentence names its conditions anyway."""
    when = placed.step.when
    return placed.gate and as_tree(when if isinstance(when, str) else {key: when[key] for key in when if "." in key})


def _sentences(voice: Voice, placed: Placed, *, quote: bool) -> Iterator[str]:
    """Return the sentences of the step's kind, then those on its text and its times. Any may be empty."""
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
    most = getattr(step, "max_seconds", None)
    yield f"the page {voice['move/moved']} on by itself after {figure(most)} s" if most else ""
