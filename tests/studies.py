"""Study files for tests: the paper's study in format 1, the bundled examples, and small timelines."""

import shutil
import tomllib
from pathlib import Path

import tomli_w

from experiment.design.loading import bundled_path

FORMAT_1 = Path(__file__).parent / "files" / "format1"
IAT = {"kind": "iat"} | {
    name: {"label": name, "words": [f"{name}1"]} for name in ("target_a", "target_b", "attribute_a", "attribute_b")
}
SHORT = {"rounds": 2, "iat.blocks": [2, 2, 4, 4, 2, 4, 4], "iat.pause_ms": 20}
FILLED_IN = {
    "contact": "the test team",
    "ethics": "none needed for a test",
    **{
        f"recruitment.codes.{name}": f"CODE-{name}"
        for name in ("finished", "declined", "wrong_device", "closed", "follow_up")
    },
}


def study_source(changes=None, base="gender"):
    """`changes` maps dotted keys, with list places from 0, to new values. None removes a key."""
    return changed((FORMAT_1 / f"{base}.toml").read_text(encoding="utf-8"), changes)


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


def only(search):
    """Changes that leave one condition, which uses that search."""
    return {"conditions": [{"id": "only", "label": "Only", "searches": [search]}], "analysis": {"baseline": "only"}}


def write_example(folder, name, changes=None):
    """A bundled study in format 2, with its tables and pictures, and its placeholders filled in."""
    shutil.copytree(bundled_path(name).parent, folder / name, dirs_exist_ok=True)
    path = folder / name / "study.toml"
    path.write_text(changed(path.read_text(encoding="utf-8").replace("FILL-IN", "CODE"), changes), encoding="utf-8")
    return path


def timeline_source(**keys):
    """A study in format 2 with these keys, and the least else. Without a timeline, it has all its steps in order."""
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


def factor(name, *levels):
    return {"id": name, "levels": [{"id": level, "label": level.capitalize()} for level in levels]}
