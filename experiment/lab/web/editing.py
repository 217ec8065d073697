"""The editor of a study's draft, with what `biaslab check` says of it."""

from flask import Blueprint, Response, g, request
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
    source = drafts.source_of(study())
    return _editor(source, drafts.version_of(source))


@blueprint.post("")
def save() -> ResponseReturnValue:
    """Save the editor's text. A refused page keeps that text and its old version, so only `replace` overwrites."""
    source = request.form["source"].replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    seen = request.form.get("replace") or request.form.get("version", "")
    try:
        drafts.save(study(), g.account.name, source, seen)
    except Refusal as refusal:
        theirs = refusal.version if isinstance(refusal, drafts.ChangedElsewhere) else None
        return _editor(source, request.form.get("version", ""), error=str(refusal), theirs=theirs), 409
    if drafts.version_of(source) != seen:
        log("Edited the study file")
    return _editor(source, drafts.version_of(source), saved=True)


@blueprint.post("/upload")
def upload() -> ResponseReturnValue:
    on_refusal(_HERE)
    if not (files := uploads()):
        raise Refusal("Please choose the files.")
    count = take_uploads(study(), g.account.name, files)
    log(f"Uploaded {count:,} {'file' if count == 1 else 'files'}")
    return back_to(_HERE, f"Files added: {count:,}. The draft as it was before is kept under “Versions”.")


@blueprint.post("/translations")
def translations() -> ResponseReturnValue:
    on_refusal(_HERE)
    count = drafts.update_translations(study(), g.account.name)
    log("Updated the tables of translations")
    return back_to(_HERE, f"The tables are up to date, and are in “Download all”. Rows to translate: {count:,}.")


@blueprint.get("/all.zip")
def as_zip() -> Response:
    ensure_draft(study(), apps())
    return download("study.zip", ZipStream.from_path(study().draft.parent, arcname=study().name))


@blueprint.get("/reference")
def reference() -> str:
    return page("reference", reference=reference_html())


def _editor(source: str, version: str, **outcome: object) -> str:
    return page(
        "editor",
        source=source,
        version=version,
        findings=drafts.findings(study()),
        files=list(drafts.files_in(study().draft.parent)),
        **outcome,
    )
