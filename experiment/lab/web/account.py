"""The page on which a member changes their own password."""

from flask import Blueprint, flash, g, request
from flask.typing import ResponseReturnValue

from experiment.lab import accounts
from experiment.lab.hosting import cookie_name
from experiment.lab.web.pages import lab, on_refusal, page
from experiment.lab.web.strangers import enter, marks, new_password
from experiment.web.console.pages import back_to

blueprint = Blueprint("account", __name__)


@blueprint.get("/account")
def show() -> str:
    return page("account")


@blueprint.post("/account")
def change_password() -> ResponseReturnValue:
    on_refusal("account.show")
    started = accounts.change_password(lab(), g.account, request.form.get("old", ""), new_password(), marks())
    flash("Your password is changed, and your other browsers are signed out.", "done")
    return enter(g.account, started)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    accounts.sign_out(lab(), request.cookies[cookie_name(lab())])
    return back_to("strangers.sign_in", "You have signed out.")
