"""What is owed to someone whom a check screens out.

Prolific allows a request to return only after two tries at a comprehension check. Anyone else is paid for their time.
"""

import math

from experiment.design.plan import route
from experiment.spec import Study
from experiment.steps.kinds import kind_of

# Prolific's least payment in dollars. In pounds it is lower.
LEAST_CENTS = 14
_CONSENT_SECONDS = 60


def screen_out_cents(study: Study, wave: int) -> int | None:
    """The wave's reward, in proportion to the time up to the last step that can end it at once. None if it has none."""
    shares = []
    for condition in study.conditions:
        seconds, reached = float(_CONSENT_SECONDS), 0.0
        for page in route(study, condition.id, wave, {})[:-1]:
            seconds += kind_of(page.step).seconds(study, page) * kind_of(page.step).has_page
            is_screener = page.step.ending not in (None, "completed")
            if is_screener or any(getattr(study.questions[key], "on_fail", None) == "end" for key in page.step.asks):
                reached = seconds
        shares.append(reached / seconds)
    if not any(shares):
        return None
    reward = round(100 * (study.wave(wave) or study.recruitment).reward)
    # Prolific wants it below the reward.
    return max(LEAST_CENTS, min(math.ceil(reward * max(shares)), reward - 1))


def may_be_owed_pay(study: Study, wave: int) -> bool:
    """Whether people who are screened out of a wave may be owed pay. Only Prolific's rules on that are known."""
    return study.recruitment.recruiter != "prolific" or screen_out_cents(study, wave) is not None


def how_to_settle(study: Study, wave: int) -> str:
    """Return advice for the experimenter on paying those who were screened out of a wave."""
    if study.recruitment.recruiter != "prolific":
        return "The study ended early for them. Your recruiter's rules say whether to pay them or ask for a return."
    cents = screen_out_cents(study, wave)
    if cents is None:
        return "They failed a check twice, so Prolific lets you ask them to return the study unpaid."
    return (
        f"They are owed {study.recruitment.amount(cents / 100)} each for their time. Unless Prolific has paid it, "
        "pay it as a bonus and ask them to return the study, or approve them in full."
    )
