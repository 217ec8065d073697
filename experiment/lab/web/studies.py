"""The list of studies, and making one."""

import shutil
from typing import IO, NamedTuple

from flask import Blueprint, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from experiment.design.examples import EXAMPLES, files_of
from experiment.lab.apps import live_root, preview_root
from experiment.lab.drafts import add_files
from experiment.lab.earlier import forget_earlier_study, refuse_awaited_name
from experiment.lab.folders import NAME_RULE, StudyFolder
from experiment.lab.records import Refusal, append_to_log
from experiment.lab.teams import role_of, set_role
from experiment.lab.uploads import take_uploads
from experiment.lab.web.pages import apps, lab, on_refusal, page, study
from experiment.lab.work import job_of
from experiment.settings import DATABASE_FILE, SetupError
from experiment.web.console.pages import back_to
from experiment.web.console.roles import Role

blueprint = Blueprint("studies", __name__)


def uploads() -> list[tuple[str, IO[bytes]]]:
    return [(file.filename, file.stream) for file in request.files.getlist("files") if file.filename]


@blueprint.get("/", endpoint="all")
def all_studies(error: str = "") -> str:
    """Render the list of studies. It opens none of them, so that it stays quick with hundreds."""
    rows = [row for row in map(_row, lab().studies()) if row.role or g.account.administrator]
    return page("studies", rows=rows, examples=EXAMPLES, name_rule=NAME_RULE, error=error)


@blueprint.post("/studies")
def create() -> ResponseReturnValue:
    example, files = request.form.get("example", ""), uploads()
    try:
        if bool(files) == (example in EXAMPLES):
            raise Refusal("Choose either an example or “My own files”, and with that the files.")
        made = lab().new_study(request.form.get("name", "").strip())
        try:
            refuse_awaited_name(lab(), made.name)
            if files:
                take_uploads(made, g.account.name, files)
            else:
                add_files(made, g.account.name, f"Started from the example {example}", files_of(example))
            append_to_log(made.log, g.account.name, f"Made the study from {'their own files' if files else example}")
            set_role(made, g.account, g.account, "owner")
        except BaseException:
            shutil.rmtree(made.path)
            raise
    except Refusal as refusal:
        return all_studies(str(refusal)), 422
    return redirect(url_for("editing.show", study=made.name), 303)


@blueprint.get("/studies/<study>/")
def show() -> ResponseReturnValue:
    if not study().is_live:
        return redirect(url_for("editing.show" if g.member.role == "owner" else "team.show"), 303)
    apps().live(study())  # or the team is told why it cannot be opened
    return redirect(f"{live_root(study())}/console/", 303)


@blueprint.route("/preview/<study>/<path:rest>", methods=["GET", "POST"])
def preview(rest: str) -> ResponseReturnValue:
    """Show an owner why the previews cannot be opened. Working previews never reach this route."""
    apps().preview(study())
    return redirect(url_for("editing.show"), 303)


@blueprint.post("/studies/<study>/join")
def join() -> ResponseReturnValue:
    """Make an administrator an owner, as of a study that was moved in. The study's log shows it."""
    set_role(study(), g.account, g.account, "owner")
    return back_to("team.show", "You are now an owner of this study.")


@blueprint.post("/studies/<study>/delete")
def delete() -> ResponseReturnValue:
    on_refusal("editing.show")
    if "sure" not in request.form:
        raise Refusal("Nothing was deleted: tick the box to confirm.")
    if study().is_live or (study().path / DATABASE_FILE).exists():
        raise Refusal("A study that has gone live is not deleted from here, since it may hold answers.")
    if job_of(study(), "rehearsal").status().is_under_way:
        raise Refusal("Nothing was deleted: wait for the rehearsal to end.")
    apps().drop(preview_root(study()))
    forget_earlier_study(study(), g.account.name)
    shutil.rmtree(study().path)
    append_to_log(lab().log, g.account.name, f"Deleted the draft {study().name}")
    return back_to("studies.all", f"The draft {study().name} is deleted.")


class _Row(NamedTuple):
    name: str
    role: Role | None
    is_live: bool = False
    problem: str = ""


def _row(folder: StudyFolder) -> _Row:
    try:
        return _Row(folder.name, role_of(folder, g.account), folder.is_live)
    except (SetupError, OSError) as error:  # one damaged folder must not hide the others
        return _Row(folder.name, None, problem=str(error))
