"""Opening coding jobs, watching them, and reviewing their coders and reported items."""

from math import ceil

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue
from flask_wtf import FlaskForm
from sqlalchemy import select
from wtforms import BooleanField, IntegerField, StringField
from wtforms.validators import InputRequired, Length, NumberRange

from experiment.coding import progress, steering
from experiment.coding.importing import import_labels
from experiment.coding.schemes import Scheme, schemes
from experiment.coding.sources import add_categories
from experiment.coding.uploads import content_of
from experiment.design.changes import placeholders
from experiment.design.current import current_study
from experiment.operations.erasing import erase_in_background
from experiment.recruiters.links import link_for_recruiter
from experiment.spec.coding import CATEGORIES, MAX_BATCH, MAX_CODERS
from experiment.spec.recruitment import RECRUITERS
from experiment.storage.coding_models import Item, Job
from experiment.storage.database import db
from experiment.storage.site import installed
from experiment.storage.store import file_store
from experiment.web.console.pages import back_to, first_error, page
from experiment.web.shared import public_url
from iat.tables import TableError

blueprint = Blueprint("coding", __name__, url_prefix="/coding")
_ALL, _JOB = "console.coding.jobs", "console.coding.job"
_CODERS = f"The number of coders must be from 1 to {MAX_CODERS}."
_BATCH = f"A batch must have from 1 to {MAX_BATCH:,} items."


class JobForm(FlaskForm):  # type: ignore[misc]
    coders = IntegerField(validators=[InputRequired(_CODERS), NumberRange(1, MAX_CODERS, _CODERS)])
    batch = IntegerField(validators=[InputRequired(_BATCH), NumberRange(1, MAX_BATCH, _BATCH)])
    code = StringField(
        validators=[Length(max=100, message="A code has at most 100 characters.")],
        filters=[lambda text: (text or "").replace("\0", "").strip()],
    )
    more_batches = BooleanField()


@blueprint.get("")
def jobs() -> str:
    declared = schemes(current_study())
    made = {job.name: job for job in db.session.scalars(select(Job).where(Job.name.in_(declared)))}
    for name in made:
        steering.refresh(name)
    return page("coding", rows=[(each, made.get(name), progress.progress(name)) for name, each in declared.items()])


@blueprint.get("/<name>")
def job(name: str) -> str:
    scheme = _declared(name)
    found, link = db.session.get(Job, name), ""
    if found:
        steering.refresh(name)
        link = public_url("coding.show", secret=found.secret)
    pages = max(1, ceil(progress.coder_count(name) / progress.CODERS_A_PAGE))
    number = min(max(request.args.get("page", 1, type=int), 1), pages)
    return page(
        "coding_job",
        scheme=scheme,
        job=found,
        link=link,
        prolific_link=link_for_recruiter(RECRUITERS["prolific"], link),
        unfilled=[each for each in placeholders(installed().resolved) if each.path[0] in ("contact", "ethics")],
        progress=progress.progress(name),
        agreement=progress.agreement(name),
        coders=progress.coder_rows(name, number),
        page=number,
        pages=pages,
        last_report=progress.last_report(name),
        reported=progress.set_aside(name, "reported"),
        removed=progress.set_aside(name, "removed"),
    )


@blueprint.post("/<name>/open")
def open_job(name: str) -> ResponseReturnValue:
    scheme, form = _declared(name), JobForm()
    if not form.validate():
        return back_to(_JOB, first_error(form), "problem", name=name)
    steering.open_job(
        scheme.name,
        coders=form.coders.data,
        batch=form.batch.data,
        code=form.code.data,
        more_batches=form.more_batches.data,
    )
    return back_to(_JOB, "The job is open, with these settings.", name=name)


@blueprint.post("/<name>/close")
def close(name: str) -> ResponseReturnValue:
    steering.close_job(_existing(name))
    return back_to(_JOB, "The job is closed. Coders who are at work stop after their next answer.", name=name)


@blueprint.post("/<name>/link")
def replace_link(name: str) -> ResponseReturnValue:
    steering.replace_link(_existing(name), request.form.get("leaked"))
    return back_to(_JOB, "The old link no longer works. Coders can carry on at the new one.", name=name)


@blueprint.post("/<name>/coders")
def coder(name: str) -> ResponseReturnValue:
    pseudonym, action = request.form.get("coder", "").strip().lower(), request.form.get("action")
    if action == "delete" and "sure" not in request.form:
        return back_to(_JOB, "Nothing was deleted: tick the box to confirm.", "problem", name=name)
    done = {"void": "is voided", "restore": "is restored", "delete": "is deleted"}.get(action or "") or abort(404)
    found = pseudonym.isalnum() and (
        steering.delete_coder(_existing(name), pseudonym)
        if action == "delete"
        else steering.set_voided(_existing(name), pseudonym, voided=action == "void")
    )
    if not found:
        return back_to(_JOB, "This job has no coder with that pseudonym.", "problem", name=name)
    erase_in_background()
    return back_to(_JOB, f"The coder {pseudonym} {done}.", name=name, page=request.args.get("page"))


@blueprint.get("/<name>/items/<int(max=2147483647):item_id>")
def picture(name: str, item_id: int) -> Response:
    item = db.session.get(Item, item_id)
    file = content_of(item).file if item and item.job == _existing(name) else None
    return Response(file_store().get(file or abort(404)), mimetype="image/jpeg")


@blueprint.post("/<name>/items/<int(max=2147483647):item_id>")
def review(name: str, item_id: int) -> ResponseReturnValue:
    remove = request.form.get("action") == "remove"
    if not steering.review(_existing(name), item_id, remove=remove):
        return back_to(_JOB, "Nothing was changed: that item is no longer reported.", "problem", name=name)
    return back_to(_JOB, "The item is left out." if remove else "The item is back in the job.", name=name)


@blueprint.post("/<name>/reports/<int(max=2147483647):last_report>")
def put_all_back(name: str, last_report: int) -> ResponseReturnValue:
    steering.put_all_back(_existing(name), last_report)
    return back_to(_JOB, "The reported items are back in the job.", name=name)


@blueprint.post("/<name>/list")
def categories(name: str) -> ResponseReturnValue:
    if _declared(name).job.of != CATEGORIES:
        abort(404)
    file = request.files.get("table")
    if not file:
        return back_to(_JOB, "Please choose the file.", "problem", name=name)
    try:
        return back_to(_JOB, str(add_categories(file.read(), str(file.filename))), name=name)
    except TableError as error:
        return back_to(_JOB, f"Nothing was added. {error}", "problem", name=name)


@blueprint.post("/import")
def labels() -> ResponseReturnValue:
    file = request.files.get("table")
    if not file:
        return back_to(_ALL, "Please choose the file.", "problem")
    try:
        return back_to(_ALL, str(import_labels(file.read(), file.filename, dry_run="dry_run" in request.form)))
    except TableError as error:
        return back_to(_ALL, f"Nothing was imported. {error}", "problem")


def _declared(name: str) -> Scheme:
    return schemes(current_study()).get(name) or abort(404)


def _existing(name: str) -> str:
    if db.session.get(Job, _declared(name).name) is None:
        abort(404)
    return name
