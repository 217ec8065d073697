"""A study in format 1 runs on the timeline as it ran in its own release."""

import hashlib
import html
import json
import re
import shutil
from dataclasses import replace

import pytest

from experiment.common.simulated import made_up, population
from experiment.common.simulated.mind import Mind
from experiment.design.loading import bundled, parse_study
from experiment.simulation.rehearsal import rehearse
from experiment.steps import search
from experiment.web.app import create_app
from tests.lab import Lab, read_csv
from tests.released import RELEASES
from tests.server import run
from tests.studies import study_source

# Simulated people of 69c30cb, stopped at each kind of page. pages-to-come.json has a hash of each page that they
# went on to see in that release, and of the pages of four who came after them.
MIDWAY = RELEASES / "0002-midway"
TIMES = re.compile(r".*(_at|seconds|_hours)")


def pages_to_the_end(visitor):
    pages = {}
    while page := visitor.page.step and visitor.page:
        main = page.html.split("<main>")[1].split("</main>")[0]
        words = "".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())
        pages[page.step] = hashlib.sha256((words + page.data.get("plan", "")).encode()).hexdigest()[:12]
        visitor.page = visitor.person.answer(page)
    return pages


@pytest.mark.parametrize("source", ["data", "backup.zip"])
def test_people_go_on_where_they_were_and_see_the_same_pages(source, fresh_settings, tmp_path):
    settings = replace(fresh_settings, secret_key="-")
    if source == "data":
        settings = replace(settings, database_url=None, uploads_url=None)
        shutil.copytree(MIDWAY / source, settings.data)
    else:
        assert run(settings, "restore", MIDWAY / source).exit_code == 0
    lab = Lab(create_app(settings), tmp_path)
    for name, expected in json.loads((MIDWAY / "pages-to-come.json").read_text()).items():
        visitor = lab.visitor(name).arrive()
        if visitor.page.step == "keyboard":
            visitor.go_to("instructions")
        assert list(pages_to_the_end(visitor).items()) == list(expected.items()), name
        assert "CODE-f" in visitor.page.html
    people = lab.table("participants")
    assert [(row["status"], bool(row["d"])) for row in people] == [("completed", True)] * 13
    assert [row["iat_restarts"] for row in people].count("1") == 1
    assert len(lab.table("ratings")) == 13 * 3


def test_a_seed_gives_the_export_that_it_gave_in_that_release(make_lab, monkeypatch):
    # People are simulated as they were then, when all their pictures looked alike and any age was possible.
    monkeypatch.setattr(Mind, "response_ms", lambda mind, mean: mean * mind.rng.lognormvariate(-(0.25**2) / 2, 0.25))
    monkeypatch.setattr(made_up, "_add_patches", lambda *_: None)
    monkeypatch.setattr(population, "choose", lambda options, rng: rng.choice(options))
    monkeypatch.setattr(population, "OLDEST", 120)
    monkeypatch.setattr(search, "look_alike", lambda *_: False)
    then = RELEASES / "0002" / "export"
    lab = make_lab(study=then / "study.toml")
    rehearse(lab.app, 8, seed=1, dropout=0.2)
    now = lab.export()
    for table in then.glob("*.csv"):
        for old, new in zip(read_csv(table), read_csv(now / table.name), strict=True):
            assert {key: value for key, value in old.items() if not TIMES.fullmatch(key)}.items() <= new.items()


@pytest.mark.parametrize(("old", "new"), [("gender", "gender"), ("age", "estimates")])
def test_a_bundled_study_is_the_translation_of_its_file_in_format_1(old, new):
    leave_out = {"text": True, "questions": {"__all__": {"stable"}}}
    written, translated = (
        each.model_dump(exclude=leave_out) for each in (bundled(new), parse_study(study_source(base=old)))
    )
    assert written == translated


def test_a_round_and_the_demographics_may_share_a_questions_id(make_lab):
    lab = make_lab({"demographics.0.id": "rating"})
    ann = lab.visitor().go_to("demographics")
    ann.post({"answer_about_rating": "44"})
    assert lab.table("measures")[0]["demographics.about_rating"] == "44.0"
    assert all(-1 <= float(row["rating"]) <= 1 for row in lab.table("ratings"))
