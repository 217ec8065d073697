"""The routes by which a participant withdraws."""

from flask import Blueprint

from experiment.design.current import current_study
from experiment.operations.withdrawal import request_withdrawal, withdraw
from experiment.recruiters.unpaid import is_owed_pay
from experiment.web.participant import visit
from experiment.web.participant.pages import Page, notice, page
from experiment.web.participant.step_pages import open_page

blueprint = Blueprint("leaving", __name__, url_prefix="/withdraw")


@blueprint.get("")
def ask() -> Page:
    participant = visit.participant()
    return page("withdraw", keeps_id=is_owed_pay(current_study(), participant)) if participant else open_page()


@blueprint.post("")
def confirm() -> Page:
    visit.check_mark()
    participant = visit.participant()
    if participant is None:
        return open_page()
    if visit.was_recovered():
        request_withdrawal(participant.token)
        return notice("withdrawal_pending")
    withdraw(participant.token)
    return notice("withdrawn")
