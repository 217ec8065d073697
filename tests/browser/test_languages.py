"""The example `vignette`, in Arabic from the link to the export."""

import os
import shutil

from playwright.sync_api import expect

from experiment.design.loading import bundled_path
from tests.browser.participant import serious_violations


def look(page, name):
    assert serious_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("BIASLAB_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def test_someone_switches_to_arabic_and_their_answers_are_exported_in_english(serve, tmp_path):
    folder = shutil.copytree(bundled_path("vignette").parent, tmp_path / "vignette")
    for path in folder.iterdir():
        path.write_text(path.read_text(encoding="utf-8").replace("FILL-IN", "X"), encoding="utf-8")
    lab = serve(study=folder / "study.toml")
    page = lab.participant(viewport={"width": 360, "height": 640}).page
    expect(page.get_by_role("heading")).to_have_text("About this study")
    page.get_by_role("link", name="العربية").click()
    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    look(page, "consent")
    page.get_by_role("button", name="أوافق على المشاركة").click()
    expect(page.get_by_role("listitem").first).to_contain_text("حداد")
    look(page, "vignette")
    page.reload()
    page.get_by_role("button", name="متابعة").click()
    page.get_by_label("نعم على الأرجح").check()
    page.get_by_role("textbox").fill("٧")
    page.get_by_role("textbox").press("Enter")
    expect(page.get_by_text("من 50 إلى 150")).to_be_visible()
    look(page, "questions")
    page.get_by_role("textbox").fill("١٠٢٫٥")
    page.get_by_role("textbox").press("Enter")
    page.get_by_label("«نعم على الأرجح»").fill("خبرة جيدة")
    page.reload()
    page.get_by_role("button", name="متابعة").click()
    page.get_by_label("كم عمرك").press("Enter")
    expect(page.locator("#code")).to_have_text("X-FINISHED")
    look(page, "finished")
    answers = {row["question"]: row["answer"] for row in lab.table("answers")}
    assert answers == {"invite": "Probably", "salary": "102.5", "why": "خبرة جيدة", "age": ""}
    (person,) = lab.table("participants")
    assert (person["language"], "translated" in person["flags"]) == ("ar", False)
