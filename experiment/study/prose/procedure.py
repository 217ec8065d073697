"""Describing what participants do, step by step, and where the conditions differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from experiment.study.factors import Condition
from experiment.study.iat import Sorting
from experiment.study.kinds import Questions, Search, Show, Text
from experiment.study.prose.sorting import task_name
from experiment.study.prose.voice import Voice, capital, counted, figure, listed, name
from experiment.study.steps import Order, Repeat
from experiment.study.timeline import Placed

# A longer text stands among the materials.
LONGEST_QUOTE = 200


def procedure(voice: Voice) -> Iterator[str]:
    """The paragraphs."""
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
    """The places of each step in all conditions, in an order that keeps each condition's own."""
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
    """Each sentence is said once for all the conditions that share it. `told` has those of earlier waves."""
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
    """A kind always gives the same number of sentences, with an empty one for what does not apply."""
    step = placed.step
    match step:
        case Repeat():
            yield from _repeat(voice, placed, step)
        case Order():
            order = "a random order" if step.order == "random" else "counterbalanced order"
            yield f"they {voice['complete/completed']} {counted(len(placed.children), 'part')}, in {order}"
        case Text():
            yield f"they {voice['read/read']} a text"
        case Questions():
            beside = ", beside what they had handed in" * bool(step.show_upload)
            yield f"they {_answered(voice, placed)}{' in random order' * step.shuffle}{beside}"
        case Search():
            yield from _search(voice, step)
        case Show():
            yield from _show(voice, placed, step)
        case _:
            task = step.design.title if isinstance(step, Sorting) else "task"
            yield f"they {voice['complete/completed']} the {task}{task_name(voice, step.id)}"
    text, seconds = getattr(step, "text", None), getattr(step, "min_seconds", 0)
    if text and len(text) > LONGEST_QUOTE:
        yield f"its wording is under “Materials”, as the text “{name(step.id)}”"
    elif text and (quote or not isinstance(step, Questions)):
        yield f"the page {voice['say/said']}: {voice.quote(text, placed.condition)}"
    else:
        yield ""
    yield f"they {voice['have/had']} to stay on the page for at least {figure(seconds)} s" if seconds else ""


def is_asked_twice(voice: Voice, question: str) -> bool:
    return len({each.step.id for each in voice.study.timelines.distinct() if question in each.step.asks}) > 1


def _answered(voice: Voice, placed: Placed) -> str:
    asks = placed.step.asks
    which = f" (step “{name(placed.step.id)}”)" * any(is_asked_twice(voice, key) for key in asks)
    questions = listed(f"“{name(key)}”" for key in asks)
    return f"{voice['answer/answered']} the question{'s' * (len(asks) > 1)} {questions}{which}"


def _repeat(voice: Voice, placed: Placed, step: Repeat) -> Iterator[str]:
    study = voice.study
    rounds, items = step.count(study), len(study.lists[step.over])
    earlier = (each.step for each in study.timelines.steps(placed.condition.id, placed.wave).values())
    first = next(
        each for each in earlier if isinstance(each, Repeat) and (each.over, each.count(study)) == (step.over, rounds)
    )
    which = f"one for each item of the list “{name(step.over)}”"
    if first is not step:
        which = "on the same items as before"
    elif rounds < items:
        which = f"each on a different one of the {counted(items, 'item')} in the list “{name(step.over)}”"
    yield f"they {voice['complete/completed']} {counted(rounds, 'round')}, {which}"
    even = f"items {voice.were} dealt at random, so that each {voice.was} used about equally often in each condition"
    yield even if first is step and rounds < items else ""


def _search(voice: Voice, step: Search) -> Iterator[str]:
    engines = [voice.study.searches[key] for key in step.searches]
    term = f"a term from the list “{name(step.terms)}”" if step.terms else voice.quote(step.term) if step.term else ""
    media = listed(dict.fromkeys("an image" if each.medium == "image" else "a text" for each in engines), "or")
    where = listed((each.engine for each in engines), "or") + " (one dealt to each participant)" * (len(engines) > 1)
    yield f"they {voice['search/searched']} {where} for {term or 'the item'} and {voice['hand/handed']} in {media}"
    practice = f"a practice search for “{step.practice_term}” {voice['come/came']} before the first round"
    yield practice if step.practice_term else ""


def _show(voice: Voice, placed: Placed, step: Show) -> Iterator[str]:
    pool = voice.study.stimuli[step.stimuli]
    noun = "picture" if pool.rows[0].picture else "text"
    what = counted(sum(draw.count for draw in step.draw), noun) if step.draw else f"the {noun}s"
    own = " of the item" * bool(placed.repeat and pool.has_items)
    actions = [f"{voice['see/saw']} {what}{own} from the pool “{name(step.stimuli)}”, in random positions"]
    actions += [f"{voice['pick/picked']} one"] * step.pick + ([_answered(voice, placed)] if step.asks else [])
    yield f"they {', and '.join(actions)}"
    parts = (
        f"{draw.count} with {listed(f'{name(key)} “{value}”' for key, value in draw.where.items()) or 'any attributes'}"
        for draw in step.draw
    )
    yield f"there {voice.were} {listed(parts)}" if any(draw.where for draw in step.draw) else ""
