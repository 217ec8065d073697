"""The coder's pages, all at the job's secret address: routes only."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, Response, abort, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from experiment.coding import screening
from experiment.coding.coders import NotAdmitted, admit, clean_name, find_coder, took_part
from experiment.coding.labelling import submit
from experiment.coding.leases import LEASE_MINUTES, held_item
from experiment.coding.schemes import scheme_of
from experiment.coding.uploads import content_of
from experiment.common.refusals import BadAnswers
from experiment.design.current import current_study
from experiment.spec.recruitment import RECRUITERS
from experiment.storage.coding_models import Job
from experiment.storage.database import db
from experiment.storage.store import file_store
from experiment.web.participant import visit
from experiment.web.participant.pages import say

blueprint = Blueprint("coding", __name__, url_prefix="/code")

_STATUSES = {"no_link": 404, "took_part": 403, "unknown": 403}
_NOT_PARTICIPANT = "coder_is_not"


@blueprint.errorhandler(NotAdmitted)
def _notice(refusal: NotAdmitted) -> ResponseReturnValue:
    return _page("notice", notice=refusal.page, by_cookie=refusal.by_cookie), _STATUSES.get(refusal.page, 200)


@blueprint.get("/", strict_slashes=False)
def entry() -> ResponseReturnValue:
    return _page("notice", notice="no_link")


@blueprint.get("/<secret>")
def show(secret: str) -> ResponseReturnValue:
    job = _job(secret)
    in_link = [request.args[each.person] for each in RECRUITERS.values() if each.person and each.person in request.args]
    name = clean_name(in_link[0]) if in_link else None
    if in_link:
        # Whoever this is, they may not be the person whose cookie is here.
        _give_browser_to(job, admit(job.name, name, consents=False) if name else None)
    if (pseudonym := session.get(_cookie(job.name))) and find_coder(job.name, pseudonym):
        return _screen(job, pseudonym, {}, by_cookie=not in_link)
    _refuse_participants_browser()
    return _page("consent", job, name=name)


@blueprint.post("/<secret>")
def answer(secret: str) -> ResponseReturnValue:
    job = _job(secret)
    if request.form.get("step") == "consent":
        return _consent(job)
    pseudonym = session.get(_cookie(job.name))
    # An old tab must not answer for whoever has the browser now.
    if not pseudonym or request.form.get("who") != pseudonym:
        raise NotAdmitted("unknown")
    try:
        return _screen(job, pseudonym, request.form)
    except BadAnswers as refusal:
        errors = {field: say(error.key, **error.values) for field, error in refusal.errors.items()}
        return _screen(job, pseudonym, {}, errors), 422


@blueprint.get("/<secret>/someone-else")
def someone_else(secret: str) -> ResponseReturnValue:
    """Handle “Not you?”: forget this browser's coders.

    A participant's cookie stays, since it may be their only way back, but it no longer keeps anyone from coding.
    """
    _job(secret)
    for name in current_study().coding:
        session.pop(_cookie(name), None)
    session[_NOT_PARTICIPANT] = visit.mark()
    return redirect(url_for("coding.show", secret=secret), 303)


@blueprint.get("/<secret>/picture/<ticket>")
def picture(secret: str, ticket: str) -> Response:
    job = _job(secret)
    item = held_item(session.get(_cookie(job.name), ""), ticket) if ticket.isalnum() else None
    file = content_of(item).file if item else None
    if file is None:
        abort(404)
    # Without this the browser would fetch again what it has preloaded.
    headers = {"Cache-Control": f"private, max-age={60 * LEASE_MINUTES}"}
    return Response(file_store().get(file), mimetype="image/jpeg", headers=headers)


def _consent(job: Job) -> ResponseReturnValue:
    if request.form.get("choice") != "agree":
        raise NotAdmitted("declined")
    _refuse_participants_browser()
    name = clean_name(request.form.get("person", ""))
    if name is None:
        return _page("consent", job, errors={"person": say("coder_error_name")}), 422
    pseudonym = admit(job.name, name, consents=True)
    _give_browser_to(job, pseudonym)
    return _screen(job, str(pseudonym), {})


def _refuse_participants_browser() -> None:
    """Raise NotAdmitted if the cookie is a participant's. With a plain link, nothing else identifies one."""
    if (ids := visit.ids()) and took_part(ids.person) and session.get(_NOT_PARTICIPANT) != visit.mark():
        raise NotAdmitted("took_part", by_cookie=True)


def _job(secret: str) -> Job:
    job = db.session.scalar(select(Job).where(Job.secret == secret)) if secret.isprintable() else None
    if job is None or job.name not in current_study().coding:
        raise NotAdmitted("no_link")
    return job


def _cookie(job_name: str) -> str:
    return f"coder_{job_name}"


def _give_browser_to(job: Job, pseudonym: str | None) -> None:
    session.permanent = True
    session[_cookie(job.name)] = pseudonym or ""


def _screen(
    job: Job,
    pseudonym: str,
    form: Mapping[str, str],
    errors: Mapping[str, str] | None = None,
    *,
    by_cookie: bool = False,
) -> str:
    screen = submit(job.name, pseudonym, form)
    g.values = {"item": (screen.content.subject if screen.content else None) or ""}
    return _page(screen.step, job, errors, screen=screen, coder=screen.coder, by_cookie=by_cookie)


def _page(template: str, job: Job | None = None, errors: Mapping[str, str] | None = None, **context: Any) -> str:
    return render_template(
        f"coder/{template}.html",
        study=current_study(),
        job=job,
        scheme=job and scheme_of(job.name),
        screening=screening,
        errors=errors or {},
        **context,
    )
