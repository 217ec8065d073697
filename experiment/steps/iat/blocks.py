"""A participant's blocks of a sorting task: the stored plan, and checking what the browser sends back against it."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from experiment.common.clock import now
from experiment.common.refusals import BadAnswer, BadAnswers
from experiment.steps.iat.keys import Sorting
from experiment.steps.kind import order_hand
from experiment.steps.page import Turn
from experiment.storage.database import db
from experiment.storage.events import log_event
from experiment.storage.models import IatBlock
from iat.design import Category, Side, plan

# A laptop may be closed in the middle of a trial, so only the absurd is refused; the scorer drops slow trials.
Milliseconds = Annotated[float, Field(ge=0, le=1e11, allow_inf_nan=False)]
Input = Literal["keyboard", "touch"]


class Planned(NamedTuple):
    category: Category
    stimulus: str
    side: Side


class Response(NamedTuple):
    """A trial that reached its deadline has no side, latencies or input."""

    first_side: Side | None
    first_latency_ms: float | None
    latency_ms: float | None
    lost_focus: bool
    input: Input | None = "keyboard"


class _SentTrial(BaseModel):
    model_config = ConfigDict(strict=True)

    stimulus: int
    first_side: Side | None
    first_latency_ms: Milliseconds | None
    latency_ms: Milliseconds | None
    lost_focus: bool
    touched: bool = False

    def is_possible(self, step: Sorting, planned: Planned) -> bool:
        first, last = self.first_latency_ms, self.latency_ms
        if self.first_side is None or first is None or last is None:
            return step.deadline is not None and (self.first_side, first, last) == (None, None, None)
        if self.touched and not step.touch:
            return False
        if step.deadline is not None:
            return first == last <= step.deadline
        return first == last if self.first_side == planned.side else first <= last

    def response(self) -> Response:
        method: Input | None = None if self.first_side is None else "touch" if self.touched else "keyboard"
        return Response(self.first_side, self.first_latency_ms, self.latency_ms, self.lost_focus, method)


class BlockResult(BaseModel):
    model_config = ConfigDict(strict=True)

    attempt: str = Field(pattern=r"^\w{1,64}$")
    clock_step_ms: Milliseconds | None
    frame_rate: Milliseconds | None
    # A page that was opened before an upgrade does not send it.
    handler_timed_trials: int | None = Field(default=None, ge=0)
    trials: list[_SentTrial]


def ensure_plan(turn: Turn[Sorting]) -> None:
    iat, participant, wave = turn.step, turn.participant, turn.page.wave
    if db.session.get(IatBlock, (participant.id, wave, iat.id, 1)):
        return
    # Two tasks in one wave must not have their trials in the same order.
    seed = participant.seed + wave + 1000 * list(turn.study.steps_like(Sorting)).index(iat.id)
    pools = {category: stimuli.pool for category, stimuli in iat.categories.items()}
    sizes = {category: len(pool) for category, pool in pools.items()}
    for block in plan(turn.hand(order_hand(iat.id))[0], sizes, seed, iat.blocks, iat.kind):
        row = IatBlock(
            participant_id=participant.id,
            wave=wave,
            step=iat.id,
            number=block.number,
            pairing=block.pairing,
            left=list(block.left),
            right=list(block.right),
            plan=[Planned(trial.category, pools[trial.category][trial.stimulus], trial.side) for trial in block.trials],
        )
        db.session.add(row)


def block_at(turn: Turn[Sorting]) -> IatBlock:
    return db.session.get_one(IatBlock, (turn.participant.id, turn.page.wave, turn.step.id, turn.page.part))


def describe_block(step_id: str, number: int) -> str:
    return f"IAT block {number}" if step_id == "iat" else f"{step_id}, block {number}"


def stimuli_of(block: IatBlock) -> list[str]:
    """The block's distinct stimuli. The page and its result name a stimulus by its place in this list."""
    return sorted({Planned(*trial).stimulus for trial in block.plan})


def count_attempt(turn: Turn[Sorting], attempt: str) -> None:
    """The page names each attempt, so that a repeated request is no restart."""
    block = block_at(turn)
    if block.last_attempt == attempt:
        return
    block.last_attempt, block.started_at = attempt, block.started_at or now()
    block.attempts += 1
    if block.attempts > 1:
        later = f" in wave {block.wave}" if block.wave > 1 else ""
        log_event(f"Restarted {describe_block(block.step, block.number)}{later}", turn.participant)


def parse_result(text: str) -> BlockResult:
    try:
        return BlockResult.model_validate_json(text)
    except ValidationError:
        raise refusal() from None


def save(turn: Turn[Sorting], result: BlockResult) -> None:
    block = block_at(turn)
    planned, stimuli = [Planned(*trial) for trial in block.plan], stimuli_of(block)
    if [trial.stimulus for trial in result.trials] != [stimuli.index(trial.stimulus) for trial in planned]:
        raise refusal()
    if (result.handler_timed_trials or 0) > len(planned):
        raise refusal()
    if not all(sent.is_possible(turn.step, trial) for trial, sent in zip(planned, result.trials, strict=True)):
        raise refusal()
    if not block.attempts:
        count_attempt(turn, result.attempt)
    block.responses, block.saved_at = [sent.response() for sent in result.trials], now()
    block.clock_step_ms, block.frame_rate = result.clock_step_ms, result.frame_rate
    block.handler_timed_trials = result.handler_timed_trials


def refusal() -> BadAnswers:
    return BadAnswers({"result": BadAnswer("error_block")})
