"""The D score of a participant's sorting task, from its stored blocks."""

from typing import NamedTuple

import numpy as np

from experiment.steps.iat.blocks import trials_of
from experiment.steps.records import Record
from experiment.storage.models import IatBlock
from experiment.study import Study
from experiment.study.iat import Sorting
from iat.scoring import Trials, score


class IatScore(NamedTuple):
    d: float | None = None
    excluded: str | None = None
    error_rate: float | None = None
    inaccurate: bool | None = None


def blocks_of(record: Record, wave: int, step_id: str | None) -> list[IatBlock]:
    return [block for block in record.blocks if (block.wave, block.step) == (wave, step_id)]


def scored_blocks(record: Record, wave: int, step_id: str | None) -> list[IatBlock]:
    return [block for block in blocks_of(record, wave, step_id) if block.saved_at and block.pairing]


def scored_trials(step: Sorting, blocks: list[IatBlock]) -> Trials:
    """One person's scored blocks of that step, as the scorer takes them."""
    rows, pairs = [(block, *trial) for block in blocks for trial in trials_of(block)], step.design.pairs
    return Trials(
        people=1,
        person=np.zeros(len(rows), dtype=int),
        compatible=np.array([block.pairing == "compatible" for block, _, _ in rows]),
        critical=np.array([pairs[block.number] for block, _, _ in rows]),
        latency=np.array([response.latency_ms for _, _, response in rows], dtype=float),
        error=np.array([bool(response.is_error(planned)) for _, planned, response in rows]),
        stimulus=np.array([planned.stimulus for _, planned, _ in rows]),
    )


def score_of(study: Study, record: Record, wave: int, step_id: str | None = None) -> IatScore:
    """Score that sorting step, or the wave's first."""
    key = (IatScore, wave, step_id or record.first_step(study, Sorting, wave))
    if key not in record.memo:
        record.memo[key] = _score(study, scored_blocks(record, wave, key[2]))
    found: IatScore = record.memo[key]
    return found


def _score(study: Study, blocks: list[IatBlock]) -> IatScore:
    if not blocks:
        return IatScore()
    step = study.steps_like(Sorting)[blocks[0].step]
    scores = score(scored_trials(step, blocks), step.algorithm(study))
    if why := str(scores.excluded[0]):
        return IatScore(excluded=why)
    return IatScore(float(scores.d[0]), None, float(scores.error_rate[0]), bool(scores.inaccurate[0]))
