"""From the link to the report, in Chromium against gunicorn."""

import pytest
from playwright.sync_api import expect

from experiment.design.loading import bundled_path
from tests.browser.participant import run
from tests.browser.reporting import report
from tests.browser.whole_studies import check_the_battery, check_the_papers_study
from tests.pictures import saved
from tests.studies import SHORT, only, write_example


@pytest.mark.longest
def test_the_papers_study_in_every_condition(serve, browser, tmp_path):
    check_the_papers_study(serve(study=write_example(tmp_path, "gender", SHORT)), browser, rounds=2, trials=22)


@pytest.mark.longest
def test_the_battery_gives_a_positive_d_in_each_task(serve, browser, tmp_path):
    blocks = {"full": [2, 2, 4, 8, 2, 4, 8], "brief": [2, 8, 8, 8, 8], "single": [24] * 4}
    short = {f"steps.{step}.blocks": blocks[step] for step in blocks} | {
        f"steps.{step}.pause_ms": 20 for step in blocks
    }
    check_the_battery(serve(study=write_example(tmp_path, "battery", short)), browser, trials=30 + 34 + 96)


def test_being_slower_in_the_incompatible_blocks_gives_a_positive_d_in_each_order(serve):
    lab = serve({**only("web"), "steps.rounds.rounds": 1, "steps.iat.blocks": [2, 2, 8, 8, 2, 8, 8]})
    people = [lab.participant(f"p{number}").go_to("iat") for number in range(4)]
    run(*(person.sort_all(0.35, 1.1) for person in people))
    scores = {row["iat_order"]: float(row["d"]) for row in lab.table("participants")}
    assert set(scores) == {"RP", "RN", "LP", "LN"}
    assert min(scores.values()) > 0.5


def test_the_second_bundled_study_needs_no_code_of_its_own(serve, browser):
    lab = serve(study=bundled_path("estimates"))
    for number in range(4):
        person = lab.participant(f"p{number}")
        assert person.step == "consent"
        person.go_to("rating").page.get_by_label("What did you base").fill("=a guess")
        expect(person.go_to("finished").page.get_by_text("What this study is about")).to_be_visible()

    ratings = lab.table("ratings")
    assert len(ratings) == 4 * 8
    assert all(18 <= float(row["rating"]) <= 80 and row["confidence"] == "Not sure" for row in ratings)
    assert [row["reason"] for row in ratings[:2]] == ["'=a guess", ""]
    assert lab.table("iat_trials") == []
    page = browser.new_page()
    report(lab, page)
    expect(page.locator("body")).to_contain_text("estimated age")


def test_an_iat_of_pictures_loads_them_before_each_block(serve, tmp_path):
    for name in ("a.png", "b.webp"):
        (tmp_path / name).write_bytes(saved(format=name[2:]))
    pictures = {
        "steps.iat.target_a": {"label": "A", "pictures": ["a.png"]},
        "steps.iat.target_b": {"label": "B", "pictures": ["b.webp"]},
    }
    lab = serve(only("web") | pictures)
    ann = lab.participant().go_to("iat-3")
    ann.start_block()
    ann.page.context.set_offline(True)
    ann.page.keyboard.press(ann.keys()[0])
    ann.keys()
    assert ann.page.locator(".stage img").evaluate("picture => picture.naturalWidth") == 120
    ann.page.context.set_offline(False)
    run(ann.sort(started=True))
    assert {"a.png", "b.webp"} < {row["stimulus"] for row in lab.table("iat_trials")}
