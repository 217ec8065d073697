"""How a simulated person sorts. The effect is invented, to give a rehearsal's report something to show."""

import json
import math
from typing import Any

from experiment.common.simulated.mind import LOG_SD, Mind
from experiment.common.simulated.nudges import Nudge
from experiment.steps.iat.keys import Sorting
from experiment.steps.kind import Actor

IMAGE_IAT_MS = 20
ERROR_RATE = 0.07
# As in static/participant/sorting.js.
_FEEDBACK_MS, _REMINDER_MS = 150, 500


def sort_block(actor: Actor, step: Sorting, number: int) -> None:
    plan, attempt = json.loads(actor.shown["plan"]), f"{actor.mind.rng.getrandbits(64):x}"
    actor.think(10)
    actor.send({"attempt": attempt}, path="/study/start")
    incompatible = number in step.design.pairs and _is_incompatible(actor.study.versions_of(step), plan)
    slowing = (
        _planted_slowing(actor, nudge, plan.get("deadlineMs")) if incompatible and (nudge := actor.nudge("d")) else None
    )
    touched = "touch" in actor.shown and actor.mind.has_phone
    result, seconds = block_result(
        actor.mind, plan, incompatible=incompatible, attempt=attempt, slowing=slowing, touched=touched
    )
    actor.wait(seconds)
    actor.send({"result": result})


def _planted_slowing(actor: Actor, nudge: Nudge, deadline: int | None) -> float:
    """How much slower to be in the incompatible blocks, so that the expected D moves by the nudge."""
    base = actor.mind.base_ms
    # Nearer to a deadline, so many trials would be lost that D would fall short of what is expected here.
    slowings = range(round(400 - base), round(0.7 * deadline - base) if deadline else 3000, 2)
    return nudge.move(actor.mind.iat_effect_ms, slowings, lambda ms: _expected_d(base, ms, corrects=not deadline))


def _expected_d(base_ms: float, slowing: float, *, corrects: bool) -> float:
    """From the mean and the variance of the latencies that `block_result` draws."""
    stretch, spread = math.exp(LOG_SD**2 / 2), math.exp(LOG_SD**2) - 1
    means = base_ms * stretch, (base_ms + slowing) * stretch
    of_errors = ERROR_RATE * ((1 - ERROR_RATE) * 400**2 + 300**2 / 12) * corrects
    variance = spread * (means[0] ** 2 + means[1] ** 2) / 2 + of_errors + (slowing * stretch) ** 2 / 4
    return slowing * stretch / math.sqrt(variance)


def _is_incompatible(versions: list[Sorting], plan: dict[str, Any]) -> bool:
    """Whether target A and attribute A are on different sides, in the version of the step that has these stimuli."""
    for iat in versions:
        pictures = {str(number): name for number, name in enumerate(iat.pictures)}
        names = [each.get("word") or pictures.get(each["picture"].rsplit("/", 1)[1]) for each in plan["stimuli"]]
        if set(names) <= {name for stimuli in iat.categories.values() for name in stimuli.pool}:
            together = {*iat.target_a.pool, *iat.attribute_a.pool}
            return len({trial["side"] for trial in plan["trials"] if names[trial["stimulus"]] in together}) > 1
    return False


def block_result(
    mind: Mind,
    plan: dict[str, Any],
    *,
    incompatible: bool,
    attempt: str,
    slowing: float | None = None,
    touched: bool = False,
) -> tuple[str, float]:
    """Return what the page would send, and the seconds that the block took."""
    if slowing is None:
        slowing = (mind.iat_effect_ms + IMAGE_IAT_MS * mind.saw_images_of_items) * incompatible
    trials, deadline, total_ms = [], plan.get("deadlineMs"), 0.0
    for trial in plan["trials"]:
        first = round(max(310, mind.response_ms((mind.base_ms + slowing) * math.exp(LOG_SD**2 / 2))), 1)
        wrong = mind.rng.random() < ERROR_RATE
        other_side = "left" if trial["side"] == "right" else "right"
        last = first if deadline else round(first + wrong * mind.rng.uniform(250, 550), 1)
        answer = {"first_side": other_side if wrong else trial["side"], "first_latency_ms": first, "latency_ms": last}
        if deadline and first > deadline:
            answer = dict.fromkeys(answer)
            total_ms += deadline + _REMINDER_MS + plan["pauseMs"]
        else:
            total_ms += last + _FEEDBACK_MS * bool(deadline) + plan["pauseMs"]
        trials.append({"stimulus": trial["stimulus"], **answer, "lost_focus": False, "touched": touched})
    result = {
        "attempt": attempt,
        "clock_step_ms": 0.1,
        "frame_rate": 60,
        "handler_timed_trials": 0,
        "trials": trials,
    }
    return json.dumps(result), total_ms / 1000
