"""Downloads, and the log."""

from collections.abc import Iterator
from typing import Any

from flask import Blueprint, Response, abort, request, stream_with_context
from sqlalchemy import select

from experiment.export.public.files import why_not_yet
from experiment.export.separate import authors_layout, has_authors_layout, identities
from experiment.operations.children import output_of
from experiment.storage.database import db, snapshot, writing
from experiment.storage.events import log_action
from experiment.storage.models import Event, Participant, StudyVersion
from experiment.storage.site import current_study, is_rehearsal
from experiment.storage.tidy import Table
from experiment.web.console.door import door
from experiment.web.console.pages import page
from experiment.web.shared import settings

LOG_PAGE = 100

blueprint = Blueprint("data", __name__)


@blueprint.get("/data")
def show() -> str:
    return page("data", has_authors_layout=has_authors_layout(current_study()), not_yet=why_not_yet())


@blueprint.get("/export.zip")
def export() -> Response:
    chunks = _zip("tables" if request.args.get("pictures") == "no" else "export")
    return _download("the export", "export.zip", "application/zip", chunks)


@blueprint.get("/open-data.zip")
def open_data() -> Response:
    if problem := why_not_yet():
        abort(409, problem)
    return _download("the open data", "open-data.zip", "application/zip", _zip("open-data"))


@blueprint.get("/authors-layout.csv")
def authors() -> Response:
    if not has_authors_layout(current_study()):
        abort(404)
    return _download("the authors' layout", "authors-layout.csv", "text/csv", _csv(authors_layout(current_study())))


@blueprint.post("/identities.csv")
def link_table() -> Response:
    return _download("the table of recruiter ids", "identities.csv", "text/csv", _csv(identities(current_study())))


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
    """A child process makes it, since in the server it would hold up participants."""
    return output_of("experiment.live", name, settings=settings())


def _csv(table: Table[Any]) -> Iterator[bytes]:
    with snapshot():
        yield from table.csv()


def _download(what: str, name: str, mimetype: str, chunks: Iterator[bytes]) -> Response:
    with writing():
        log_action(f"Downloaded {what}")
    name = f"simulated-{name}" if is_rehearsal() else name
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(stream_with_context(chunks), mimetype=mimetype, headers=headers)
