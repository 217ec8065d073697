"""The lab's accounts, for its administrators."""

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from experiment.lab import accounts
from experiment.lab.accounts import LINK_DAYS, Account
from experiment.lab.records import Refusal, read_log
from experiment.lab.teams import remove_account
from experiment.lab.web.pages import lab, on_refusal, page
from experiment.lab.web.strangers import invitation_link
from experiment.web.console.pages import back_to

blueprint = Blueprint("people", __name__, url_prefix="/people")
_HERE = "people.show"


def link_to_send(account: Account, token: str) -> str:
    return f"Send this link to {account.name} alone. It works once, for {LINK_DAYS} days: {invitation_link(token)}"


@blueprint.before_request
def _refuse_here() -> None:
    on_refusal(_HERE)


@blueprint.get("")
def show() -> str:
    return page("people", people=accounts.everyone(lab()).values(), entries=read_log(lab().log))


@blueprint.post("")
def invite() -> ResponseReturnValue:
    return back_to(_HERE, link_to_send(*accounts.invite(lab(), g.account, request.form.get("name", ""))))


@blueprint.post("/<account_id>/link")
def new_link(account_id: str) -> ResponseReturnValue:
    return back_to(_HERE, link_to_send(*accounts.replace_link(lab(), g.account, account_id)))


@blueprint.post("/<account_id>/administrator")
def set_administrator(account_id: str) -> ResponseReturnValue:
    account = accounts.set_administrator(lab(), g.account, account_id, administrator=request.form.get("is") == "yes")
    message = f"{account.name} is {'now' if account.administrator else 'no longer'} an administrator."
    return back_to("studies.all" if account.id == g.account.id else _HERE, message)


@blueprint.post("/<account_id>/remove")
def remove(account_id: str) -> ResponseReturnValue:
    if "sure" not in request.form:
        raise Refusal("Nobody was removed: tick the box to confirm.")
    account = remove_account(lab(), g.account, account_id)
    return back_to(_HERE, f"{account.name} is removed from the lab and all its studies, and is signed out.")
