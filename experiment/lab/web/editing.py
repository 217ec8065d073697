"""The editor of a study's draft, with what `biaslab check` says of it."""

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from zipstream import ZipStream

from experiment.lab import drafts
from experiment.lab.launching import ensure_draft
from experiment.lab.records import Refusal
from experiment.lab.reference import reference_html
from experiment.lab.uploads import take_uploads
from experiment.lab.web.pages import apps, download, log, on_refusal, page, study
from experiment.lab.web.studies import uploads
from experiment.web.console.pages import back_to

blueprint = Blueprint("editing", __name__, url_prefix="/studies/<study>/file")
_HERE = "editing.show"


@blueprint.get("")
def show() -> str:
    ensure_draft(study(), apps())
    return _editor(drafts.source_of(study()))


@blueprint.post("")
def save() -> ResponseReturnValue:
    """The reply has the text that was sent, whatever became of it."""
    source, seen = request.form["source"].replace("\r\n", "\n").replace("\r", "\n"), request.form.get("version", "")
    try:
        drafts.save(study(), source, seen)
    except Refusal as refusal:
        return _editor(source, error=str(refusal)), 409
    if drafts.version_of(source) != seen:
        log("Edited the study file")
    return _editor(source, saved=True)


@blueprint.post("/upload")
def upload() -> ResponseReturnValue:
    on_refusal(_HERE)
    if not (files := uploads()):
        raise Refusal("Please choose the files.")
    count = take_uploads(study(), files)
    log(f"Uploaded {count:,} {'file' if count == 1 else 'files'}")
    return back_to(_HERE, f"Files added: {count:,}. The draft as it was before is kept, and can be put back below.")


@blueprint.post("/undo")
def undo() -> ResponseReturnValue:
    on_refusal(_HERE)
    drafts.swap_back(study())
    log("Swapped the draft with the one that was set aside")
    return back_to(_HERE, "The two drafts have changed places. To change them back, press the button again.")


@blueprint.get("/all.zip")
def as_zip() -> Response:
    ensure_draft(study(), apps())
    return download("study.zip", ZipStream.from_path(study().draft.parent, arcname=study().name))


@blueprint.get("/reference")
def reference() -> str:
    return page("reference", reference=reference_html())


def _editor(source: str, **outcome: object) -> str:
    return page(
        "editor",
        source=source,
        version=drafts.version_of(drafts.source_of(study())),
        findings=drafts.findings(study()),
        files=list(drafts.files_in(study().draft.parent)),
        can_swap=drafts.can_swap(study()),
        **outcome,
    )
