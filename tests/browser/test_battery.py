"""The bundled `battery`, as it is, from the link through its three waves to the report."""

from datetime import timedelta
from statistics import mean

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from experiment.design.loading import bundled_path
from experiment.storage.database import writing
from experiment.storage.models import Participant
from tests.browser.participant import run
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


@pytest.mark.longest
def test_being_slower_in_the_incompatible_blocks_gives_a_positive_d_in_each_task(serve, browser):
    lab = serve(study=bundled_path("battery"))
    # Two people, so that both orders of the two later tasks are dealt.
    people = [lab.participant(name) for name in ("ann", "bob")]
    for code, hours in (("FINISHED", 25), ("WAVE-2", 169), ("WAVE-3", None)):
        run(*map(take_wave, people))
        for person in people:
            expect(person.page.locator("#code")).to_have_text(f"FILL-IN-{code}")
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
    assert len(lab.table("iat_trials")) == 2 * (200 + 96 + 192)

    page = browser.new_page()
    results = report(lab, page)
    for outcome, step in (("implicit", "full"), ("brief", "brief"), ("single", "single")):
        assert float(results[f"mean.{outcome}"]["estimate"]) == pytest.approx(mean(scores[step]))
    expect(page.locator("body")).to_contain_text("faster sorting with Flowers + Good than with Flowers + Bad")
