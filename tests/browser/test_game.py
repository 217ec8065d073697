"""The example `game` from its link to the list of bonuses and the report, and the notes on coming back."""

import os
import re
from datetime import timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from analysis.report.__main__ import main as report
from experiment.storage.models import Participant
from tests.browser.participant import serious_violations
from tests.lab import PASSWORD, read_csv
from tests.server import run
from tests.studies import write_example


def check(page, name):
    assert serious_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("BIASLAB_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def go_on(ann, button="Continue"):
    step = ann.step
    ann.page.get_by_role("button", name=button).click()
    ann.leave(step)


def test_the_game_by_a_plain_link_on_a_phone_gives_a_bonus_to_pay(serve, new_page, tmp_path):
    later = {"timeline": ["about"], "code": "LATER", "minutes": 1, "opens_hours": 24, "closes_hours": 48}
    lab = serve(study=write_example(tmp_path, "game", {"recruitment.recruiter": "link", "waves": [later]}))
    ann = lab.participant(viewport={"width": 360, "height": 740}, timezone_id="Asia/Tokyo")
    page = ann.page
    expect(page.locator("#stopping")).to_contain_text("Places are limited")
    check(page, "consent")
    go_on(ann, "I agree")
    expect(page.locator("footer #private-link")).to_contain_text("/resume/")
    check(page, "first")
    page.get_by_label("70 cents").check()
    go_on(ann)
    kept = 70 if "give to the charity" in page.inner_text("main") else 30
    page.get_by_label("How many cents").fill("30")
    go_on(ann)
    expect(page.locator("main")).to_contain_text(f"You get {kept} cents")
    page.get_by_label("Very").check()
    go_on(ann)
    go_on(ann)
    expect(page.locator("#bonus")).to_contain_text(f"0.{kept} USD")
    (person,) = lab.rows(Participant)
    closes = (person.finished_at + timedelta(hours=48)).astimezone(ZoneInfo("Asia/Tokyo"))
    expect(page.locator("#next-part time").last).to_contain_text(re.compile(f"{closes:%A}.* {closes:%-I:%M}"))
    check(page, "closing")

    for number in range(10):
        lab.visitor(f"other{number}").go_to("finished")
    console = new_page()
    console.goto(f"{lab.url}/console/recruiting")
    console.get_by_label("Password").fill(PASSWORD)
    console.keyboard.press("Enter")
    console.get_by_role("link", name="Recruiting").click()
    console.get_by_label(person.pseudonym).check()  # a driven browser shows signs of automation
    check(console, "owed")
    console.get_by_role("button", name="Make a list of those ticked").click()
    expect(console.get_by_label("List to paste")).to_have_value(f"{person.pseudonym},0.{kept}")
    check(console, "list")
    console.get_by_label("I have checked").check()
    console.get_by_role("button", name="Mark as paid").click()
    expect(console.locator("#bonuses dl")).to_contain_text(re.compile(rf"Paid \(1\)\s*0\.{kept}"))

    assert run(None, lab.export(), "--out", tmp_path / "report", command=report).exit_code == 0
    given = {row["participant"]: row["outcome_given"] for row in read_csv(tmp_path / "report" / "analysis.csv")}
    assert float(given[person.pseudonym]) == 100 - kept
