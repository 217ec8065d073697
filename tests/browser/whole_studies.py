"""Two bundled studies from the link to the report. The tests run them cut short, and a benchmark at full length."""

from datetime import timedelta
from statistics import mean

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from experiment.storage.database import writing
from experiment.storage.models import Participant
from tests.browser.participant import TEXT, run
from tests.browser.reporting import report

# Just above the 400 ms to which the Brief IAT raises a latency, and far enough apart for a busy computer.
COMPATIBLE_SECONDS, INCOMPATIBLE_SECONDS = 0.38, 0.58


def take_wave(person):
    page = person.page
    while person.step:
        if person.iat:
            yield from person.sort_all(COMPATIBLE_SECONDS, INCOMPATIBLE_SECONDS)
            continue
        for slider in page.locator("[type=range]").all():
            slider.click()
        for option in ("As fast as I can", "Agree", "Often", "No"):
            for radio in page.locator(f"[type=radio][value='{option}']").all():
                radio.check()
        person.answer()
        yield


def let_pass(lab, hours):
    with lab.inside() as session, writing():
        for participant in session.scalars(select(Participant)):
            participant.last_finished_at -= timedelta(hours=hours)


def check_the_papers_study(lab, browser, rounds, trials):
    """Eight people take part, and the export and the report have all that they did."""
    # Two permuted blocks: each condition twice, and so both media of the control.
    people = [lab.participant(f"p{number}").go_to("iat") for number in range(8)]
    run(*(person.sort_all(0.32) for person in people))
    for person in people:
        person.page.get_by_label("How old are you").fill("31")
        person.page.get_by_label("Female").check()
        person.submit()
        expect(person.page.get_by_role("link", name="Return to Prolific")).to_have_attribute(
            "href", "https://app.prolific.com/submissions/complete?cc=CODE-FINISHED"
        )

    participants, ratings = lab.table("participants"), lab.table("ratings")
    assert [(row["status"], bool(row["d"]), row["sex"]) for row in participants] == [("completed", True, "Female")] * 8
    assert {(row["condition"], row["medium"]) for row in ratings} == {
        ("image", "image"),
        ("news_text", "text"),
        ("neutral_text", "text"),
        ("control", "image"),
        ("control", "text"),
    }
    assert len(ratings) == 8 * rounds
    assert all(row["upload_file"] or row["upload_text"].startswith(TEXT) for row in ratings)
    assert [row["error"] for row in lab.table("iat_trials")] == ["0"] * 8 * trials

    page = browser.new_page()
    results = report(lab, page)
    assert float(results["explicit_by_participant.image_vs_news"]["n"]) == 4
    assert float(results["implicit_welch.image_vs_control"]["n"]) == 4
    assert float(results["model.strength"]["n"]) == 6 * rounds
    expect(page.locator("body")).to_contain_text("Neutral Text")
    expect(page.locator("body")).not_to_contain_text("imulated data")


def check_the_battery(lab, browser, trials):
    """Two people are slower in the incompatible blocks of three waves, and get a positive D in each task."""
    # Two people, so that both orders of the two later tasks are dealt.
    people = [lab.participant(name) for name in ("ann", "bob")]
    for code, hours in (("FINISHED", 25), ("WAVE-2", 169), ("WAVE-3", None)):
        run(*map(take_wave, people))
        for person in people:
            expect(person.page.locator("#code")).to_have_text(f"CODE-{code}")
        if hours:
            let_pass(lab, hours)
            for person in people:
                person.page.reload()
                person.page.locator("a[href*='follow-up']").click()
                person.expect_step("keyboard")

    measures, blocks = lab.table("measures"), lab.table("iat_blocks")
    scores = {
        step: [float(row[f"{step}.d"]) for row in measures if row[f"{step}.d"]] for step in ("full", "brief", "single")
    }
    assert all(len(both) == 2 and min(both) > 0 for both in scores.values()), scores
    for step in ("brief", "single"):
        assert len({row["pairing"] for row in blocks if (row["step"], row["block"]) == (step, "2")}) == 2
    assert len(lab.table("iat_trials")) == 2 * trials

    page = browser.new_page()
    results = report(lab, page)
    for outcome, step in (("implicit", "full"), ("brief", "brief"), ("single", "single")):
        assert float(results[f"mean.{outcome}"]["estimate"]) == pytest.approx(mean(scores[step]))
    expect(page.locator("body")).to_contain_text("faster sorting with Flowers + Good than with Flowers + Bad")
