"""The debrief on a page of its own, to send to people who never came back. It needs no cookie and stores nothing."""

import hmac

from flask import Blueprint, abort

from experiment.design.current import current_study
from experiment.participants.identity import digest
from experiment.web.participant import visit
from experiment.web.participant.pages import Page, page
from experiment.web.shared import public_url

blueprint = Blueprint("debriefing", __name__)


def debrief_link() -> str:
    return public_url("debriefing.show", key=_key())


@blueprint.get("/debrief/<key>")
def show(key: str) -> Page:
    if not hmac.compare_digest(key.encode(), _key().encode()):
        abort(404)
    visit.keep_language(current_study())
    return page("debrief")


def _key() -> str:
    """Return the secret part of the debrief's address. No id has a space, so this is not the hash of anyone's id."""
    return digest("the debrief")[:32]
