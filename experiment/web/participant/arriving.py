"""The ways in: a recruiter's link, a typed id, a plain link, a private link, and a later wave's link."""

import secrets

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from experiment.common.refusals import BadAnswer, TurnedAway
from experiment.design.current import current_study
from experiment.participants import enrolment, steering, waves
from experiment.participants.identity import SIMULATED, Ids, by_token, clean_id, has_withdrawn, ids_in_link, is_enrolled
from experiment.participants.places import has_room
from experiment.recruiters.signed_links import check_signature
from experiment.steps.page import PageName
from experiment.storage.models import Participant
from experiment.storage.site import is_rehearsal, site
from experiment.web.participant import visit
from experiment.web.participant.pages import code_for, notice, page
from experiment.web.shared import public_url, settings

blueprint = Blueprint("arriving", __name__)


@blueprint.get("/")
def entry() -> ResponseReturnValue:
    recruiter = current_study().recruitment.platform
    visit.keep_language(current_study())
    visit.keep_link_values(current_study().recruitment.link_values or ())
    if ids := ids_in_link(recruiter, request.args):
        if recruiter.is_preview(ids.submission):
            return _preview(ids, 1)
        here = visit.participant()
        unfinished = here and not here.preview and not here.finished_at
        if unfinished and not recruiter.lasting_ids and enrolment.recognise(ids, visit.token()) is None:
            # Someone who signs up again gets a new id, and must not start again in another condition.
            visit.hold_sign_up(ids)
            return page("returning")
        return _arrive(ids)
    if recruiter.person in request.args:
        # Whoever this is, they may not be the person whose cookie is here.
        return page("identify", {"person": BadAnswer("error_link")}, 400)
    visit.take_sign_up()
    participant, earlier = visit.participant(), visit.ids()
    if participant and not participant.preview:
        # Without a recruiter's link, this may be the next person at a lab's computer.
        return _to_study() if participant.linked else page("returning")
    if recruiter.person:
        return page("identify")
    if earlier and has_withdrawn(earlier.person):
        return page("returning")
    return _arrive(earlier or Ids(secrets.token_hex(12)))


@blueprint.post("/someone-else")
def someone_else() -> ResponseReturnValue:
    sign_up = visit.take_sign_up()
    visit.forget()
    return _arrive(sign_up) if sign_up else redirect(url_for(".entry"), 303)


@blueprint.post("/same-person")
def same_person() -> ResponseReturnValue:
    if (sign_up := visit.take_sign_up()) and (token := visit.token()):
        enrolment.take_new_sign_up(token, sign_up)
        visit.rename(sign_up)
    return _to_study()


@blueprint.post("/")
def typed_id() -> ResponseReturnValue:
    person = clean_id(request.form.get("person"))
    if person is None:
        return page("identify", {"person": BadAnswer("error_id")})
    return _arrive(Ids(person))


@blueprint.get("/resume/<token>")
def resume(token: str) -> ResponseReturnValue:
    participant = by_token(token) if token.isprintable() else None
    if participant is None:
        abort(404)
    awaited, sign_up = visit.take_follow_up()
    visit.adopt(participant, "their private link")
    if "follow-up" in request.args:
        awaited = request.args.get("follow-up", 2, type=int)
    if current_study().wave(awaited):
        waves.begin(current_study(), participant, awaited, Ids(sign_up, None, sign_up) if sign_up else None)
    return _to_study()


@blueprint.get("/follow-up", defaults={"wave": 2})
@blueprint.get("/follow-up/<int:wave>")
def later_wave(wave: int) -> ResponseReturnValue:
    study = current_study()
    if study.wave(wave) is None:
        abort(404)
    recruiter = study.recruitment.platform
    ids, g.link_wave = ids_in_link(recruiter, request.args), wave
    if ids and recruiter.is_preview(ids.submission):
        return _preview(ids, wave)
    if ids and recruiter.lasting_ids:
        participant = waves.recognise(ids, visit.token(), wave)
        if participant.token != visit.token() and not waves.later_wave(participant, wave):
            _check_link(ids)
        waves.begin(study, participant, wave, ids)
        visit.adopt(participant, "the follow-up's link")
        return _to_wave(participant, wave, ids)
    if recruiter.lasting_ids and recruiter.person in request.args:
        raise TurnedAway("follow_up_unknown")
    here = visit.participant()
    if ids and here and (begun := waves.later_wave(here, wave)) and begun.submission_id == ids.person:
        return _to_wave(here, wave, ids)
    # Days later the cookie may be that of a lab computer's last user, and two people's answers would be joined.
    visit.await_follow_up(wave, ids.person if ids else None)
    return notice("follow_up_private")


def _arrive(ids: Ids) -> ResponseReturnValue:
    g.link_wave = 1
    if participant := enrolment.recognise(ids, visit.token()):
        visit.adopt(participant, "the recruiter's link")
        is_later_sign_up = ids.submission not in (None, participant.submission_id) and participant.submission_id
        return _to_study() if is_later_sign_up else _to_wave(participant, 1, ids)
    if ids != visit.ids():  # A signature lasts two minutes, and this browser may have shown it already.
        _check_link(ids)
    visit.begin(ids)
    # A plain link's visitor is counted on the next page, since only the cookie tells their visits apart.
    if current_study().recruitment.platform.person and not has_room(current_study(), site()):
        raise TurnedAway(enrolment.record_absence(ids, "closed"))
    return _to_study()


def _preview(ids: Ids, wave: int) -> ResponseReturnValue:
    """Start a preview for the recruiter's Preview button, unless the study is closed or the id has enrolled."""
    _check_link(ids)
    if is_enrolled(ids.person):
        raise TurnedAway("known")
    if wave == 1 and site().enrolment == "closed":
        raise TurnedAway("closed")
    study = current_study()
    start = next(name for name in steering.preview_pages(study) if name.wave == wave)
    visit.adopt(steering.start_preview(study, secrets.choice(study.conditions), None, start), "the recruiter's link")
    visit.allow_codes()  # as for a participant: it starts at the first page, and checks the way back to the recruiter
    return _to_study()


def _check_link(ids: Ids) -> None:
    """Where the study asks for signed links, turn away ids that came without one."""
    if current_study().recruitment.signed_links and not (is_rehearsal() and ids.person.startswith(SIMULATED)):
        check_signature(request.args if ids.linked else {}, public_url(".entry"), settings().prolific_url)


def _to_wave(participant: Participant, wave: int, ids: Ids) -> ResponseReturnValue:
    """Lead someone who is at work back to it, and show anyone else the code of the wave whose link this is."""
    open_wave = PageName.parse(participant.step).wave
    at_work = participant.waves_finished < open_wave and not participant.screened_out
    if open_wave <= wave or at_work:
        return _to_study()
    return page("earlier_wave", may_withdraw=not participant.withdrawal_requested_at, **code_for(wave, ids.person))


def _to_study() -> ResponseReturnValue:
    return redirect(url_for("taking_part.show"), 303)
