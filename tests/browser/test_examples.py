"""The small examples, each on a phone from its link to its report."""

import pytest
from playwright.sync_api import expect

from experiment.simulation.rehearsal import rehearse
from tests.browser.participant import serious_violations
from tests.browser.reporting import report
from tests.browser.test_timelines import FITS, PHONE
from tests.studies import write_example


def answer_page(page, wanted):
    """Answer each question by touch, with a wanted option or else the last. Those that appear meanwhile too."""
    page.wait_for_timeout(700)  # until then, a new page takes two quick taps for the end of a double click
    for question in page.locator(".question").all():
        if not question.is_visible():
            continue
        for group in question.locator(".statement").all() or [question]:
            options = group.locator("label:has([type=radio], [type=checkbox])")
            if options.count():
                next((each for each in options.all() if each.text_content().strip() in wanted), options.last).tap()
        for box in question.locator("input.short, textarea").filter(visible=True).all():
            box.fill("60")
        for slider in question.locator("[type=range]").all():
            slider.tap()


@pytest.mark.parametrize("name", ["blank", "survey", "game", "vignette"])
def test_an_example_runs_from_its_link_to_its_report(serve, new_page, tmp_path, name):
    lab = serve(study=write_example(tmp_path, name)).rehearsal()
    expected = [option for question in lab.study.questions.values() for option in getattr(question, "expect", ()) or ()]
    ann = lab.participant(**PHONE)
    ann.answer()
    while step := ann.step:
        expect(ann.page.locator("button.primary")).to_be_enabled()
        answer_page(ann.page, ["By car", *expected])
        assert (serious_violations(ann.page), ann.page.evaluate(FITS)) == ([], True), step
        ann.submit()
    expect(ann.page.locator("#code")).to_have_text("CODE-FINISHED")
    rehearse(lab.app, 11, seed=1, dropout=0)
    statuses = [row["status"] for row in lab.table("participants")]
    results = report(lab, page := new_page())
    assert (statuses[0], results["flag.any"]["n"]) == ("completed", str(statuses.count("completed")))
    expect(page.locator("h1")).to_contain_text(lab.study.title)
