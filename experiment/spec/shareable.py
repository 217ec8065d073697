"""A study as it may be handed on: to an analyst without its codes, and to the public without its contact too."""

from typing import Any

from experiment.spec.materials import fold
from experiment.spec.secrets import REMOVED, STAND_IN_ADDRESS, STAND_IN_CODE, Place, Secrets

_PUBLIC_RECRUITMENT = (
    "recruiter",
    "target",
    "minutes",
    "reward",
    "currency",
    "idle_minutes",
    "codes",
    "return_urls",
    "bonus",
    "max_bonus",
    "link_values",
)
_PUBLIC_WAVE = ("timeline", "opens_hours", "closes_hours", "minutes", "reward", "code", "return_url")
_FRAME = ("title", "contact", "ethics", "text", "translations")
_TEXTS = ("title", "text", "prompt", "guidance")


def without_codes(study: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    """Take a study as it is written or as it is stored, in either format. What comes back is still a valid study."""

    def clean(value: Any, place: Place) -> Any:
        if isinstance(value, dict):
            return {
                secrets.remove(key): clean(inner, max(place, Place.TEXT) if key in _TEXTS else place)
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [clean(inner, place) for inner in value]
        if not isinstance(value, str):
            return value
        step, picked, rest = value.partition(".picked_")
        if picked and place is Place.DATA:  # such a measure is named after a value in a pool
            words = rest.replace("_", " ")
            return value if secrets.remove(words) == words else step + picked + fold(secrets.remove(words))
        return secrets.remove(value, place)

    shared = {key: clean(value, Place.FRAME if key in _FRAME else Place.DATA) for key, value in study.items()}
    recruitment = study["recruitment"]
    shared["recruitment"] |= {
        "codes": {ending: code and f"{STAND_IN_CODE}{ending}" for ending, code in recruitment["codes"].items()},
        "return_urls": dict.fromkeys(recruitment.get("return_urls", ()), STAND_IN_ADDRESS),
    }
    for number, wave in enumerate(shared.get("waves", ()), 2):
        wave["code"] = f"{STAND_IN_CODE}wave-{number}"
        if wave.pop("return_url", None):
            wave["return_url"] = STAND_IN_ADDRESS
    return shared


def for_the_public(study: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    """Return a study without its codes or contact, and with only the public keys of its recruitment and waves."""
    shared = without_codes(study, secrets)
    shared["contact"] = REMOVED
    shared["recruitment"] = _only(shared["recruitment"], _PUBLIC_RECRUITMENT)
    if shared.get("waves"):
        shared["waves"] = [_only(wave, _PUBLIC_WAVE) for wave in shared["waves"]]
    return shared


def _only(table: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: table[key] for key in keys if key in table}
