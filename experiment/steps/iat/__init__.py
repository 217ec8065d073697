"""The sorting tasks, with a page for each block. They differ in their design (`iat.design`) and in their words."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from experiment.steps.evidence import Evidence
from experiment.steps.iat import blocks, evidence, scores, simulated, tables, trials
from experiment.steps.kind import Actor, Deal, Files, Form, Kind, Measured, Reply, order_hand
from experiment.steps.page import Page, Turn
from experiment.steps.records import Record
from experiment.storage.site import installed
from experiment.storage.tidy import Column, Table
from experiment.study import Study
from experiment.study.iat import Sorting
from iat.scoring import FAST_MS, MAX_FAST_SHARE

ERROR_SHARE = 0.3


class SortingKind(Kind[Sorting]):
    template = "iat"
    needs_keyboard = True
    suits_phones = False
    # What is new in each block, and how the keys of its rules begin, in wording.toml.
    news: ClassVar[tuple[str, ...]]
    rules: ClassVar[str] = "iat"
    # Whether only the groups on the right are named.
    is_focal: ClassVar[bool] = False

    def takes_touch(self, step: Sorting) -> bool:
        return step.touch

    def pages(self, page: Page[Sorting]) -> Iterable[Page[Sorting]]:
        return [Page(page.step, page.wave, part=number) for number in range(1, len(page.step.blocks) + 1)]

    def describe(self, step: Sorting, number: int) -> str:
        return blocks.describe_block(step.id, number)

    def seconds(self, study: Study, page: Page[Sorting]) -> float:
        return 10 + page.step.blocks[page.part - 1] * (0.8 + page.step.pause_ms / 1000)

    def deals(self, study: Study, page: Page[Sorting]) -> Iterable[Deal]:
        return [Deal(order_hand(page.step.id), [(page.step.design.orders, 1)], rank=2)]

    def reach(self, turn: Turn[Sorting]) -> None:
        blocks.ensure_plan(turn)

    def view(self, turn: Turn[Sorting]) -> dict[str, Any]:
        block = blocks.block_at(turn)
        planned, stimuli = [blocks.Planned(*trial) for trial in block.plan], blocks.stimuli_of(block)
        pictures = {name: turn.picture_url(number) for number, name in enumerate(turn.step.pictures)}
        attributes = {trial.stimulus for trial in planned if trial.category.startswith("attribute")}
        plan: dict[str, Any] = {
            "pauseMs": turn.step.pause_ms,
            "stimuli": [
                {"picture": pictures[name]} if name in pictures else {"word": name, "attribute": name in attributes}
                for name in stimuli
            ],
            "trials": [{"stimulus": stimuli.index(trial.stimulus), "side": trial.side} for trial in planned],
        }
        if turn.step.deadline:
            plan["deadlineMs"] = turn.step.deadline
        return {"block": block, "kind": self, "pictures": pictures, "plan": plan}

    def picture(self, turn: Turn[Sorting], number: int) -> str | None:
        names = turn.step.pictures
        return installed().pictures[names[number]] if number < len(names) else None

    def start(self, turn: Turn[Sorting], form: Form) -> None:
        attempt = form.get("attempt", "")
        if not attempt.isalnum() or len(attempt) > 64:
            raise blocks.refusal()
        blocks.count_attempt(turn, attempt)

    def read(self, turn: Turn[Sorting], form: Form, files: Files) -> Reply:
        result = blocks.parse_result(form.get("result", ""))
        return Reply(store=lambda: blocks.save(turn, result))

    def measure(self, study: Study, step: Sorting, record: Record, wave: int) -> Iterable[Measured]:
        score = scores.score_of(study, record, wave, step.id)
        scored = scores.scored_blocks(record, wave, step.id) if step.measures_input(study) else []
        method = trials.input_used(record.batch, scored)
        values = {"d": score.d, "low_accuracy": score.inaccurate, "input": method}
        return [(measure.key, values[measure.key]) for measure in step.measures(study)]

    def simulate(self, actor: Actor, step: Sorting, number: int) -> None:
        simulated.sort_block(actor, step, number)


class IatKind(SortingKind):
    """It also declares the flags, tables and columns that the three tasks share."""

    heading = "iat_title"
    news = ("iat_first", "iat_new", "iat_combined", "iat_again", "iat_switched", "iat_combined", "iat_again")
    flags: ClassVar[Mapping[str, str]] = {
        "fast_iat": f"over {MAX_FAST_SHARE:.0%} of scored IAT trials under {FAST_MS} ms",
        "iat_errors": f"over {ERROR_SHARE:.0%} of scored IAT trials wrong or unanswered, "
        "or low accuracy in a single-category IAT",
        "lost_focus": "left the window during a scored IAT block",
    }

    def raised(self, study: Study, record: Record) -> Iterable[str]:
        for step in study.steps_like(Sorting).values():
            score = scores.score_of(study, record, 1, step.id)
            if score.fast > MAX_FAST_SHARE * score.trials:
                yield "fast_iat"
            if score.not_right > ERROR_SHARE * score.trials or score.inaccurate:
                yield "iat_errors"
            if score.lost_focus:
                yield "lost_focus"

    def evidence(self, study: Study, record: Record) -> Iterable[Evidence]:
        return evidence.evidence_in(study, record)

    def tables(self, study: Study) -> Iterable[Table[Any]]:
        return [tables.iat_trials(study), tables.iat_blocks(study)]

    def participant_columns(self, study: Study) -> Iterable[Column[Record]]:
        return tables.participant_columns(study)


class BriefIatKind(SortingKind):
    heading = "iat_brief_title"
    news = ("iat_groups", "iat_focal", "iat_refocused", "iat_refocused", "iat_refocused")
    is_focal = True


class SingleIatKind(SortingKind):
    heading = "iat_single_title"
    news = ("iat_groups", "iat_again", "iat_moved", "iat_again")
    rules = "iat_single"
