"""Links for the recruiter, lists to paste, the debrief's link, and the import of demographics."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from experiment.design.current import current_study
from experiment.design.plan import wave_name
from experiment.operations.erasing import erase_in_background
from experiment.recruiters.demographics import import_demographics
from experiment.recruiters.links import link_for_recruiter
from experiment.recruiters.lists import DROPPED_OUT_HOURS, id_lists, owed_the_debrief, unlisted_finishers
from experiment.recruiters.prolific import PAYS_UNREVIEWED
from experiment.recruiters.unpaid import forget_ids
from experiment.spec import Study
from experiment.storage.database import writing
from experiment.storage.events import log_action
from experiment.storage.site import site
from experiment.web.console import bonuses
from experiment.web.console.pages import back_to, page
from experiment.web.console.roles import may
from experiment.web.participant.debriefing import debrief_link
from experiment.web.shared import public_url
from iat.tables import TableError

blueprint = Blueprint("recruiting", __name__, url_prefix="/recruiting")
_HERE = "console.recruiting.show"


@blueprint.get("")
def show() -> str:
    study = current_study()
    recruiter = study.recruitment.platform
    links = {"First wave": public_url("arriving.entry")}
    later = range(2, study.wave_count + 1)
    links |= {wave_name(study, wave): public_url("arriving.later_wave", wave=wave) for wave in later}
    return page(
        "recruiting",
        links={wave: link_for_recruiter(recruiter, url) for wave, url in links.items()},
        lists=id_lists(study) if recruiter.person else [],
        bonuses=bonuses.view(study) if study.recruitment.bonus and may("bonuses.settle") else None,
        pays_unreviewed=PAYS_UNREVIEWED,
        unlisted=unlisted_finishers(),
        codes=_codes(study),
        debrief_link=debrief_link(),
        undebriefed=owed_the_debrief(study),
        dropped_out_hours=DROPPED_OUT_HOURS,
    )


def _codes(study: Study) -> dict[str, str]:
    endings = study.recruitment.codes.model_dump(exclude_none=True, exclude={"follow_up"})
    later = {f"{wave_name(study, number)}: finished": wave.code for number, wave in enumerate(study.waves, 2)}
    return {ending.replace("_", " ").capitalize(): code for ending, code in endings.items()} | later


@blueprint.post("/paid/<int(min=1, max=100):wave>")
def paid(wave: int) -> ResponseReturnValue:
    """Delete the ids that the page listed. Someone who has withdrawn since it was loaded is still to be paid."""
    if not request.form.get("sure"):
        return back_to(_HERE, "Nothing was deleted: tick the box to confirm.", "problem")
    with writing():
        site(lock=True)
        if count := forget_ids(wave, request.form.get("ids", "").split(",")):
            log_action(f"Deleted the ids of {count} who withdrew and have been paid")
    erase_in_background()
    return back_to(_HERE, "Those ids are deleted.")


@blueprint.post("/demographics")
def demographics() -> ResponseReturnValue:
    file = request.files.get("table")
    if not file:
        return back_to(_HERE, "Please choose the file.", "problem")
    try:
        return back_to(_HERE, str(import_demographics(file.read(), file.filename)))
    except TableError as error:
        return back_to(_HERE, f"Nothing was imported. {error}", "problem")
