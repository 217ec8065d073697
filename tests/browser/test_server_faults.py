"""A server that keeps failing ends in a message and a button, with the answer kept. An outage is waited out."""

import pytest
from playwright.sync_api import expect

from experiment.storage.models import TimedBlock, Upload
from tests.browser.participant import run, serious_violations
from tests.pictures import saved
from tests.studies import only

NO_WAITING = """() => {
  const later = window.setTimeout;
  window.setTimeout = (action, ms) => later(action, ms < 15000 ? ms / 100 : ms);
}"""


def break_server(page, address="**/study", status=500):
    """Returns the requests that have failed."""
    failed = []

    def fail(route):
        failed.append(route.request)
        route.fulfill(status=status, body="Something went wrong")

    page.evaluate(NO_WAITING)
    page.route(address, fail)
    return failed


def try_again(page):
    expect(page.locator("#status")).to_contain_text("could not be saved")
    return page.get_by_role("button", name="Try again")


def mend_and_try_again(page):
    button = try_again(page)
    page.unroute_all()
    button.click()


@pytest.mark.parametrize("status", [500, 403])
def test_a_text_is_kept_and_each_press_of_the_button_brings_a_few_more_tries(serve, status):
    lab = serve(only("news"))
    ann = lab.participant().go_to("upload")
    page, failed = ann.page, break_server(ann.page, status=status)
    page.locator("#text").fill("Hard won")
    page.get_by_role("button", name="Continue").click()
    expect(try_again(page)).to_be_focused()
    expect(page.locator("#status")).to_contain_text("contact the test team")
    assert (len(failed), serious_violations(page)) == (4, [])
    page.keyboard.press("Enter")
    mend_and_try_again(page)
    ann.expect_step("upload-1")
    assert (len(failed), [upload.text for upload in lab.rows(Upload)]) == (8, ["Hard won"])


def test_a_picture_is_kept_and_another_can_take_its_place(serve):
    lab = serve(only("images"))
    ann = lab.participant()
    for replacement in (None, saved(format="WEBP")):
        step = ann.go_to("upload").step
        break_server(ann.page)
        ann.choose(saved(format="PNG"))
        ann.page.get_by_role("button", name="Continue").click()
        expect(try_again(ann.page)).to_be_visible()
        if replacement:
            ann.choose(replacement)
        mend_and_try_again(ann.page)
        ann.leave(step)
    assert [upload.format for upload in lab.rows(Upload)] == ["PNG", "WEBP"]


def test_a_blocks_start_and_its_result_are_kept(serve):
    lab = serve(only())
    ann = lab.participant().go_to("iat")
    page = ann.page
    break_server(page, "**/study/start")
    page.locator(".iat[data-state=ready]").wait_for()
    page.locator("#start").scroll_into_view_if_needed()
    page.keyboard.press("Space")
    expect(try_again(page)).to_be_focused()
    page.unroute_all()
    page.keyboard.press("Space")

    ann.start_block()
    break_server(page)
    for _ in range(2):
        page.keyboard.press(ann.keys()[0])
    mend_and_try_again(page)
    ann.expect_step("iat-2")
    assert (lab.rows(TimedBlock)[0].attempts, len(lab.rows(TimedBlock)[0].responses)) == (1, 2)


def test_a_blocks_pictures_can_be_asked_for_again(serve, tmp_path):
    (tmp_path / "face.jpg").write_bytes(saved())
    lab = serve({**only(), "steps.iat.target_a": {"label": "A", "pictures": ["face.jpg"]}})
    ann = lab.participant()
    break_server(ann.page, "**/study/picture/**")
    mend_and_try_again(ann.go_to("iat").page)
    run(ann.sort())
    assert "face.jpg" in [row["stimulus"] for row in lab.table("iat_trials")]


def test_an_outage_is_retried_however_long_it_lasts(serve):
    lab = serve(only("news"))
    ann = lab.participant().go_to("upload")
    ann.page.evaluate(NO_WAITING)
    statuses = [503, 502, 429, None] * 5

    def reply(route):
        if not statuses:
            return route.continue_()
        status = statuses.pop()
        return route.fulfill(status=status) if status else route.abort()

    ann.page.route("**/study", reply)
    ann.answer()
    assert (statuses, len(lab.rows(Upload))) == ([], 1)
