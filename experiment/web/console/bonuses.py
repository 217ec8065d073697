"""The bonuses on the Recruiting page: their totals, making a list to paste, and settling a batch."""

import re
import secrets
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from experiment.design.current import current_study
from experiment.operations.erasing import erase_in_background
from experiment.recruiters import bonuses
from experiment.recruiters.bonuses import BonusError
from experiment.spec import Study
from experiment.web.console.pages import back_to

blueprint = Blueprint("bonuses", __name__, url_prefix="/bonuses")
_RECRUITING = "console.recruiting.show"


def view(study: Study) -> dict[str, Any]:
    """Return what console/bonuses.html shows."""
    everyone = bonuses.all_bonuses(study)
    owed, batches = bonuses.owed(everyone), bonuses.open_batches(everyone)
    states = {
        "Earned": everyone,
        "Paid": bonuses.paid(everyone),
        "To settle": [bonus for batch in batches for bonus in batch.bonuses],
        "Owed": owed,
    }
    return {
        "states": states,
        "batches": batches,
        "due": list(bonuses.in_requests(each for each in owed if not each.doubts)),
        "doubtful": list(bonuses.in_requests(each for each in owed if each.doubts)),
        "total": bonuses.total,
        "as_lines": bonuses.as_lines,
    }


@blueprint.post("/list")
def make_list() -> ResponseReturnValue:
    """Put the chosen people on a list. Someone who has been excluded or flagged since the page was loaded stops it."""
    study, people = current_study(), set(request.form.getlist("person"))
    if not people:
        return back_to(_RECRUITING, "No list was made: tick whom to pay.", "problem")
    owed = bonuses.owed(bonuses.all_bonuses(study))
    chosen = [each for each in owed if each.person in people and (request.form.get("decided") or not each.doubts)]
    try:
        if len(chosen) < len(people):
            raise BonusError("Some of those bonuses have meanwhile been paid, put on a list or held back.")
        bonuses.hand_over(study, chosen, "list", f"list-{secrets.token_hex(3)}")
    except BonusError as error:
        return back_to(_RECRUITING, f"No list was made. {error}", "problem")
    return back_to(_RECRUITING, "The list is below. Paste it once, and then mark it as paid.")


@blueprint.post("/settle")
def settle() -> ResponseReturnValue:
    """Settle the people whose lines were left in a batch's box."""
    people, outcome = re.findall(r"^\s*([^\s,]+)", request.form.get("lines", ""), re.M), request.form.get("outcome")
    if not (people and request.form.get("sure") and outcome in ("paid", "not paid")):
        return back_to(_RECRUITING, "Nothing was changed: leave a line in the box, and tick to confirm.", "problem")
    try:
        count = bonuses.settle(current_study(), request.form.get("batch", "")[:70], people, was_paid=outcome == "paid")
    except BonusError as error:
        return back_to(_RECRUITING, f"Nothing was changed. {error}", "problem")
    erase_in_background()
    return back_to(_RECRUITING, f"Bonuses marked as {outcome}: {count}.")
