"""What the Brief IAT, the single-category IAT and touch add to the trial engine."""

import pytest
from playwright.sync_api import expect

from tests.browser.participant import run, serious_violations
from tests.studies import IAT, write_timeline

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
BRIEF = IAT | {"kind": "brief_iat", "blocks": [2, 8, 8, 8, 8], "pause_ms": 20}
SINGLE = {key: value for key, value in BRIEF.items() if key != "target_b"} | {"kind": "single_iat", "blocks": [24] * 4}
# Notes each sign under the stimulus as it appears, since some last only 150 ms.
WATCH_SIGNS = """() => {
  window.signs = [];
  new MutationObserver(changes => signs.push(...changes.filter(each => each.oldValue !== null && !each.target.hidden)
    .map(each => each.target.textContent))
  ).observe(document.querySelector('.verdict'), { subtree: true, attributeOldValue: true });
}"""
# Notes each pointer's stamp, and keeps the task's own handler waiting for longer each time.
STAMP_AND_STALL = """() => {
  window.stamps = [];
  addEventListener('pointerdown', event => {
    for (const end = performance.now() + 30 * stamps.push(event.timeStamp); performance.now() < end; );
  }, { capture: true });
}"""


@pytest.fixture
def start(serve, tmp_path):
    return lambda task: serve(study=write_timeline(tmp_path, steps={"task": task}))


def test_the_first_key_or_the_deadline_ends_a_single_category_trial(start):
    lab = start(SINGLE | {"deadline_ms": 3000})
    ann = lab.participant().go_to("task")
    page = ann.page
    page.locator(".iat[data-state=ready]").wait_for()
    assert serious_violations(page) == []
    page.evaluate(WATCH_SIGNS)
    ann.start_block()
    ann.press(ann.keys()[1])
    ann.press(ann.keys()[0])
    page.wait_for_function("() => signs.length === 3")
    assert page.evaluate("signs") == ["X", "O", "Please answer faster."]
    run(ann.sort(started=True))
    trials = lab.table("iat_trials")
    assert [row["error"] for row in trials] == ["1", "0", ""] + ["0"] * 21
    assert all(row["latency_ms"] == row["first_latency_ms"] for row in trials)


def test_a_phone_does_the_brief_iat_by_tapping(start):
    lab = start(BRIEF | {"touch": True})
    ann = lab.participant(**PHONE)
    page, ann.taps = ann.page, True
    assert ann.step == "consent"
    ann.go_to("task-2")
    page.locator(".iat[data-state=ready]").wait_for()
    words = page.locator(".iat").inner_text()
    assert "Anything else" in words
    assert not any(each in words for each in ("Press", "keyboard", "space bar", "attribute_b"))
    assert serious_violations(page) == []
    ann.start_block()
    for area in page.locator(".areas > *").all():
        assert (area.bounding_box()["width"], area.bounding_box()["height"]) == (180, 640)
    right, wrong = ann.keys()
    ann.press(wrong)
    expect(page.locator(".cross")).to_be_visible()
    page.set_viewport_size({"width": 640, "height": 360})
    ann.press(right)
    run(ann.sort(started=True))
    ann.go_to("finished")
    expect(page.locator("#code")).to_have_text("CODE-finished")
    trials = lab.table("iat_trials")
    assert [row["error"] for row in trials] == ["0", "0", "1"] + ["0"] * 31
    assert {(row["input"], row["lost_focus"]) for row in trials} == {("touch", "0")}
    assert {row["handler_timed_trials"] for row in lab.table("iat_blocks")} == {"0"}
    assert lab.table("measures")[0]["task.input"] == "touch"


def test_a_tap_is_timed_from_when_the_finger_comes_down_and_a_mouse_does_not_count(start):
    lab = start(BRIEF | {"touch": True})
    ann = lab.participant(**PHONE).go_to("task")
    page, ann.taps = ann.page, True
    page.evaluate(STAMP_AND_STALL)
    ann.start_block()
    right, wrong = ann.keys()
    page.mouse.click(50 if right == "e" else 310, 500)
    ann.press(wrong)
    ann.press(right)
    first, second = page.evaluate("stamps.slice(-2)")
    run(ann.sort(started=True))
    trial = lab.table("iat_trials")[0]
    assert trial["error"] == "1"
    assert float(trial["latency_ms"]) - float(trial["first_latency_ms"]) == pytest.approx(second - first, abs=0.01)


def test_a_computer_does_a_touch_task_with_the_keys(start):
    lab = start(BRIEF | {"touch": True})
    ann = lab.participant().go_to("task")
    page = ann.page
    expect(page.locator("#start")).to_be_visible()
    assert "Tap" not in page.locator(".iat").inner_text()
    ann.answer()
    assert {row["input"] for row in lab.table("iat_trials")} == {"keyboard"}
