"""Converting a study in format 1, which describes one design, to format 2. This is frozen, since a migration uses it.

The ids of the steps are fixed, since they are in the names of stored pages, decks and exported columns. A key that
format 1 did not have is passed on, for format 2's checks to name.
"""

import tomllib
from copy import deepcopy
from pathlib import Path
from typing import Any

Table = dict[str, Any]

FACTOR = "condition"
_HERE = Path(__file__).parent
_TEXTS = tomllib.loads((_HERE / "study_1_wording.toml").read_text(encoding="utf-8"))
_JOBS = tomllib.loads((_HERE / "study_1_coding.toml").read_text(encoding="utf-8"))


def convert(written: Table) -> Table:
    """Return the tables of a file in format 2. A malformed study raises KeyError, TypeError or AttributeError."""
    study: Table = _without_nothing(written) | {"format": 2}
    text = study["text"] = _TEXTS | study["text"]
    conditions, names = study.pop("conditions"), demographic_ids(study)
    rated = {question.pop("id"): question for question in study.pop("questions")}
    about = {names[question.pop("id")]: {"optional": True} | question for question in study.pop("demographics", ())}
    search = _search(conditions, study.pop("practice_term", None))
    inside = ["upload", "rating"] if search else ["rating"]
    steps = {
        "instructions": {"kind": "text", "text": text.pop("instructions")},
        "rounds": {"kind": "repeat", "over": "items", "rounds": study.pop("rounds"), "steps": inside},
        "upload": search,
        "rating": {"kind": "questions", "questions": list(rated)},
        "iat": "iat" in study and {"kind": "iat", **study.pop("iat")},
        "demographics": {"kind": "questions", "questions": list(about)}
        | {key: text.pop(f"demographics_{key}") for key in ("title", "text")},
    }
    steps = {key: step for key, step in steps.items() if step and (about or key != "demographics")}
    jobs, coded = _coding(conditions, study.get("searches", {}), {*rated, *about})
    terms = {f"{each['id']}_terms": each["terms"] for each in conditions if each.get("terms")}
    levels = [{key: each[key] for key in each if key not in ("searches", "terms")} for each in conditions]
    _name_measures(study["analysis"])
    waves = _waves(study.pop("follow_up", None), study["recruitment"])
    lists = {"items": study.pop("items"), **terms}
    return study | {
        "timeline": [key for key in steps if key not in inside],
        "factors": [{"id": FACTOR, "levels": levels}],
        "lists": lists,
        "waves": waves,
        "steps": steps,
        "questions": rated | about | coded,
        "coding": jobs,
    }


def convert_stored(resolved: Table) -> Table:
    """Convert a study as it is stored, where each named table also has its name as its `id`."""
    study = convert(resolved)
    for section in ("steps", "questions", "coding"):
        study[section] = {key: table | {"id": key} for key, table in study[section].items()}
    return study


def demographic_ids(study: Table) -> dict[str, str]:
    """Return the new id of each demographic question. In format 1, it could share its id with a round's question."""
    rated = {question["id"] for question in study["questions"]}
    own = [question["id"] for question in study.get("demographics", ())]
    return {key: _free(key, "about", {*rated, *own}) if key in rated else key for key in own}


def _free(key: str, prefix: str, taken: set[str]) -> str:
    return _free(f"{prefix}_{key}", prefix, taken) if key in taken else key


def _without_nothing(value: Any) -> Any:
    """Return a copy without the keys that a stored study has as null."""
    if isinstance(value, dict):
        return {key: _without_nothing(inner) for key, inner in value.items() if inner is not None}
    return [_without_nothing(inner) for inner in value] if isinstance(value, list) else value


def _search(conditions: list[Table], practice_term: str | None) -> Table | None:
    if not (searching := [each for each in conditions if each["searches"]]):
        return None
    usual = searching[0]["searches"]
    variants = [
        {"when": {FACTOR: [each["id"]]}, "searches": each["searches"]}
        | ({"terms": f"{each['id']}_terms"} if each.get("terms") else {})
        for each in searching
        if each.get("terms") or each["searches"] != usual
    ]
    when = {FACTOR: [each["id"] for each in searching]} if len(searching) < len(conditions) else {}
    keys = {"searches": usual, "practice_term": practice_term, "when": when, "variants": variants}
    return {"kind": "search"} | {key: value for key, value in keys.items() if value}


def _coding(conditions: list[Table], searches: Table, taken: set[str]) -> tuple[Table, Table]:
    """Return the jobs and their questions. Uploads are labelled in the conditions that search for the item itself."""
    jobs, questions = {}, {}
    for name, job in deepcopy(_JOBS["coding"]).items():
        levels = [
            each["id"]
            for each in conditions
            if not each.get("terms")
            and job.get("medium") in [searches[key]["medium"] for key in each["searches"] if key in searches]
        ]
        if levels or "medium" not in job:
            (asked,) = job["questions"]
            key = _free(asked, "coder", taken)
            jobs[name] = job | {"questions": [key]} | ({"when": {FACTOR: levels}} if levels else {})
            questions[key] = deepcopy(_JOBS["questions"][asked])
    return jobs, questions


def _waves(follow_up: Table | None, recruitment: Table) -> list[Table]:
    """Return the follow-up as a wave, and take its code and its address out of the recruitment."""
    own = {
        "code": recruitment["codes"].pop("follow_up", None),
        "return_url": recruitment.get("return_urls", {}).pop("follow_up", None),
    }
    return [] if follow_up is None else [follow_up | {"timeline": ["iat"]} | _without_nothing(own)]


def _name_measures(analysis: Table) -> None:
    for outcome in analysis.get("outcomes", ()):
        outcome["measure"] = f"rating.{outcome.pop('question')}" if "question" in outcome else f"iat.{outcome['id']}"
    for contrast in analysis.get("contrasts", ()):
        contrast |= {"factor": FACTOR, "first": [contrast["first"]], "second": [contrast["second"]]}
