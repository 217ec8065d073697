"""Describing a study's items, stimuli, questions, sorting tasks and coding jobs."""

from collections import Counter
from collections.abc import Callable, Iterator

from experiment.common.manuscript.blocks import Entry, gap
from experiment.study.coding import CodingJob
from experiment.study.iat import Sorting
from experiment.study.kinds import Search, Show
from experiment.study.prose import sorting
from experiment.study.prose.procedure import LONGEST_QUOTE
from experiment.study.prose.voice import Voice, capital, counted, figure, listed, name
from experiment.study.questions import Choice, Likert, NumberBox, Question, Slider
from experiment.study.steps import Repeat
from experiment.study.timeline import Placed

_LONGEST_LIST = 60
_ON_FAIL = {"flag": "", "retry": "A second wrong answer", "end": "A wrong answer"}


def materials(voice: Voice) -> Iterator[Entry]:
    study = voice.study
    steps = [placed.step for placed in study.timelines.distinct()]
    for key in dict.fromkeys(step.id for step in steps):
        yield from _versions(voice, key, f"Text “{name(key)}”", lambda placed: _long_text(voice, placed))
    lists = [step.over for step in steps if isinstance(step, Repeat)]
    lists += [step.terms for step in steps if isinstance(step, Search) and step.terms]
    for key in dict.fromkeys(lists):
        items = study.lists[key]
        which = f": {listed(items)}" if len(items) <= _LONGEST_LIST else f", such as {listed(items[:5])}"
        yield Entry(f"List “{name(key)}”", f"It {voice['have/had']} {counted(len(items), 'item')}{which}.")
    for key in dict.fromkeys(step.stimuli for step in steps if isinstance(step, Show)):
        yield Entry(f"Pool “{name(key)}”", _pool(voice, key))
    for key in dict.fromkeys(key for step in steps for key in step.asks):
        yield Entry(f"Question “{name(key)}”", _question(voice, study.questions[key]))
    for key, task in study.steps_like(Sorting).items():
        title = "Implicit Association Test (IAT)" if task.kind == "iat" else capital(task.design.title)
        title += sorting.task_name(voice, key)
        yield from _versions(voice, key, title, lambda placed: _task(voice, placed))


def _task(voice: Voice, placed: Placed) -> str:
    return sorting.description(voice, placed.step) if isinstance(placed.step, Sorting) else ""


def _long_text(voice: Voice, placed: Placed) -> str:
    text = getattr(placed.step, "text", None) or ""
    return voice.quote(text, placed.condition) if len(text) > LONGEST_QUOTE else ""


def _pool(voice: Voice, key: str) -> str:
    pool = voice.study.stimuli[key]
    size = counted(len(pool.rows), "picture" if pool.rows[0].picture else "text")
    size += f" for {counted(len(pool.by_item), 'item')}" * pool.has_items
    sentences = [f"It {voice['hold/held']} {size}."]
    for attribute in dict.fromkeys(attribute for attribute, _ in pool.categories):
        counts = Counter(row.attributes[attribute] for row in pool.rows if row.attributes[attribute])
        sentences.append(
            f"By {name(attribute)}, {listed(f'{n:,} {voice.were} “{each}”' for each, n in counts.items())}."
        )
    return " ".join([*sentences, gap("where the stimuli come from, and how they were chosen")])


def _question(voice: Voice, question: Question) -> str:
    sentences = [voice.quote(question.prompt), f"The answer {voice.was} {_answer(voice, question)}."]
    if isinstance(question, Likert):
        rows = (
            voice.quote(text) + " (reversed)" * (key in question.reverse) for key, text in question.statements.items()
        )
        order = ", in random order," * question.shuffle
        sentences.append(f"The statements{order} {voice.were} {listed(rows)}. The score {voice.was} their mean.")
    elif isinstance(question, Choice | Slider | NumberBox) and question.expect is not None:
        expected = question.expect
        right = listed(map(voice.quote, expected)) if isinstance(expected, tuple) else figure(expected)
        sentences.append(f"This {voice.was} a check, and the right answer {voice.was} {right}.")
        if ending := _ON_FAIL[question.on_fail]:
            sentences.append(f"{ending} {voice['end/ended']} the study.")
    return " ".join(sentences + [f"It {voice.was} optional."] * question.optional)


def _answer(voice: Voice, question: Question) -> str:
    match question:
        case Slider():
            low, high = f"{figure(question.min)} ({voice.quote(question.left)})", figure(question.max)
            middle = f", with a button for the middle ({voice.quote(question.middle)})" if question.middle else ""
            return f"given on a slider from {low} to {high} ({voice.quote(question.right)}){middle}"
        case NumberBox():
            return f"a typed number from {figure(question.min)} to {figure(question.max)}"
        case Likert():
            first, *_, last = map(voice.quote, question.options)
            return f"a rating of each statement from 1 ({first}) to {len(question.options)} ({last})"
        case Choice():
            values = [f" ({figure(value)})" for value in question.values] or [""] * len(question.options)
            options = (voice.quote(option) + value for option, value in zip(question.options, values, strict=True))
            return (
                f"{'any' if question.multiple else 'one'} of {listed(options)}{', in random order' * question.shuffle}"
            )
    return "free text"


def _versions(voice: Voice, step_id: str, title: str, describe: Callable[[Placed], str]) -> Iterator[Entry]:
    """An entry for each description that a step has in some condition."""
    texts = {each.condition.id: describe(each) for each in voice.study.timelines if each.step.id == step_id}
    for text in filter(None, dict.fromkeys(texts.values())):
        conditions = [voice.study.condition(each) for each in texts if texts[each] == text]
        yield Entry(title + f" in {voice.groups(conditions)}" * (len(conditions) < len(texts)), text)


def coding(voice: Voice, job: CodingJob) -> Entry:
    questions = [voice.study.questions[key] for key in job.questions]
    where = f" from {voice.matching(job.when)}" * bool(job.when)
    asked = f"{voice.were if job.coders > 1 else voice.was} asked"
    sentences = [
        f"Each {job.medium or 'upload'}{where} {voice['go/went']} to {counted(job.coders, 'coder')}, who {asked}:",
        *(_question(voice, question) for question in questions),
    ]
    if any(isinstance(question, Choice) for question in questions):
        sentences.append(f"A choice {voice.was} settled by majority, with a further coder on a tie.")
    if not all(isinstance(question, Choice) for question in questions):
        sentences.append(f"Numbers {voice.were} averaged over the coders.")
    return Entry(f"Coding “{name(job.id)}”", " ".join(sentences))
