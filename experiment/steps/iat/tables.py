"""What the export has of the sorting tasks: iat_trials.csv, iat_blocks.csv, and their columns of participants.csv."""

from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from experiment.spec import Study
from experiment.steps.iat.blocks import sorting_blocks
from experiment.steps.iat.keys import Sorting
from experiment.steps.iat.scores import IatScore, blocks_of, score_of, scored_blocks
from experiment.steps.iat.trials import BlockTrials, input_used, trials_in
from experiment.steps.kind import order_hand
from experiment.steps.records import Batch, PerRecord, Record
from experiment.storage.models import TimedBlock
from experiment.storage.tidy import Column, ColumnType, Public, Table, seconds_between, simulated_column

_PAIRING = "In the scored blocks, `compatible` if target A shares a key with attribute A, or else `incompatible`."
_BLOCK = (
    "From 1. Blocks 3, 4, 6 and 7 of an IAT are scored, 2 to 5 of a Brief IAT (but not their first four trials), "
    "and 2 and 4 of a single-category IAT."
)
_FIRST_LATENCY = "From onset to the first key. Empty, like the next two columns, if the deadline passed first."
_LATENCY = "From onset to the key that ended the trial: the correct one, or in a single-category IAT the first."
_ATTEMPTS = "How often the block was started. Only the attempt that was finished is kept."
_HANDLER_TIMED = (
    "Trials in which a key's own time stamp was unusable, so that the page read its clock instead, which is later "
    "on a busy computer. Empty if this was not recorded."
)


class BlockRow(NamedTuple):
    pseudonym: str
    block: TimedBlock
    batch: Batch
    trials: BlockTrials


def _blocks(study: Study, record: Record) -> list[BlockRow]:
    pseudonym, batch = record.participant.pseudonym, record.batch
    started = (block for block in sorting_blocks(study, record.blocks) if block.attempts)
    return [BlockRow(pseudonym, block, batch, trials_in(batch, block)) for block in started]


def _of_each_trial(name: str, column_type: ColumnType, meaning: str) -> Column[BlockRow]:
    return Public(name, column_type, meaning, attrgetter(f"trials.{name}"), several=True)


def _numbers(row: BlockRow) -> range:
    return range(1, len(row.trials.side) + 1)


def _task_column(study: Study) -> Column[Any]:
    return Public("task", "string", "`iat`, `brief_iat` or `single_iat`.", lambda row: study.steps[row.block.step].kind)


def iat_trials(study: Study) -> Table[BlockRow]:
    columns: list[Column[BlockRow]] = [
        Public("participant", "string", "The pseudonym.", lambda row: row.pseudonym),
        Public("wave", "integer", "From 1.", lambda row: row.block.wave),
        Public("block", "integer", _BLOCK, lambda row: row.block.number),
        Public("trial", "integer", "From 1 within the block.", _numbers, several=True),
        Public("pairing", "string", _PAIRING, lambda row: row.block.details["pairing"]),
        _of_each_trial("category", "string", "The stimulus's table in the study file."),
        _of_each_trial("stimulus", "string", "The word, or the picture's file name."),
        _of_each_trial("side", "string", "The correct side: `left` (E) or `right` (I)."),
        _of_each_trial("first_latency_ms", "number", _FIRST_LATENCY),
        _of_each_trial("latency_ms", "number", _LATENCY),
        _of_each_trial("error", "boolean", "The first key was wrong."),
        _of_each_trial("lost_focus", "boolean", "The window lost focus during the trial."),
        Public("attempts", "integer", _ATTEMPTS, lambda row: row.block.attempts),
        simulated_column(),
        Public("step", "string", "The step's id in the study file.", lambda row: row.block.step),
        _task_column(study),
        _of_each_trial("input", "string", "`keyboard` or `touch`; empty without an answer."),
    ]
    key = ("participant", "wave", "step", "block", "trial")
    return Table(
        "iat_trials",
        "A row for each trial of each finished block.",
        key,
        columns,
        PerRecord(partial(_blocks, study)),
        public=True,
    )


