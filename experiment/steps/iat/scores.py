"""The D score of a participant's sorting task, and what else its scored trials show. A batch is scored at once."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from experiment.spec import Study
from experiment.steps.iat.blocks import sorting_blocks
from experiment.steps.iat.keys import Sorting
from experiment.steps.iat.trials import trials_in
from experiment.steps.records import Batch, Record
from experiment.storage.models import TimedBlock
from iat.scoring import FAST_MS, Trials, score
from iat.timing import unnatural


class IatScore(NamedTuple):
    d: float | None = None
    excluded: str | None = None
    error_rate: float | None = None
    inaccurate: bool | None = None
    # The scored trials after each block's lead-in, and those of them that were too fast, not right, or out of focus.
    trials: int = 0
    fast: int = 0
    not_right: int = 0
    lost_focus: int = 0
    unnatural: bool = False


def blocks_of(record: Record, wave: int, step_id: str | None) -> list[TimedBlock]:
    return [block for block in record.blocks if (block.wave, block.step) == (wave, step_id)]


def scored_blocks(record: Record, wave: int, step_id: str | None) -> list[TimedBlock]:
    return [block for block in blocks_of(record, wave, step_id) if _is_scored(block)]


def _is_scored(block: TimedBlock) -> bool:
    return bool(block.saved_at and block.details["pairing"])


def score_of(study: Study, record: Record, wave: int, step_id: str | None = None) -> IatScore:
    """Score that sorting step, or the wave's first."""
    if IatScore not in record.batch.memo:
        record.batch.memo[IatScore] = dict(_score_all(study, record.batch))
    scores: dict[object, IatScore] = record.batch.memo[IatScore]
    return scores.get((record.participant.id, wave, step_id or record.first_step(study, Sorting, wave))) or IatScore()


def _score_all(study: Study, batch: Batch) -> Iterator[tuple[tuple[int, int, str], IatScore]]:
    by_step: dict[str, dict[tuple[int, int, str], list[TimedBlock]]] = defaultdict(lambda: defaultdict(list))
    for block in filter(_is_scored, sorting_blocks(study, batch.blocks)):
        by_step[block.step][block.participant_id, block.wave, block.step].append(block)
    for step_id, tests in by_step.items():
        step = study.steps_like(Sorting)[step_id]
        yield from zip(tests, _score_step(study, step, batch, list(tests.values())), strict=True)


def _score_step(study: Study, step: Sorting, batch: Batch, tests: list[list[TimedBlock]]) -> Iterator[IatScore]:
    """Each test is the scored blocks of one person in one wave."""
    blocks, design = list(chain.from_iterable(tests)), step.design
    turned = [trials_in(batch, block) for block in blocks]
    sizes = [len(each.side) for each in turned]

    def column(name: str, dtype: type) -> NDArray[Any]:
        return np.fromiter(chain.from_iterable(getattr(each, name) for each in turned), dtype)

    place, latency = np.concatenate([np.arange(size) for size in sizes]), column("latency_ms", float)
    trials = Trials(
        people=len(tests),
        person=np.repeat([number for number, test in enumerate(tests) for _ in test], sizes),
        compatible=np.repeat([block.details["pairing"] == "compatible" for block in blocks], sizes),
        critical=np.repeat([design.pairs[block.number] for block in blocks], sizes),
        latency=latency,
        error=column("error", bool),
        stimulus=place,  # only the split halves would need the words
    )
    scores = score(trials, step.algorithm(study))
    counted = place >= design.lead_in
    counts = [
        np.bincount(trials.person[counted & chosen], minlength=len(tests)).tolist()
        for chosen in (counted, latency < FAST_MS, trials.error | np.isnan(latency), column("lost_focus", bool))
    ]
    cells = trials.cells(max(design.pairs.values()) + 1)
    odd = unnatural(trials.person, cells, latency, trials.error, len(tests), has_deadline=bool(step.deadline))
    for at, (total, fast, not_right, lost_focus) in enumerate(zip(*counts, strict=True)):
        shown = IatScore(None, str(scores.excluded[at]), None, None, total, fast, not_right, lost_focus, bool(odd[at]))
        if shown.excluded:
            yield shown
        else:
            d, error_rate = float(scores.d[at]), float(scores.error_rate[at])
            yield shown._replace(d=d, excluded=None, error_rate=error_rate, inaccurate=bool(scores.inaccurate[at]))
