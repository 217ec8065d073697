"""Downloads, and the log."""

from collections.abc import Iterator
from typing import Any

from flask import Blueprint, Response, abort, request, stream_with_context
from sqlalchemy import select

from experiment.design.current import current_study
from experiment.export.looks import note_look
from experiment.export.public.demographics import needed_exactly
from experiment.export.public.files import why_not_yet
from experiment.export.separate import authors_layout, has_authors_layout, identities
from experiment.operations.children import output_of
from experiment.storage.database import db, snapshot, writing
from experiment.storage.events import log_action
from experiment.storage.models import Event, Participant, StudyVersion
from experiment.storage.site import is_rehearsal
from experiment.storage.tidy import Table
from experiment.web.console.door import door
from experiment.web.console.pages import page
from experiment.web.shared import settings

LOG_PAGE = 100

blueprint = Blueprint("data", __name__)


@blueprint.get("/data")
def show() -> str:
    study = current_study()
    return page(
        "data", has_authors_layout=has_authors_layout(study), needed=needed_exactly(study), not_yet=why_not_yet()
    )


@blueprint.get("/export.zip")
def export() -> Response:
    chunks = _zip("tables" if request.args.get("pictures") == "no" else "export")
    note_look("Downloaded the export")
    return _download("export.zip", "application/zip", chunks)


@blueprint.get("/open-data.zip")
def open_data() -> Response:
    if problem := why_not_yet():
        abort(409, problem)
    note_look("Downloaded the open data")
    name = "open-data-exact" if request.args.get("exact") == "yes" else "open-data"
    return _download(f"{name}.zip", "application/zip", _zip(name))


@blueprint.get("/authors-layout.csv")
def authors() -> Response:
    if not has_authors_layout(current_study()):
        abort(404)
    note_look("Downloaded the authors' layout")
    return _download("authors-layout.csv", "text/csv", _csv(authors_layout(current_study())))


@blueprint.post("/identities.csv")
def link_table() -> Response:
    with writing():
        log_action("Downloaded the table of recruiter ids")
    return _download("identities.csv", "text/csv", _csv(identities(current_study())))


@blueprint.get("/log")
def log() -> str:
    query = select(Event, Participant.pseudonym).outerjoin(Participant).where(Event.by_experimenter)
    if before := request.args.get("before", 0, type=int):
        query = query.where(Event.id < min(max(before, 0), 2**31 - 1))
    entries = db.session.execute(query.order_by(Event.id.desc()).limit(LOG_PAGE + 1)).all()
    versions = db.session.scalars(select(StudyVersion).order_by(StudyVersion.id.desc())).all()
    return page(
        "log", entries=entries[:LOG_PAGE], more=len(entries) > LOG_PAGE, versions=versions, outside=door().log()
    )


def _zip(name: str) -> Iterator[bytes]:
    """Stream a zip from a child process. Making it in the server would hold up participants."""
    return output_of("experiment.live", name, settings=settings())


def _csv(table: Table[Any]) -> Iterator[bytes]:
    with snapshot():
        yield from table.csv()


def _download(name: str, mimetype: str, chunks: Iterator[bytes]) -> Response:
    name = f"simulated-{name}" if is_rehearsal() else name
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(stream_with_context(chunks), mimetype=mimetype, headers=headers)
