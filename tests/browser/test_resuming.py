"""Whatever interrupts someone, they resume at the right step, with nothing lost or doubled."""

import pytest
from playwright.sync_api import expect

from experiment.storage.models import Participant, TimedBlock, Upload
from tests.browser.participant import run
from tests.pictures import saved
from tests.studies import only

RETRYING = "we will keep trying"


@pytest.fixture
def lab(serve):
    return serve(only("news"))


def test_a_reload_keeps_the_step_the_draw_and_what_was_entered(lab):
    ann = lab.participant().go_to("upload-1")
    page, heading = ann.page, ann.page.locator("h2").first.inner_text()
    page.locator("#text").fill("Half a thought 😀")
    page.reload()
    expect(page.locator("#text")).to_have_value("Half a thought 😀")
    assert page.locator("h2").first.inner_text() == heading
    ann.submit()

    page.get_by_role("slider").press("ArrowRight")
    page.reload()
    expect(page.get_by_text("Your answer: 0.01")).to_be_visible()
    ann.submit()
    expect(page.locator("#text")).to_have_value("")
    assert (lab.rows(Upload)[1].text, lab.ratings()[0].answers) == ("Half a thought 😀", {"rating": 0.01})


def test_back_and_forward_lead_to_the_open_step(lab):
    ann = lab.participant().go_to("rating-1")
    ann.page.get_by_role("link", name="Withdraw from the study").click()
    ann.page.get_by_role("link", name="Go back to the study").click()
    ann.go_to("rating-2")
    for _ in range(2):
        ann.page.go_back()
    ann.expect_step("rating-2")
    ann.page.go_back()
    ann.page.go_forward()
    ann.expect_step("rating-2")
    assert len(lab.ratings()) == 1


def test_a_double_click_answers_once_and_presses_nothing_on_the_next_page(lab):
    ann = lab.participant().go_to("consent")
    page = ann.page
    page.get_by_role("button", name="I agree").dblclick()
    ann.expect_step("instructions")
    assert len(lab.rows(Participant)) == 1

    ann.go_to("upload-1").page.locator("#text").fill("A passage")
    page.get_by_role("button", name="Continue").dblclick()
    ann.expect_step("rating-1")
    # The second click may come only when the next page is there, with the slider under the pointer.
    page.evaluate("performance.now = () => 0")
    page.get_by_role("slider").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator(".slider.touched")).to_have_count(0)
    assert len(lab.rows(Upload)) == 2


def test_a_second_tab_cannot_answer_again(lab):
    ann = lab.participant().go_to("rating-1")
    second = ann.page.context.new_page()
    second.goto(ann.page.url)
    ann.page.get_by_role("slider").press("Home")
    ann.submit()
    second.get_by_role("slider").press("End")
    second.get_by_role("button", name="Continue").click()
    expect(second.get_by_text("already saved")).to_be_visible()
    expect(second.get_by_role("heading", level=1)).to_have_text("Round 2 of 2")
    assert [rating.answers for rating in lab.ratings()] == [{"rating": -1}]


def test_a_browser_that_was_closed_resumes(lab):
    ann = lab.participant().go_to("rating-2")
    state = ann.page.context.storage_state()
    assert all(cookie["expires"] > 0 for cookie in state["cookies"])
    ann.page.close()
    again = lab.participant(storage_state=state)
    again.page.goto(lab.url)
    assert again.step == "rating-2-1"


def test_after_cleared_cookies_the_link_brings_back_the_unsent_answer(lab):
    ann = lab.participant().go_to("upload-2")
    ann.page.locator("#text").fill("Typed before the cookies went")
    ann.page.context.clear_cookies()
    ann.submit()
    expect(ann.page.get_by_role("heading", level=1)).to_have_text("Please open your study link again")
    ann.arrive().submit()
    assert lab.rows(Upload)[2].text == "Typed before the cookies went"
    assert len(lab.rows(Participant)) == 1


def test_a_dropped_connection_keeps_the_picture_retries_and_says_so(serve):
    lab = serve(only("images"))
    ann = lab.participant().go_to("upload-1")
    ann.page.context.set_offline(True)
    ann.choose(saved(format="TIFF"), "scan.tif")
    expect(ann.page.get_by_text("scan.tif")).to_be_visible()
    ann.page.get_by_role("button", name="Continue").click()
    expect(ann.page.get_by_text(RETRYING)).to_be_visible()
    assert len(lab.rows(Upload)) == 1
    ann.page.context.set_offline(False)
    ann.expect_step("rating-1")
    assert [upload.format for upload in lab.rows(Upload)] == ["JPEG", "TIFF"]


def test_an_answer_cannot_be_changed_while_it_is_on_its_way(lab):
    ann = lab.participant().go_to("rating-1")
    slider = ann.page.get_by_role("slider")
    box = slider.bounding_box()
    slider.press("Home")
    ann.page.context.set_offline(True)
    slider.press("Enter")
    expect(ann.page.get_by_text(RETRYING)).to_be_visible()
    ann.page.keyboard.press("End")
    ann.page.mouse.click(box["x"] + box["width"] - 5, box["y"] + box["height"] / 2)
    expect(ann.page.locator(".readout")).to_have_text("Your answer: −1")
    ann.page.context.set_offline(False)
    ann.expect_step("upload-2")
    assert lab.ratings()[0].answers == {"rating": -1}


def test_typing_in_an_old_tab_leaves_the_open_steps_draft(lab):
    ann = lab.participant().go_to("upload-1")
    old = ann.page.context.new_page()
    old.goto(ann.page.url)
    ann.go_to("upload-2").page.locator("#text").fill("The open step's")
    old.locator("#text").fill("The old tab's")
    ann.page.reload()
    expect(ann.page.locator("#text")).to_have_value("The open step's")


def test_a_lost_reply_a_proxys_error_and_a_wifi_sign_in_page_are_all_retried(lab):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    ann = lab.participant().go_to("rating-1")
    troubles = [
        lambda route: route.fulfill(status=502, body="Bad gateway"),
        lambda route: route.fulfill(content_type="text/html", body="<h1>Sign in to the Wi-Fi</h1>"),
        lose_the_reply,
    ]
    ann.page.route("**/study", lambda route: troubles.pop(0)(route) if troubles else route.continue_())
    ann.answer()
    assert (troubles, ann.step, len(lab.ratings())) == ([], "upload-2-1", 1)


def test_a_reload_restarts_only_the_open_block(lab):
    ann = lab.participant().go_to("iat-4")
    ann.page.reload()
    ann.start_block()
    ann.page.keyboard.press(ann.keys()[0])
    ann.page.reload()
    expect(ann.page.get_by_text("This part was interrupted")).to_be_visible()
    ann.go_to("iat-5")
    assert [(block.attempts, len(block.responses)) for block in lab.rows(TimedBlock)[:4]] == [
        (1, 2),
        (1, 2),
        (1, 4),
        (2, 4),
    ]


def test_a_block_finished_offline_survives_closing_the_tab(lab):
    ann = lab.participant().go_to("iat-1")
    context = ann.page.context
    ann.start_block()
    context.set_offline(True)
    for _ in range(2):
        ann.page.keyboard.press(ann.keys()[0])
    expect(ann.page.get_by_text(RETRYING)).to_be_visible()
    ann.page.close()
    context.set_offline(False)

    ann.page = context.new_page()
    ann.arrive().expect_step("iat-2")
    run(ann.sort())
    assert [(block.attempts, len(block.responses)) for block in lab.rows(TimedBlock)[:2]] == [(1, 2), (1, 2)]
