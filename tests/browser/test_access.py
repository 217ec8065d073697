"""Every page by keyboard alone and at 200% zoom, and what happens without a keyboard."""

import pytest
from playwright.sync_api import expect

from experiment.storage.models import Participant
from tests.browser.participant import TEXT, run, serious_violations
from tests.pictures import saved
from tests.studies import only

ZOOMED = {"viewport": {"width": 640, "height": 360}, "device_scale_factor": 2}


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def check(page):
    assert serious_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def fill_in_by_keyboard(ann, tmp_path):
    page, kind = ann.page, ann.step.split("-")[0]
    if kind == "keyboard":
        page.keyboard.type("ei")
    elif kind == "upload" and page.locator(".picker").count():
        (tmp_path / "picture.jpg").write_bytes(saved())
        with page.expect_file_chooser() as chooser:
            tab_to(page, "[type=file]")
            page.keyboard.press("Space")
        chooser.value.set_files(tmp_path / "picture.jpg")
    elif kind == "upload":
        tab_to(page, "#text")
        page.keyboard.insert_text(TEXT)
    elif kind == "rating":
        tab_to(page, "[type=range]")
        page.keyboard.press("ArrowLeft")
    elif kind == "demographics":
        tab_to(page, "[type=radio]")
        page.keyboard.press("Space")


@pytest.mark.parametrize("search", ["images", "web"])
def test_the_study_can_be_done_by_keyboard_at_200_percent_zoom(serve, tmp_path, search):
    lab = serve({**only(search), "steps.rounds.rounds": 1})
    ann = lab.participant(**ZOOMED)
    page = ann.page
    while step := ann.step:
        check(page)
        if step.startswith("iat"):
            ann.start_block()
            page.keyboard.press(ann.keys()[1])
            for part in (".corners", ".stage > *", ".cross"):
                expect(page.locator(part)).to_be_in_viewport(ratio=1)
            check(page)
            run(ann.sort(started=True))
        else:
            fill_in_by_keyboard(ann, tmp_path)
            tab_to(page, "button.primary")
            page.keyboard.press("Enter")
            ann.leave(step)
    check(page)
    assert lab.table("participants")[0]["sex"] == "Female"

    tab_to(page, "footer a")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Withdraw from the study?")
    check(page)
    tab_to(page, "button.danger")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("You have withdrawn")
    check(page)
    assert lab.rows(Participant) == []


def test_someone_on_a_phone_is_told_before_consent_and_gets_a_return_code(serve):
    lab = serve()
    page = lab.participant(viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True).page
    expect(page.get_by_text("This looks like a phone")).to_be_visible()
    page.get_by_role("button", name="Continue").tap()
    expect(page.locator("#error-keys")).to_contain_text("Please press")
    check(page)
    page.get_by_role("button", name="I do not have a keyboard").tap()
    expect(page.locator("#code")).to_have_text("CODE-wrong_device")
    check(page)
    assert lab.rows(Participant) == []


def test_an_unexpanded_link_asks_for_the_id(serve):
    ann = serve().participant("{{%PROLIFIC_PID%}}")
    check(ann.page)
    ann.page.get_by_label("Your Prolific ID").fill("5f3a9c")
    ann.page.keyboard.press("Enter")
    ann.expect_step("keyboard")
    ann.page.wait_for_load_state()
    expect(ann.go_to("instructions").page.locator("#private-link")).to_contain_text("/resume/")


def test_at_200_percent_zoom_the_space_bar_shows_all_the_rules_before_it_starts_a_block(serve):
    page = serve(only("web")).participant(**ZOOMED).go_to("iat").page
    page.locator(".iat[data-state=ready]").wait_for()
    whole_in_view = """all => all.map(each => each.getBoundingClientRect())
      .map(box => box.top >= 0 && box.bottom <= innerHeight)"""
    lines, views = page.locator(".briefing :is(tr, .by-key > p:visible:not(#start), #start strong)"), []
    while page.locator(".iat[data-state=ready]").count() and len(views) < 6:
        views.append(lines.evaluate_all(whole_in_view))
        page.keyboard.press("Space")
    assert not all(views[0])
    assert [any(line) for line in zip(*views, strict=True)] == [True] * 7
    expect(page.locator(".iat[data-state=running]")).to_be_visible()
