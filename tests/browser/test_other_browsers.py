"""A short study from link to code in Firefox, and in WebKit, which is Safari's engine."""

import time

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser import drivers
from tests.browser.participant import LOOK, form_of, keys_for
from tests.pictures import BLUE, RED, saved, shows_two_colours, two_colours
from tests.server import serving
from tests.studies import IAT, write_timeline

SVG = f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1">
<rect width="1" height="1" fill="rgb{RED}"/><rect x="1" width="1" height="1" fill="rgb{BLUE}"/></svg>"""
SEARCH = {"kind": "search", "searches": ["web"], "term": "apple"}
SLIDER = {"kind": "slider", "prompt": "How ripe?", "min": 0, "max": 100, "left": "Green", "right": "Red"}
FULL = IAT | {"blocks": [2, 2, 4, 4, 2, 4, 4], "pause_ms": 50, "target_a": {"label": "Photos", "pictures": ["a.jpg"]}}
CLOCK_SLACK_MS = 3  # both browsers round their clocks to 1 ms
WATCH = """window.faults = [];
for (const type of ['error', 'unhandledrejection', 'securitypolicyviolation'])
  addEventListener(type, event => faults.push(`${type}: ${event.message ?? event.reason ?? event.blockedURI}`));"""


class Person:
    def __init__(self, driver):
        self.driver = driver
        self.bounds_ms = []  # the least and the most that each trial can have taken

    def until(self, condition):
        return WebDriverWait(self.driver, 60, 0.02).until(lambda _: condition())

    def find(self, selector):
        return self.until(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def at(self, step):
        self.find(form_of(step, "^="))

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def go_on(self, step):
        self.find("button.primary").click()
        self.at(step)

    def hand_in(self, path):
        self.find("[type=file]").send_keys(str(path))
        self.until(lambda: self.find(".picker.filled img").size["height"] >= 80)

    def look(self):
        """The next stimulus and the labels, or True at the end of the block."""
        seen = self.driver.execute_script(f"return ({LOOK})()")
        return seen is None or (seen["stimulus"] and seen)

    def sort(self, step, number):
        """Do a block, with an error in its first trial."""
        self.at(f"{step.id}-{number}")
        self.find(".iat[data-state=ready]")
        self.driver.execute_script("document.querySelector('#start').scrollIntoView()")
        before_onset = time.monotonic()
        self.type(Keys.SPACE)
        self.find(".iat[data-state=running]")
        for trial in range(step.blocks[number - 1]):
            right, wrong = keys_for(step, self.until(self.look))
            after_onset = time.monotonic()
            if trial == 0:
                self.type(wrong)
                self.until(self.find(".cross").is_displayed)
            time.sleep(0.1)
            before_key = time.monotonic()
            self.type(right)
            self.bounds_ms.append((1000 * (before_key - after_onset), 1000 * (time.monotonic() - before_onset)))
            before_onset = before_key


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium's own call, for WebKit
@pytest.mark.parametrize("launch", [drivers.firefox, drivers.webkit])
def test_a_study_from_link_to_code(launch, make_lab, tmp_path):
    (tmp_path / "a.jpg").write_bytes(saved(two_colours()))
    (tmp_path / "b.svg").write_text(SVG)
    study = write_timeline(
        tmp_path,
        searches={"web": {"engine": "Example", "medium": "image", "url": "https://example.org/?q={query}"}},
        questions={"clicked": SLIDER, "typed": SLIDER},
        steps={
            "photo": SEARCH,
            "drawing": SEARCH,
            "rate": {"kind": "questions", "questions": ["clicked", "typed"]},
            "full": FULL,
        },
    )
    lab = make_lab(study=study)
    with serving(lab.settings) as url, launch() as driver:
        ann = Person(driver)
        driver.set_window_size(1100, 850)
        driver.get(f"{url}/?PROLIFIC_PID=ann&STUDY_ID=study&SESSION_ID=session")
        driver.execute_script(WATCH)
        # WebKit's driver returns before the page's scripts have run.
        ann.until(lambda: driver.execute_script("return document.readyState") == "complete")
        ann.type("ei")
        ann.go_on("consent")
        ann.go_on("photo")
        ann.hand_in(tmp_path / "a.jpg")
        ann.go_on("drawing")
        ann.hand_in(tmp_path / "b.svg")
        ann.go_on("rate")
        slider = ann.find("[type=range]")
        ActionChains(driver).move_to_element_with_offset(slider, slider.size["width"] // 4, 0).click().perform()
        ann.type(Keys.TAB, Keys.LEFT)
        ann.until(lambda: ann.find(".slider:has(:focus) .readout").text == "Your answer: 49")
        ann.go_on("full")
        for number in range(1, 8):
            ann.sort(lab.study.steps["full"], number)
        assert ann.find("#code").text == "CODE-finished"
        assert driver.execute_script("return faults") == []

    export = lab.export()
    assert [shows_two_colours((export / row["upload_file"]).read_bytes()) for row in lab.table("uploads")] == [True] * 2
    (measures,) = lab.table("measures")
    assert (float(measures["rate.clicked"]), float(measures["rate.typed"])) == (pytest.approx(76, abs=1), 49)
    trials, blocks = lab.table("iat_trials"), lab.table("iat_blocks")
    assert [row["error"] for row in trials] == [str(int(row["trial"] == "1")) for row in trials]
    for row, (least, most) in zip(trials, ann.bounds_ms, strict=True):
        assert least - CLOCK_SLACK_MS <= float(row["latency_ms"]) <= most + CLOCK_SLACK_MS
    assert {row["lost_focus"] for row in trials} == {row["handler_timed_trials"] for row in blocks} == {"0"}
