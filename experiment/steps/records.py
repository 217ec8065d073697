"""All that is stored about one participant. The console, the quality flags and the export read this."""

from collections import defaultdict, namedtuple
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlalchemy import select

from experiment.storage.database import db
from experiment.storage.models import Answer, IatBlock, LaterWave, Participant, Upload
from experiment.storage.tidy import Column
from experiment.study import Study
from experiment.study.questions import Question, Value
from experiment.study.steps import Step
from experiment.study.timeline import Placed

_BATCH = 50


@dataclass
class Record:
    """Each list has read-only copies of rows, in the order of saving. `memo` keeps what several columns work out."""

    participant: Participant
    waves: list[LaterWave] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    blocks: list[IatBlock] = field(default_factory=list)
    memo: dict[object, Any] = field(default_factory=dict)

    def wave(self, number: int) -> LaterWave | None:
        return next((wave for wave in self.waves if wave.number == number), None)

    def first_step(self, study: Study, kind: type[Step], wave: int | None = None) -> str | None:
        """The id of their first step of that kind, in the timeline of one wave or of all."""
        waves = (each for each in range(1, study.wave_count + 1) if wave in (None, each))
        steps = (
            placed.step for each in waves for placed in study.timelines.steps(self.participant.condition, each).values()
        )
        return next((step.id for step in steps if isinstance(step, kind)), None)

    def card(self, hand: str) -> str | None:
        """The first card of that hand, if they were dealt it."""
        return next(iter(self.participant.dealt.get(hand, ())), None)

    def placed(self, study: Study, row: Answer | Upload) -> Placed:
        return study.timelines.steps(self.participant.condition, row.wave)[row.step]

    def step_of(self, study: Study, row: Answer) -> Step:
        """The step that a row answers, as this participant had it."""
        return self.placed(study, row).step

    def given(self, study: Study, wave: int | None = None) -> Iterator[tuple[Answer, Question, Value]]:
        """Each answer to a question, with its page. Both tries at a check are among them."""
        for row in self.answers:
            if wave in (None, row.wave):
                asked = (study.questions[key] for key in self.step_of(study, row).asks)
                yield from ((row, each, row.answers[each.id]) for each in asked if each.id in row.answers)

    def final(self, study: Study, wave: int | None = None) -> Iterable[tuple[Answer, Question, Value]]:
        """The same, but of a check that was tried twice, only the second answer."""
        given = sorted(self.given(study, wave), key=lambda entry: entry[0].attempt)
        return {(row.wave, row.step, row.round, each.id): (row, each, answer) for row, each, answer in given}.values()

    def failed_checks(self, study: Study) -> int:
        return sum(question.fails(answer) for _, question, answer in self.final(study))

    def round_seconds(self, study: Study, upload: Upload) -> float | None:
        """The time that an upload and the other pages of its round took. None if the round may still be open."""
        if "round seconds" not in self.memo:
            totals = self.memo["round seconds"] = defaultdict[object, float](float)
            for row in self.answers:
                if row.round:
                    totals[self._round_of(study, row)] += row.seconds or 0
        rest: float | None = self.memo["round seconds"].get(self._round_of(study, upload))
        if rest is None and self.participant.waves_finished < upload.wave:
            return None
        return upload.seconds + (rest or 0)

    def _round_of(self, study: Study, row: Answer | Upload) -> tuple[int, str | None, int]:
        repeat = self.placed(study, row).repeat
        return row.wave, repeat.id if repeat else None, row.round


def place_columns() -> list[Column[Any]]:
    """The first columns of a table whose rows have a `record`, and a saved `page`."""
    return [
        Column("participant", "string", "The pseudonym.", lambda row: row.record.participant.pseudonym),
        Column("condition", "string", "The condition's id.", lambda row: row.record.participant.condition),
        Column("wave", "integer", "From 1.", lambda row: row.page.wave),
        Column("step", "string", "The step's id in the study file.", lambda row: row.page.step),
        Column("round", "integer", "From 1; empty outside a repeat.", lambda row: row.page.round or None),
        Column("item", "string", "The round's item.", lambda row: row.page.item),
    ]


def record_of(participant: Participant) -> Record:
    return _records_of([participant], with_blocks=True, with_rounds=True)[0]


def all_records(*, with_blocks: bool = True, with_rounds: bool = True) -> Iterator[Record]:
    """Everyone but previews, in order of consent, with only a few in memory at a time."""
    query = select(Participant).where(~Participant.preview).order_by(Participant.id).limit(_BATCH)
    last_id = 0
    while batch := db.session.scalars(query.where(Participant.id > last_id)).all():
        yield from _records_of(batch, with_blocks=with_blocks, with_rounds=with_rounds)
        last_id = batch[-1].id


def _records_of(participants: Sequence[Participant], *, with_blocks: bool, with_rounds: bool) -> list[Record]:
    records = {participant.id: Record(participant) for participant in participants}

    def load(name: str, model: Any, *order: Any) -> None:
        query = select(model.__table__).where(model.participant_id.in_(records)).order_by(*order)
        for row in map(_plain_row(model)._make, db.session.connection().execute(query)):
            getattr(records[row.participant_id], name).append(row)

    db.session.flush()
    load("waves", LaterWave, LaterWave.number)
    if with_rounds:
        load("uploads", Upload, Upload.wave, Upload.saved_at, Upload.round, Upload.step)
        load("answers", Answer, Answer.wave, Answer.saved_at, Answer.round, Answer.step, Answer.attempt)
    if with_blocks:
        load("blocks", IatBlock, IatBlock.wave, IatBlock.step, IatBlock.number)
    return list(records.values())


@cache
def _plain_row(model: Any) -> Any:
    """A named tuple with the model's columns. It is several times as quick as the model, to make and to read."""
    return namedtuple(model.__name__, [column.key for column in model.__table__.columns])
