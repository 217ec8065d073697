"""Describing a study's materials: its long texts, what each kind of step shows, its questions and its coding jobs."""

from collections.abc import Iterator

from experiment.common.manuscript.blocks import Entry
from experiment.common.manuscript.phrases import counted, name
from experiment.design.prose.procedure import LONGEST_QUOTE
from experiment.spec.coding import CodingJob
from experiment.spec.expressions.tree import as_tree
from experiment.spec.question import Question
from experiment.spec.timeline import Placed
from experiment.spec.voice import Voice
from experiment.steps.kinds import kind_of


def materials(voice: Voice) -> Iterator[Entry]:
    study = voice.study
    steps = [placed.step for placed in study.timelines.distinct()]
    for key in dict.fromkeys(step.id for step in steps):
        yield from voice.versions(key, f"Text “{name(key)}”", lambda placed: _long_text(voice, placed))
    yield from dict.fromkeys(entry for step in steps for entry in kind_of(step).materials(voice, step))
    for key in dict.fromkeys(key for step in steps for key in step.asks):
        question = study.questions[key]
        yield Entry(f"{'Question' if question.fields else 'Note'} “{name(key)}”", _question(voice, question))


def _long_text(voice: Voice, placed: Placed) -> str:
    text = getattr(placed.step, "text", None) or ""
    return voice.quote(text, placed.condition) if len(text) > LONGEST_QUOTE else ""


def _question(voice: Voice, question: Question) -> str:
    sentences = [voice.quote(question.prompt)]
    sentences += [f"The answer {voice.was} {question.answer_in_words(voice)}."] * bool(question.fields)
    reminder = ", with one reminder" * (question.optional == "ask")
    sentences += [
        *question.further_sentences(voice),
        *[f"It {voice.was} optional{reminder}."] * bool(question.optional),
    ]
    shown = "asked" if question.fields else "shown"
    for verb, tree in ((shown, as_tree(question.when)), ("accepted", as_tree(question.valid_if))):
        sentences += [f"It {voice.was} {verb} only if {voice.expression(tree)}."] if tree else []
    return " ".join(sentences)


def coding(voice: Voice, job: CodingJob) -> Entry:
    questions = [voice.study.questions[key] for key in job.questions]
    where = f" from {voice.matching(job.when)}" * bool(job.when)
    asked = f"{voice.were if job.coders > 1 else voice.was} asked"
    sentences = [
        f"Each {job.medium or 'upload'}{where} {voice['go/went']} to {counted(job.coders, 'coder')}, who {asked}:",
        *(_question(voice, question) for question in questions),
    ]
    if any(question.categories for question in questions):
        sentences.append(f"A choice {voice.was} settled by majority, with a further coder on a tie.")
    if not all(question.categories for question in questions):
        sentences.append(f"Numbers {voice.were} averaged over the coders.")
    return Entry(f"Coding “{name(job.id)}”", " ".join(sentences))