def iat_blocks(study: Study) -> Table[BlockRow]:
    columns: list[Column[BlockRow]] = [
        Column("participant", "string", "The pseudonym.", lambda row: row.pseudonym),
        Column("wave", "integer", "From 1.", lambda row: row.block.wave),
        Column("block", "integer", _BLOCK, lambda row: row.block.number),
        Column("pairing", "string", _PAIRING, lambda row: row.block.details["pairing"]),
        Column("attempts", "integer", _ATTEMPTS, lambda row: row.block.attempts),
        Column("started_at", "datetime", "The start of the first attempt.", lambda row: row.block.started_at),
        Column("saved_at", "datetime", "Empty if the block was never finished.", lambda row: row.block.saved_at),
        Column(
            "clock_step_ms", "number", "The smallest step of the browser's clock.", lambda row: row.block.clock_step_ms
        ),
        Column(
            "frame_rate",
            "number",
            "Frames a second, from the median gap between them.",
            lambda row: row.block.frame_rate,
        ),
        Column("handler_timed_trials", "integer", _HANDLER_TIMED, lambda row: row.block.handler_timed_trials),
        simulated_column(),
        Column("step", "string", "The step's id in the study file.", lambda row: row.block.step),
        _task_column(study),
        Column(
            "input",
            "string",
            "`keyboard`, `touch`, or `mixed` for both.",
            lambda row: input_used(row.batch, [row.block]),
        ),
    ]
    return Table(
        "iat_blocks",
        "A row for each block that was started.",
        ("participant", "wave", "step", "block"),
        columns,
        PerRecord(partial(_blocks, study)),
    )


def participant_columns(study: Study) -> list[Column[Record]]:
    """They describe the first sorting step, and the same step in wave 2. measures.csv has the D of every one."""

    def task(record: Record) -> str | None:
        return record.first_step(study, Sorting)

    def again(record: Record) -> IatScore:
        return score_of(study, record, 2, task(record))

    def start(record: Record, wave: int) -> datetime | None:
        return next((block.started_at for block in blocks_of(record, wave, task(record))), None)

    def restarts(record: Record) -> int:
        return sum(block.attempts - 1 for block in scored_blocks(record, 1, record.first_step(study, Sorting, 1)))

    def pause(record: Record) -> float | None:
        began = start(record, 1)
        before = [row.saved_at for row in record.answers if row.round and began and row.saved_at <= began]
        return seconds_between(max(before, default=None), began)

    def hours(record: Record) -> float | None:
        seconds = seconds_between(record.participant.finished_at, start(record, 2))
        return seconds and round(seconds / 3600, 3)

    algorithm = study.analysis.iat_algorithm.upper()
    d = f"The first sorting task's score ({algorithm} for an IAT); positive if faster in the compatible blocks."
    later = "D of the same step in the second wave; empty if that wave does not repeat it."
    order = "The side where target A starts (R or L), then P if the compatible blocks come first, or else N."
    errors = "The share of errors in the scored blocks."
    return [
        Public("d", "number", d, lambda record: score_of(study, record, 1).d),
        Public("d_excluded", "string", "Why IAT trials gave no D.", lambda record: score_of(study, record, 1).excluded),
        Public("d_follow_up", "number", later, lambda record: again(record).d),
        Public("d_follow_up_excluded", "string", "Why it gave no D.", lambda record: again(record).excluded),
        Public("iat_order", "string", order, lambda record: record.card(order_hand(str(task(record))))),
        Public("iat_error_rate", "number", errors, lambda record: score_of(study, record, 1).error_rate),
        Public("iat_restarts", "integer", "How often a scored block of the first wave was started again.", restarts),
        Public("iat_pause_seconds", "number", "From the last round's answer to the start of the IAT.", pause),
        Column("follow_up_hours", "number", "From finishing the first wave to starting that step again.", hours),
    ]
