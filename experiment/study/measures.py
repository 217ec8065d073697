"""Measures: the values that a study gives for each participant and wave, each named STEP.NAME."""

from dataclasses import dataclass

from experiment.study.markup import plain
from experiment.study.questions import Choice, Likert, NumberBox, Question, Slider


@dataclass(frozen=True)
class Measure:
    """A number, or with `options` a category. `question` is the id of the question that it comes from, if any."""

    step: str
    key: str
    meaning: str
    options: tuple[str, ...] = ()
    question: str | None = None

    @property
    def name(self) -> str:
        return f"{self.step}.{self.key}"


def describe(question: Question) -> str:
    """Say for a codebook what a question asked and how it could be answered."""
    meaning = f"The answer to “{plain(question.prompt)}”"
    if isinstance(question, Choice):
        numbers = [f" = {value:g}" for value in question.values] or [""] * len(question.options)
        options = "; ".join(map("".join, zip(question.options, numbers, strict=True)))
        meaning += (
            f" {('The sum over any' if question.values else 'Any') if question.multiple else 'One'} of: {options}."
        )
    if isinstance(question, Likert):
        rows = (
            f"{key}{' (reversed)' * (key in question.reverse)}: “{plain(text)}”"
            for key, text in question.statements.items()
        )
        meaning += f" The mean, from 1 ({question.options[0]}) to {len(question.options)} ({question.options[-1]}), "
        meaning += f"over {'; '.join(rows)}."
    if isinstance(question, Slider | NumberBox):
        meaning += f" From {question.min:g} to {question.max:g}, in steps of {question.step:g}."
    if isinstance(question, Slider):
        meaning += f" The ends are labelled “{plain(question.left)}” and “{plain(question.right)}”."
    return meaning


def question_measure(step: str, key: str, question: Question) -> Measure | None:
    """Free text is no measure."""
    options = question.options if isinstance(question, Choice) and not question.is_numeric else ()
    return Measure(step, question.id, describe(question), options, key) if question.is_numeric or options else None
