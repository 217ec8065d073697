"""A job's coding scheme: the questions that the study file gives it, and how their answers are stored and settled.

A label has an answer to each question, as text, which is empty if it was declined. A result has the same form, with
None for a question that is not settled. One question's is stored as it is, and those of several as a JSON list.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from experiment.coding import rules
from experiment.design.current import current_study
from experiment.settings import SetupError
from experiment.spec import Study
from experiment.spec.coding import CATEGORIES, CodingJob
from experiment.spec.question import Question, read_answers


class Outcome(NamedTuple):
    """How many of an item's labels count, how many more it needs, and each question's result."""

    used: int
    needed: int
    results: list[str | None]


@dataclass(frozen=True)
class Scheme:
    job: CodingJob
    questions: tuple[Question, ...]

    @property
    def name(self) -> str:
        return self.job.id

    @property
    def title(self) -> str:
        return self.job.title or self.job.id

    @property
    def sole_choice(self) -> Question | None:
        """The job's question if it has only one and that is a choice, which one key then answers."""
        first, *others = self.questions
        return first if first.categories and not others else None

    @property
    def keys(self) -> Sequence[str]:
        """The keys that answer a `sole_choice`, in the order of its options."""
        return self.job.keys or "123456789"

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        """For each choice, by its id, the text under which each option is stored."""
        found = {}
        for question in self.questions:
            if options := question.categories:
                values = [f"{value + 0.0:.15g}" for value in options.values() if value is not None]
                usual = values if len(set(values)) == len(options) else list(options)
                found[question.id] = dict(zip(options, self.job.labels or usual, strict=True))
        return found

    def has_labels(self, *labels: str) -> bool:
        """Whether it is one choice with just these labels."""
        return self.sole_choice is not None and set(self.labels[self.sole_choice.id].values()) == set(labels)

    def read(self, form: Mapping[str, str]) -> str:
        """Take a label from a form. Raises BadAnswers."""
        given = read_answers(self.questions, form, current_study().language)
        return str(self.pack([self._stored(key, answer) for key, answer in given.items()]))

    def _stored(self, question_id: str, answer: str | float | None) -> str:
        if answer is None:
            return ""
        return self.labels[question_id][answer] if isinstance(answer, str) else str(answer)

    def pack(self, answers: Sequence[str | None]) -> Any:
        return answers[0] if len(self.questions) == 1 else json.dumps(answers)

    def unpack(self, stored: str | None) -> list[Any]:
        if stored is None or len(self.questions) == 1:
            return [stored] * len(self.questions)
        return list(json.loads(stored))

    def decide(self, labels: Sequence[str], coders: int) -> Outcome:
        """Apply each question's rule. A coder who is asked because of a tie answers everything, and is in each mean."""
        answers = [self.unpack(label) for label in labels]
        given = {question.id: [each[at] for each in answers] for at, question in enumerate(self.questions)}
        verdicts = {key: self._majority(key, given[key], coders) for key in self.labels}
        wanted = max((verdict.used + verdict.needed for verdict in verdicts.values()), default=coders)
        verdicts |= {key: rules.mean(given[key], wanted) for key in given.keys() - verdicts}
        used = min(len(labels), wanted)
        # Categories have many coders, so their table shows the mean so far beside the number of judgements.
        early = used < coders and self.job.of != CATEGORIES
        return Outcome(used, wanted - used, [None if early else verdicts[key].result for key in given])

    def _majority(self, question_id: str, answers: list[str], coders: int) -> rules.Verdict:
        if self.job.replace:
            return rules.majority_replacing(self.labels[question_id][self.job.replace], answers, coders)
        return rules.majority_or_one_more(answers, coders)

    def likeness(self, one: str, other: str) -> list[float | None]:
        """Compare two labels, by question: 1 or 0 for whether choices agree, and the distance between numbers."""
        return [
            float(a == b) if question.categories else abs(float(a) - float(b)) if a and b else None
            for question, a, b in zip(self.questions, self.unpack(one), self.unpack(other), strict=True)
        ]

    def measured(self, result: str | None) -> list[float | str | None]:
        """Return each question's result as a measure: a number, or the words of an option that has no value."""
        return [self._measure(*pair) for pair in zip(self.questions, self.unpack(result), strict=True)]

    def _measure(self, question: Question, label: str | None) -> float | str | None:
        if not label:
            return None
        if not question.categories:
            return float(label)
        return question.measured(next(option for option, each in self.labels[question.id].items() if each == label))


def schemes(study: Study) -> dict[str, Scheme]:
    """Return the scheme of each of the study's jobs, by name."""
    return {name: _scheme(study, job) for name, job in study.coding.items()}


def scheme_of(job_name: str) -> Scheme:
    study = current_study()
    return _scheme(study, study.coding[job_name])


def _scheme(study: Study, job: CodingJob) -> Scheme:
    return Scheme(job, tuple(study.questions[key] for key in job.questions))


def job_for(source: str) -> str:
    """Return the name of the job that labels the faces, or the categories. Raises SetupError if there is none."""
    for job in current_study().coding.values():
        if job.of == source:
            return job.id
    raise SetupError(
        f'The study has no coding job for {source}. Add a [coding] table with of = "{source}" to the study file, and '
        "restart the server. The bundled study has one to copy."
    )
