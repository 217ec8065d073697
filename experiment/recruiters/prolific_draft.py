"""Drafting a study for Prolific, in one of the account's projects."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from experiment.design.changes import placeholders
from experiment.design.media import is_captioned, sounds_in
from experiment.design.plan import suits_phones
from experiment.recruiters.links import link_for_recruiter
from experiment.recruiters.lists import invitations
from experiment.recruiters.prolific_api import Project, Prolific, Refused
from experiment.recruiters.screen_outs import screen_out_cents
from experiment.settings import SetupError
from experiment.spec import Study
from experiment.spec.study import Wave
from experiment.spec.wording import fill
from experiment.storage.site import installed, site

_SCREENED_OUT = "SCREENED_OUT"


def draft_of(study: Study, public_url: str, *, wave: int) -> dict[str, Any]:
    """Return a draft's fields without calling Prolific, so that a mistake in the study leaves nothing behind there."""
    if unfilled := placeholders(installed().resolved):
        raise SetupError(f"The study file still has placeholders: {', '.join(map(str, unfilled))}.")
    recruitment, codes = study.recruitment, study.recruitment.codes
    later = later_wave(study, wave) if wave > 1 else None
    sitting = later or recruitment
    if not sitting.reward:
        key = f"waves[{wave - 1}]" if later else "recruitment"
        raise SetupError(f"The study file needs {key}.reward.")
    returned = [
        (codes.declined, "NO_CONSENT", "Did not consent"),
        (codes.closed, "OTHER", "The study was not open"),
        (codes.wrong_device, "INCOMPATIBLE_DEVICE", "The device lacks a keyboard or sound that the study needs"),
    ]
    to_review = [(later.code if later else codes.finished, "COMPLETED")]
    if codes.screened_out and screen_out_cents(study, wave):
        to_review.append((codes.screened_out, _SCREENED_OUT))
    elif codes.screened_out:
        returned.append((codes.screened_out, "OTHER", "Did not pass a check in two tries"))
    link = public_url.rstrip("/") + {1: "/", 2: "/follow-up"}.get(wave, f"/follow-up/{wave}")
    on_phones = suits_phones(study, wave)
    own = {"minutes": sitting.minutes, "devices": "" if on_phones else study.text["computer_note"]}
    return {
        "name": study.title,
        "description": fill(study.text["listing"], study.shared_values | own, study.language).strip(),
        "external_study_url": link_for_recruiter(recruitment.platform, link),
        "prolific_id_option": "url_parameters",
        **({"is_external_study_url_secure": True} if recruitment.signed_links else {}),
        "total_available_places": _places(study, wave) if later else site().target,
        "estimated_completion_time": sitting.minutes,
        "reward": round(sitting.reward * 100),
        "device_compatibility": ["desktop", "tablet", "mobile"] if on_phones else ["desktop"],
        **({"peripheral_requirements": ["audio"]} if sounds_in(study, wave) and not is_captioned(study, wave) else {}),
        "completion_codes": [
            *(
                {"code": code, "code_type": kind, "actions": [{"action": "MANUALLY_REVIEW"}]}
                for code, kind in to_review
            ),
            *(
                {"code": code, "code_type": kind, "actions": [{"action": "REQUEST_RETURN", "return_reason": reason}]}
                for code, kind, reason in returned
            ),
        ],
    }


def send_draft(api: Prolific, draft: dict[str, Any], screen_out: int | None) -> tuple[str, bool]:
    """Make the draft. Returns its id, and whether Prolific will pay those cents to each who is screened out.

    Only some workspaces have paid screen-outs, and no call tells which. A refusal makes no draft, so we simply try.
    """
    if screen_out:
        slots = draft["total_available_places"]
        payment = {"action": "FIXED_SCREEN_OUT_PAYMENT", "fixed_screen_out_reward": screen_out, "slots": slots}
        codes = [
            code | {"actions": [payment]} if code["code_type"] == _SCREENED_OUT else code
            for code in draft["completion_codes"]
        ]
        with suppress(Refused):
            return api.draft(draft | {"completion_codes": codes}), True
    return api.draft(draft), False


def later_wave(study: Study, wave: int) -> Wave:
    if found := study.wave(wave):
        return found
    raise SetupError(f"This study has no wave {wave}." if study.waves else "This study has no follow-up.")


def _places(study: Study, wave: int) -> int:
    people = invitations(study, wave)
    if not people.now:
        raise SetupError("Nobody can be invited: no finisher with a Prolific id has an open follow-up window now.")
    return len(people.now) + len(people.later)


def choose_project(projects: Sequence[Project], wanted: str | None) -> Project:
    """Return the project with that id or title, or the only one. Its workspace pays, so it is never guessed."""
    if not projects:
        raise SetupError("A draft needs a project, and your Prolific account has none. Make one on Prolific.")
    fitting = [project for project in projects if wanted in (None, project.id, project.title)]
    if len(fitting) == 1:
        return fitting[0]
    problem = "You have several projects on Prolific." if fitting else f"You have no project “{wanted}” on Prolific."
    choices = (f"  --project {each.id}  {each.title} (workspace: {each.workspace_title})" for each in projects)
    raise SetupError("\n".join([f"{problem} Choose one:", *choices]))
