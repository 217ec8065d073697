"""Study files for tests: the paper's study cut short, the other bundled examples, and small timelines."""

import csv
import shutil
import tomllib
from pathlib import Path

import tomli_w

from experiment.design.loading import bundled_path, read_untranslated
from experiment.design.translations import COLUMNS, update_table

FORMAT_1 = Path(__file__).parent / "files" / "format1"
IAT = {"kind": "iat"} | {
    name: {"label": name, "words": [f"{name}1"]} for name in ("target_a", "target_b", "attribute_a", "attribute_b")
}
SHORT = {"steps.rounds.rounds": 2, "steps.iat.blocks": [2, 2, 4, 4, 2, 4, 4], "steps.iat.pause_ms": 20}
FILLED_IN = {
    "contact": "the test team",
    "ethics": "none needed for a test",
    "waves.0.code": "CODE-follow_up",
    **{f"recruitment.codes.{name}": f"CODE-{name}" for name in ("finished", "declined", "wrong_device", "closed")},
}
ROUNDS_ONLY = {
    "timeline": ["instructions", "rounds"],
    **dict.fromkeys(
        ("waves", "steps.iat", "steps.demographics", "questions.age", "questions.sex", "questions.ethnicity")
    ),
}


def study_source(changes=None):
    """The paper's study. `changes` maps dotted keys, with list places from 0, to new values. None removes a key."""
    return changed(bundled_path().read_text(encoding="utf-8"), changes)


def changed(source, changes):
    study = tomllib.loads(source)
    for key, value in (changes or {}).items():
        *parents, last = (int(part) if part.isdigit() else part for part in key.split("."))
        table = study
        for parent in parents:
            table = table[parent]
        if value is None:
            del table[last]
        else:
            table[last] = value
    return tomli_w.dumps(study)


def write_study(folder, changes=None):
    """The paper's study with two rounds, short IAT blocks and its placeholders filled in."""
    path = folder / "study.toml"
    path.write_text(study_source(SHORT | FILLED_IN | (changes or {})), encoding="utf-8")
    return path


def only(*searches):
    """Changes that leave one condition, which uses those searches. With none, its rounds have only the rating."""
    changes = {"factors.0.levels": [{"id": "only", "label": "Only"}], "analysis": {"baseline": "only"}}
    changes |= {"lists.control_terms": None}
    if searches:
        changes |= {"steps.upload.searches": list(searches), "steps.upload.variants": None}
    else:
        changes |= {"steps.upload": None, "steps.rounds.steps": ["rating"]}
    for job, question, engines in ("images", "seen_gender", {"images"}), ("texts", "stated_gender", {"news", "web"}):
        if engines & set(searches):
            changes |= {f"coding.{job}.when.condition": ["only"]}
        else:
            changes |= {f"coding.{job}": None, f"questions.{question}": None}
    return changes


def sona(finished, follow_up):
    """Changes that recruit through SONA, with these addresses to return to."""
    return {
        "recruitment.recruiter": "sona",
        "recruitment.return_urls": {"finished": finished},
        "waves.0.return_url": follow_up,
    }


def write_example(folder, name, changes=None):
    """A bundled study, with its tables and pictures, and its placeholders filled in."""
    shutil.copytree(bundled_path(name).parent, folder / name, dirs_exist_ok=True)
    for table in (folder / name).glob("*.csv"):
        table.write_bytes(table.read_bytes().replace(b"FILL-IN", b"CODE"))
    path = folder / name / "study.toml"
    path.write_text(changed(path.read_text(encoding="utf-8").replace("FILL-IN", "CODE"), changes), encoding="utf-8")
    return path


def timeline_source(**keys):
    """A study with these keys, and the least else. Without a timeline, it has all its steps in order."""
    endings = ("finished", "declined", "wrong_device", "closed", "screened_out")
    recruitment = {"recruiter": "prolific", "target": 100, "minutes": 5, "reward": 1}
    least = {
        "format": 2,
        "title": "A test",
        "contact": "the test team",
        "ethics": "none needed for a test",
        "timeline": list(keys.get("steps", ())),
        "recruitment": recruitment | {"codes": {name: f"CODE-{name}" for name in endings}},
        "text": {"consent": "Please agree.", "debrief": "It was a test."},
    }
    merged = {key: least[key] | keys[key] for key in ("recruitment", "text") if key in keys}
    return tomli_w.dumps(least | keys | merged)


def write_timeline(folder, **keys):
    path = folder / "study.toml"
    path.write_text(timeline_source(**keys), encoding="utf-8")
    return path


def translate(path, language, words):
    """Fill in a new table LANGUAGE.csv with these `words` by their source, and any other text with “~ ” before it."""
    table = path.parent / f"{language}.csv"
    table.unlink(missing_ok=True)
    lines = update_table(read_untranslated(path), path.parent, language)
    with table.open("w", encoding="utf-8", newline="") as file:
        rows = [(line.key, line.source, words.get(line.source, f"~ {line.source}")) for line in lines]
        csv.writer(file).writerows([COLUMNS, *rows])


def factor(name, *levels):
    return {"id": name, "levels": [{"id": level, "label": level.capitalize()} for level in levels]}
