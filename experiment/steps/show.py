"""Pictures in a grid or texts in a list, drawn from a pool. The participant may pick one, and answer questions."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from experiment.common.refusals import BadAnswer, BadAnswers
from experiment.steps.kind import Actor, Deal, Files, Form, Kind, Measured, Reply
from experiment.steps.page import Page, Turn
from experiment.steps.records import PerRecord, Record, place_columns
from experiment.storage.models import Answer
from experiment.storage.site import installed
from experiment.storage.tidy import Column, Table, simulated_column
from experiment.study import Study
from experiment.study.kinds import Show
from experiment.study.materials import Stimulus

_SECONDS_A_STIMULUS = 1


class _Shown(NamedTuple):
    record: Record
    page: Answer
    position: int
    stimulus: Stimulus
    picked: bool | None


class ShowKind(Kind[Show]):
    template = "show"
    heading = "show_title"

    def seconds(self, study: Study, page: Page[Show]) -> float:
        rows = study.stimuli[page.step.stimuli].rows
        count = sum(count for _, count in page.step.needs(study.stimuli[page.step.stimuli], page.item))
        words = sum(len(row.text.split()) for row in rows) / len(rows)
        return super().seconds(study, page) + count * (_SECONDS_A_STIMULUS + words / 3.5)

    def deals(self, study: Study, page: Page[Show]) -> Iterable[Deal]:
        step = page.step
        needs = step.needs(study.stimuli[step.stimuli], page.item)
        yield Deal(_hand(step, page.wave, page.round), needs, pile=step.stimuli if step.draw else None)
        yield from super().deals(study, page)

    def view(self, turn: Turn[Show]) -> dict[str, Any]:
        return {"stimuli": _stimuli(turn), "picks": turn.step.pick and not turn.page.retry}

    def picture(self, turn: Turn[Show], number: int) -> str | None:
        stimuli = dict(enumerate(_stimuli(turn), 1))
        return installed().pictures.get(stimuli[number].picture) if number in stimuli else None

    def read(self, turn: Turn[Show], form: Form, files: Files) -> Reply:
        if not turn.step.pick or turn.page.retry:
            return super().read(turn, form, files)
        picked = {str(position): each.id for position, each in enumerate(_stimuli(turn), 1)}.get(form.get("pick", ""))
        errors = {} if picked else {"pick": BadAnswer("error_pick")}
        try:
            reply = super().read(turn, form, files)
        except BadAnswers as refusal:
            raise BadAnswers(errors | refusal.errors) from None
        if errors:
            raise BadAnswers(errors)
        return replace(reply, picked=picked)

    def measure(self, study: Study, step: Show, record: Record, wave: int) -> Iterable[Measured]:
        pool = study.stimuli[step.stimuli]
        # A value that only another condition's pool has was not picked here, which is 0 and not missing.
        picks = {key: pair for key, pair in step.picks(study).items() if pair[0] in pool.attributes}
        for row in record.answers:
            if (row.wave, row.step) == (wave, step.id) and row.picked:
                for key, (attribute, value) in picks.items():
                    yield key, int(pool.by_id[row.picked].value_of(attribute) == value)

    def tables(self, study: Study) -> Iterable[Table[Any]]:
        columns: list[Column[_Shown]] = [
            *place_columns(),
            Column("position", "integer", "Its place on the page, from 1, in reading order.", lambda row: row.position),
            Column("stimulus", "string", "Its `id` in the pool's table.", lambda row: row.stimulus.id),
            Column("picked", "boolean", "Empty on a page without a pick.", lambda row: row.picked),
            *map(_attribute, dict.fromkeys(name for pool in study.stimuli.values() for name in pool.attributes)),
            simulated_column(),
        ]
        meaning = "A row for each stimulus on each page that was saved."
        key = ("participant", "wave", "step", "round", "position")
        return [Table("shown", meaning, key, columns, PerRecord(lambda record: _shown(study, record)))]

    def simulate(self, actor: Actor, step: Show, number: int) -> None:
        actor.think(10)
        choices = int(actor.shown.get("choices", 0))
        self.send_answers(actor, **({"pick": str(_simulated_pick(actor, step, choices) + 1)} if choices else {}))


def _simulated_pick(actor: Actor, step: Show, choices: int) -> int:
    place, name = actor.mind.rng.randrange(choices), actor.page_name
    for pool in (actor.study.stimuli[each.stimuli] for each in actor.study.versions_of(step)):
        hand = actor.mind.hands.get(_hand(step, name.wave, name.number), [])
        picks = step.picks(actor.study) if hand and set(hand) <= pool.by_id.keys() else {}
        for key, (attribute, value) in picks.items():
            if attribute in pool.attributes and (nudge := actor.nudge(key)):
                matches = [float(pool.by_id[card].value_of(attribute) == value) for card in hand]
                return nudge.move(place, actor.mind.rng.sample(range(choices), choices), matches.__getitem__)
    return place


def _hand(step: Show, wave: int, round_number: int) -> str:
    return f"stimuli:{step.id}:{wave}/{round_number}"


def _stimuli(turn: Turn[Show]) -> list[Stimulus]:
    pool = turn.study.stimuli[turn.step.stimuli]
    return [pool.by_id[card] for card in turn.hand(_hand(turn.step, turn.page.wave, turn.page.round))]


def _attribute(name: str) -> Column[_Shown]:
    return Column(name, "string", "An attribute from the pool's table.", lambda row: row.stimulus.attributes.get(name))


def _shown(study: Study, record: Record) -> Iterator[_Shown]:
    for row in record.answers if study.stimuli else ():
        step = record.step_of(study, row)
        if isinstance(step, Show) and row.attempt == 1:
            for position, card in enumerate(record.participant.dealt[_hand(step, row.wave, row.round)], 1):
                stimulus = study.stimuli[step.stimuli].by_id[card]
                yield _Shown(record, row, position, stimulus, card == row.picked if step.pick else None)
