"""Paying bonuses through Prolific's API. To repeat its pay call would pay everyone again."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from experiment.recruiters import bonuses
from experiment.recruiters.bonuses import Bonus, BonusError
from experiment.recruiters.prolific import AWAITING, matched
from experiment.recruiters.prolific_api import NotSent, Prolific, ProlificError, Submission
from experiment.spec import Study
from experiment.storage.site import is_rehearsal

_PAYABLE = (AWAITING, "APPROVED", "PARTIALLY APPROVED")
_CURRENCIES = ("USD", "GBP", "$", "£", "US$")
HOW_TO_SETTLE = (
    f"Look at those people's submissions on Prolific, at least {bonuses.SETTLING_MINUTES} minutes after it was sent. "
    "Then run `biaslab prolific bonus --paid BATCH` or `--not-paid BATCH`, or use the console's Recruiting page."
)


@dataclass(frozen=True)
class Request:
    """A batch that is set up on Prolific and not yet paid. `cost_cents` includes Prolific's fee and tax."""

    id: str
    bonuses: list[Bonus]
    cost_cents: float


def check_payable(study: Study) -> None:
    if not study.recruitment.bonus:
        raise BonusError("This study has no bonus.")
    if is_rehearsal():
        raise BonusError("This data folder is a rehearsal, so no bonus is paid.")
    if study.recruitment.currency.upper() not in _CURRENCIES:
        raise BonusError(
            f"The bonuses are in {study.recruitment.currency}, and Prolific would take the same numbers for dollars or "
            "pounds. Nothing was paid."
        )


def review(
    owed: Iterable[Bonus], submissions: Sequence[Submission], accepted: Collection[str]
) -> tuple[list[Bonus], list[tuple[Bonus, str]]]:
    """Return the bonuses to pay, with their submissions' study ids, and the rest with why not.

    `accepted` are the doubts that the experimenter has overruled.
    """
    own = {each.participant_id.lower(): each for each, _, waves in matched(submissions, wave=1) if waves}
    offered, left = [], []
    for bonus in owed:
        submission = own.get(bonus.person.lower())
        if submission is None:
            left.append((bonus, "no submission of theirs is in the studies that were read"))
        elif doubts := [doubt for doubt in bonus.doubts if doubt not in accepted]:
            left.append((bonus, ", ".join(doubts)))
        elif submission.status not in _PAYABLE:
            left.append((bonus, f"the submission is {submission.status}"))
        else:
            offered.append(replace(bonus, study_id=submission.study_id))
    return offered, left


def set_up(api: Prolific, offered: Iterable[Bonus]) -> list[Request]:
    """Have Prolific price the bonuses, which pays nothing. Its price must fit ours, or a unit was misread."""
    requests = []
    for group in bonuses.in_requests(offered):
        lines = bonuses.as_lines(replace(each, person=each.person.lower()) for each in group)
        quote, cents = api.set_up_bonuses(str(group[0].study_id), lines), sum(each.cents for each in group)
        # The fee with its tax is at most about half, and may be rounded up for each person.
        if not cents <= quote.total_amount <= 2 * cents + len(group) or round(quote.amount or cents) != cents:
            raise ProlificError(
                f"Prolific would charge {quote.total_amount / 100:.2f} for bonuses of {cents / 100:.2f}, "
                "which does not fit. Nothing was paid."
            )
        requests.append(Request(quote.id, group, quote.total_amount))
    return requests


def pay(api: Prolific, study: Study, request: Request) -> None:
    """Record the attempt, send it once, and record the outcome if that is known."""
    bonuses.hand_over(study, request.bonuses, "prolific", request.id)
    try:
        api.pay_bonuses(request.id)
    except NotSent as error:
        bonuses.settle(study, request.id, None, was_paid=False, certain=True)
        raise ProlificError(
            f"{error} The batch {request.id} was not paid. It is safe to run the command again."
        ) from None
    except ProlificError as error:
        raise ProlificError(
            f"{error} The batch {request.id} MAY HAVE BEEN PAID, so it will not be sent again. {HOW_TO_SETTLE}"
        ) from None
    with suppress(BonusError):  # someone has just marked it as paid in the console
        bonuses.settle(study, request.id, None, was_paid=True)
