import pytest
from playwright.sync_api import expect

from tests.browser.participant import run
from tests.studies import only

CYRILLIC, DVORAK = {"e": "у", "i": "ш"}, {"e": ("KeyD", "."), "i": ("KeyG", "c")}
NEXT_STAMP = """stamp => window.addEventListener("keydown", event => {
  Object.defineProperty(event, "timeStamp", { value: stamp.absolute ?? performance.now() + stamp.offset });
}, { capture: true, once: true })"""
WATCH_KEYS = """() => {
  const events = [];
  window.addEventListener("keydown", event => events.push(event));
  window.leftToBrowser = () => events.filter(event => !event.defaultPrevented).map(event => event.key);
}"""


@pytest.fixture
def lab(serve):
    return serve({**only(), "steps.iat.blocks": [6, 2, 4, 4, 2, 4, 4], "steps.iat.pause_ms": 250})


@pytest.fixture
def ann(lab):
    ann = lab.participant().go_to("iat")
    ann.start_block()
    return ann


def press(page, key, code, **more):
    """A key of any layout, sent as the operating system would send it."""
    devtools = page.context.new_cdp_session(page)
    for kind in ("keyDown", "keyUp"):
        devtools.send("Input.dispatchKeyEvent", {"type": kind, "key": key, "code": code, **more})


def expect_still_waiting(ann):
    assert ann.page.locator(".stage > *").count() == 1
    assert ann.page.locator(".cross").is_hidden()


def finish(lab, ann):
    run(ann.sort(started=True))
    return lab.table("iat_trials")


def test_a_wrong_key_shows_the_cross_until_the_right_one_and_both_times_are_kept(lab, ann):
    right, wrong = ann.keys()
    ann.page.wait_for_timeout(300)
    ann.page.keyboard.press(wrong)
    expect(ann.page.locator(".cross")).to_be_visible()
    ann.page.wait_for_timeout(400)
    ann.page.keyboard.press(wrong)
    ann.page.keyboard.press(right)
    expect(ann.page.locator(".cross")).to_be_hidden()
    first, *rest = finish(lab, ann)
    assert first["error"] == "1"
    assert 300 <= float(first["first_latency_ms"]) <= float(first["latency_ms"]) - 400
    assert all(row["error"] == "0" and row["first_latency_ms"] == row["latency_ms"] for row in rest)
    (block,) = lab.table("iat_blocks")
    assert float(block["clock_step_ms"]) > 0
    assert float(block["frame_rate"]) > 0
    assert block["handler_timed_trials"] == "0"


def test_a_held_key_the_space_bar_and_a_press_from_before_the_onset_do_nothing(lab, ann):
    held = ann.keys()[0]
    before_the_onset = ann.page.evaluate("performance.timeOrigin + performance.now()") / 1000
    ann.page.keyboard.down(held)
    right, wrong = ann.keys()
    ann.page.keyboard.down(held)
    ann.page.keyboard.press("Space")
    ann.page.keyboard.up(held)
    for key in (right, wrong):
        press(ann.page, key, f"Key{key.upper()}", timestamp=before_the_onset)
    expect_still_waiting(ann)
    assert [row["error"] for row in finish(lab, ann)] == ["0"] * 6


def test_capitals_and_other_layouts_work(lab, ann):
    page = ann.page
    page.keyboard.press(f"Shift+Key{ann.keys()[0].upper()}")
    key = ann.keys()[0]
    press(page, key.upper(), f"Key{key.upper()}")
    key = ann.keys()[0]
    press(page, CYRILLIC[key], f"Key{key.upper()}")

    key = ann.keys()[0]
    marked_code, in_its_qwerty_place = DVORAK[key]
    press(page, in_its_qwerty_place, f"Key{key.upper()}")
    expect_still_waiting(ann)
    press(page, key, marked_code)

    key = ann.keys()[0]
    press(page, "Process", f"Key{key.upper()}", windowsVirtualKeyCode=229)
    expect(page.get_by_text("switch it to direct Latin input")).to_be_visible()
    page.keyboard.press(ann.keys()[0])
    ann.expect_step("iat-2")
    assert [row["error"] for row in lab.table("iat_trials")] == ["0"] * 6


def test_only_the_trial_that_spans_a_loss_of_focus_is_flagged(lab, ann):
    ann.page.keyboard.press(ann.keys()[0])
    ann.keys()
    # A headless browser has no other window to give the focus to.
    ann.page.evaluate("window.dispatchEvent(new Event('blur'))")
    assert [row["lost_focus"] for row in finish(lab, ann)] == ["0", "1", "0", "0", "0", "0"]


def test_nothing_goes_over_the_network_until_the_block_ends(ann):
    requests = []
    ann.page.on("request", lambda request: requests.append(request.url))
    for _ in range(5):
        ann.page.keyboard.press(ann.keys()[0])
    last = ann.keys()[0]
    assert requests == []
    ann.page.keyboard.press(last)
    ann.expect_step("iat-2")
    assert len(requests) == 1


def test_a_key_with_an_impossible_stamp_is_timed_by_the_clock_and_counted(lab, ann):
    started = ann.page.evaluate("performance.now()")
    for stamp in ({"absolute": 0}, {"absolute": 1.8e12}, {"offset": 60_000}, {"offset": -60_000}):
        key = ann.keys()[0]
        ann.page.evaluate(NEXT_STAMP, stamp)
        ann.page.wait_for_timeout(100)
        ann.page.keyboard.press(key)
    elapsed = ann.page.evaluate("performance.now()") - started
    assert [100 <= float(row["latency_ms"]) <= elapsed for row in finish(lab, ann)[:4]] == [True] * 4
    assert lab.table("iat_blocks")[0]["handler_timed_trials"] == "4"


def test_no_typed_character_is_left_to_the_browsers_find_bar_but_its_shortcuts_are(lab):
    ann = lab.participant()
    page = ann.page
    page.evaluate(WATCH_KEYS)
    page.keyboard.type("ir/eie")
    page.keyboard.press("Space")
    ann.leave("keyboard")
    ann.go_to("iat").page.keyboard.type("ei")
    ann.start_block()
    held = ann.keys()[0]
    for _ in range(2):
        page.keyboard.down(held)
    page.keyboard.up(held)
    page.keyboard.type("eir'")
    page.keyboard.press("Control+c")
    assert page.evaluate("leftToBrowser()") == [" ", "Control", "c"]


def test_a_block_is_saved_by_a_browser_without_request_submit(lab):
    ann = lab.participant()
    ann.page.evaluate("delete HTMLFormElement.prototype.requestSubmit")
    ann.go_to("iat-2")
    assert len(lab.table("iat_trials")) == 6
