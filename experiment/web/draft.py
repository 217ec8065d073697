"""The app of `biaslab serve --draft`: previews of a study file, which follow the file as it is saved."""

import hashlib
import threading
from pathlib import Path

from flask import Blueprint, Flask, Response, current_app, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from experiment.design.cautions import cautions
from experiment.design.changes import placeholders
from experiment.design.current import current_study
from experiment.design.outline import outlines
from experiment.operations.checking import check_study
from experiment.operations.installing import install
from experiment.participants import steering
from experiment.settings import Settings
from experiment.spec import StudyError
from experiment.spec.mistakes import Mistake
from experiment.steps.page import PageName
from experiment.storage.site import installed
from experiment.web.app import create_app
from experiment.web.console.overview import PreviewForm
from experiment.web.participant import visit

blueprint = Blueprint("draft", __name__, url_prefix="/draft")
# Any other route, such as the ways in and the console, leads to the start page.
_OPEN = ("static", "healthz", "draft.", "media.", "arriving.resume")
_OF_A_PREVIEW = ("taking_part.", "leaving.")


class _Draft:
    """A study file, as it was last read. `version` changes with each save, and is the same in every worker."""

    def __init__(self, path: Path, label: str) -> None:
        self.path, self.label = path, label
        self.problems: list[Mistake] = []
        self.version = ""
        self._stamps: dict[Path, object] = {}
        self._lock = threading.Lock()

    def refresh(self) -> None:
        """Read it again if it, or a table or picture that it names, has been saved since."""
        with self._lock:
            if self._stamps and all(_stamp(path) == stamp for path, stamp in self._stamps.items()):
                return
            stamps: dict[Path, object] = {}
            try:
                install(check_study(self.path, lambda path: stamps.setdefault(path, _stamp(path))))
                self.problems = []
            except StudyError as error:
                self.problems = error.listed
            self._stamps, self.version = stamps, hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


def _stamp(path: Path) -> object:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino


def draft_app(path: Path, scratch: Path, *, label: str = "", outer: Settings | None = None) -> Flask:
    """Return an app that previews a study file. It stores only in `scratch`, and has the address of `outer`."""
    outer = outer or Settings()
    app = create_app(Settings(data=scratch, public_url=outer.public_url, behind_proxy=outer.behind_proxy))
    app.extensions["draft"] = _Draft(path, label or str(path))
    app.register_blueprint(blueprint)
    return app


def _draft() -> _Draft:
    draft: _Draft = current_app.extensions["draft"]
    return draft


@blueprint.before_app_request
def _previews_only() -> ResponseReturnValue | None:
    endpoint, draft = request.endpoint or "", _draft()
    if not endpoint.startswith(_OPEN + _OF_A_PREVIEW):
        return redirect(url_for("draft.start"), 303)
    if endpoint in ("static", "healthz"):
        return None
    draft.refresh()
    g.draft_version = draft.version
    if draft.problems and endpoint != "draft.version":
        return render_template("draft/mistakes.html", draft=draft)
    if endpoint.startswith(_OF_A_PREVIEW) and visit.participant() is None:
        # A change of design has ended the preview, so a new one starts where it was.
        return _start_preview(*session.get("draft", ("", "")))
    return None


@blueprint.after_app_request
def _follow_the_file(response: Response) -> Response:
    """Note where the preview is, and give each page the script that reloads it."""
    if "turn" in g and "draft" in session:
        session["draft"] = session["draft"][0], str(g.turn.page.name._replace(retry=False))
    if response.mimetype == "text/html" and "draft_version" in g:
        script = render_template("draft/script.html", version=g.draft_version)
        response.set_data(response.get_data(as_text=True).replace("</head>", f"{script}</head>", 1))
    return response


@blueprint.get("")
def start() -> str:
    study = current_study()
    return render_template(
        "draft/start.html",
        draft=_draft(),
        study=study,
        form=PreviewForm(),
        outlines=outlines(study),
        cautions=cautions(study),
        to_fill_in=placeholders(installed().resolved),
    )


@blueprint.get("/version")
def version() -> Response:
    return Response(g.draft_version, mimetype="text/plain")


@blueprint.post("/preview")
def preview() -> ResponseReturnValue:
    return _start_preview(request.form.get("variant", ""), request.form.get("step", ""))


def _start_preview(variant: str, page: str) -> ResponseReturnValue:
    """Start a preview of a `variant` at a `page`. If the study no longer has them, go to the start page."""
    study, form = current_study(), PreviewForm()
    offered = [{option.data for option in field} for field in (form.variant, form.step)]
    if variant not in offered[0] or page not in offered[1]:
        return redirect(url_for("draft.start"), 303)
    condition, card = variant.split(":")
    stand_in = steering.start_preview(study, study.condition(condition), card or None, PageName.parse(page))
    visit.adopt(stand_in, "the draft's start page")
    visit.allow_codes()
    session["draft"] = variant, page
    return redirect(url_for("taking_part.show"), 303)
