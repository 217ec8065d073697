"""What a sorting task's response times show of a script."""

from collections import defaultdict
from collections.abc import Iterator

from experiment.spec import Study
from experiment.steps.evidence import Evidence, in_wave
from experiment.steps.iat.blocks import sorting_blocks
from experiment.steps.iat.scores import score_of
from experiment.steps.iat.trials import trials_in
from experiment.steps.records import Record
from experiment.storage.models import TimedBlock

# For clocks that differ, between servers and between a server and a browser.
_SLACK_SECONDS, _SLACK_SHARE = 2, 0.05


def evidence_in(study: Study, record: Record) -> Iterator[Evidence]:
    tests = defaultdict(list)
    for block in sorting_blocks(study, record.blocks):
        if block.saved_at:
            tests[block.wave, block.step].append(block)
    for (wave, step), saved in tests.items():
        where = f"“{step}”{in_wave(wave)}"
        times = (_seconds(record, block) for block in saved)
        if impossible := [(claimed, had) for claimed, had in times if _is_beyond(claimed, had)]:
            claimed, had = map(sum, zip(*impossible, strict=True))
            words = f"{len(impossible)} of the blocks of {where} claim {claimed:.0f} s of responses"
            yield Evidence("impossible_times", f"{words}, but took {had:.1f} s by the server's clock.")
        if score_of(study, record, wave, step).unnatural:
            words = f"Their response times in {where} lack the spread, or the tail of slow ones, that people's have."
            yield Evidence("unnatural_timing", words)


def _seconds(record: Record, block: TimedBlock) -> tuple[float, float]:
    """The sum of its response times, and the time that it had. A block waits for the server to note its start, so a
    slow network only adds to the second."""
    assert block.saved_at
    claimed = sum(filter(None, trials_in(record.batch, block).latency_ms)) / 1000
    return claimed, (block.saved_at - (block.started_at or block.saved_at)).total_seconds()


def _is_beyond(claimed: float, had: float) -> bool:
    return claimed > had * (1 + _SLACK_SHARE) + _SLACK_SECONDS
