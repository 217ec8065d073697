"""answers.csv and measures.csv."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

from experiment.coding.uploads import CodedUploads
from experiment.design.measures import measures_of
from experiment.export.ratings import coded_measures
from experiment.spec import Study
from experiment.spec.measure import Measure
from experiment.spec.question import Part, Question
from experiment.steps.kinds import kind_of
from experiment.steps.records import PerRecord, Record, place_columns
from experiment.steps.shuffles import Shuffle
from experiment.storage.models import Answer
from experiment.storage.tidy import Column, Table, simulated_column

_ANSWER = "As it was given; empty if it was declined. A multiple choice has a row for each option chosen."
_SECONDS = "The time spent on the whole page."
_POSITION = (
    "From 1, the place of the statement in its question, or of the chosen option if those were shuffled, "
    "and otherwise of the question on its page, as at the first try. orders.csv has each shuffled order whole."
)
_ATTEMPT = "1, or 2 for the second try at a check."


class _AnswerRow(NamedTuple):
    record: Record
    page: Answer
    question: Question
    part: Part


class _MeasureRow(NamedTuple):
    record: Record
    wave: int
    values: dict[str, object]


def answers(study: Study) -> Table[_AnswerRow]:
    def rows(record: Record) -> list[_AnswerRow]:
        return [
            _AnswerRow(record, page, question, part)
            for page, question, answer in record.given(study)
            for part in question.parts(answer)
        ]

    columns: list[Column[_AnswerRow]] = [
        *place_columns(),
        Column("question", "string", "The question's id in the study file.", lambda row: row.question.id),
        Column("statement", "string", "The row of a Likert question.", lambda row: row.part.statement),
        Column("answer", "string", _ANSWER, lambda row: row.part.answer),
        Column("value", "number", "Its number, if it has one, before any reversing.", lambda row: row.part.value),
        Column("seconds", "number", _SECONDS, lambda row: row.page.seconds),
        Column("attempt", "integer", _ATTEMPT, lambda row: row.page.attempt),
        Column("position", "integer", _POSITION, lambda row: _position(study, row)),
        simulated_column(),
    ]
    key = ("participant", "wave", "step", "round", "attempt", "question", "statement", "answer")
    return Table("answers", "A row for each question that was answered or declined.", key, columns, PerRecord(rows))


def _position(study: Study, row: _AnswerRow) -> int | None:
    question, hands = row.question, row.record.participant.dealt
    if row.part.statement or question.is_shuffled:
        entry = row.part.statement or row.part.answer
        return Shuffle(row.page.step, question.id, question.entries).as_shown(hands).index(entry) + 1 if entry else None
    keys = Shuffle(row.page.step, None, row.record.step_of(study, row.page).asks).as_shown(hands)
    return keys.index(question.id) + 1


def measures(study: Study, coded: CodedUploads) -> Table[_MeasureRow]:
    declared = {
        name: each for wave in range(1, study.wave_count + 1) for name, each in measures_of(study, wave).items()
    }
    repeated = {placed.step.id for placed in study.timelines if placed.rounds > 1}
    once = {placed.step.id for placed in study.timelines if placed.rounds == 1}

    def rows(record: Record) -> Iterator[_MeasureRow]:
        for wave in (1, *(later.number for later in record.waves)):
            yield _MeasureRow(record, wave, _measured(study, record, wave, coded))

    def column(measure: Measure) -> Column[_MeasureRow]:
        in_rounds = " It is empty where it is repeated." if measure.options else " It is the mean over the rounds."
        meaning = measure.meaning + in_rounds * (measure.step in repeated)
        return Column(
            measure.name, "string" if measure.options else "number", meaning, lambda row: row.values.get(measure.name)
        )

    columns: list[Column[_MeasureRow]] = [
        *place_columns()[:2],
        Column("wave", "integer", "From 1.", lambda row: row.wave),
        # Categories have no mean over rounds. answers.csv and the uploads' table have them round by round.
        *(column(each) for each in declared.values() if each.step in once or not each.options),
        simulated_column(),
    ]
    meaning = "A row for each participant in each wave that they began, with a column STEP.NAME for each measure."
    return Table("measures", meaning, ("participant", "wave"), columns, PerRecord(rows))


def _measured(study: Study, record: Record, wave: int, coded: CodedUploads) -> dict[str, object]:
    found: dict[str, list[Any]] = defaultdict(list)
    for page, question, answer in record.final(study, wave):
        found[f"{page.step}.{question.id}"].append(question.measured(answer))
    for key, placed in study.timelines.steps(record.participant.condition, wave).items():
        for name, value in kind_of(placed.step).measure(study, placed.step, record, wave):
            found[f"{key}.{name}"].append(value)
    for upload in record.uploads:
        if upload.wave == wave:
            for name, result in coded_measures(coded, record, upload).items():
                found[f"{upload.step}.{name}"].append(result)
    steps = study.timelines.steps(record.participant.condition, wave)
    given = {
        name: [value for value in values if value is not None and not (isinstance(value, str) and repeated)]
        for name, values in found.items()
        for repeated in [steps[name.partition(".")[0]].rounds > 1]
    }
    return {
        name: values[0] if isinstance(values[0], str) else fmean(values) for name, values in given.items() if values
    }
