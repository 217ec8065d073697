"""A refused page shows its first error, together with the question that it is about."""

import pytest
from playwright.sync_api import expect

from tests.studies import write_timeline

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
ZOOMED = {"viewport": {"width": 640, "height": 360}, "device_scale_factor": 2}
TOP_IN_PAGE = "field => field.getBoundingClientRect().top + scrollY"
QUESTIONS = {
    "one": {"kind": "choice", "prompt": "Which?", "options": [f"Option {number}" for number in range(20)]},
    "line": {"kind": "slider", "prompt": "How much?", "min": 0, "max": 100, "left": "Little", "right": "Much"},
    "rows": {"kind": "likert", "prompt": "Agree?", "options": ["No", "Yes"], "statements": {"x": "Tea", "y": "Milk"}},
    "box": {"kind": "number", "prompt": "How many?", "min": 0, "max": 100_000},
    "words": {"kind": "text", "prompt": "Why?"},
}


@pytest.mark.parametrize("screen", [PHONE, ZOOMED])
def test_each_refusal_shows_the_first_error_between_its_prompt_and_its_field(serve, tmp_path, screen):
    steps = {"page": {"kind": "questions", "questions": list(QUESTIONS)}}
    lab = serve(study=write_timeline(tmp_path, questions=QUESTIONS, steps=steps))
    ann = lab.participant(**screen)
    ann.answer()
    page = ann.page
    answers = [
        lambda question: question.get_by_role("radio").first.check(),
        lambda question: question.get_by_role("slider").click(),
        lambda question: [radio.check() for radio in question.get_by_role("radio", name="No").all()],
        lambda question: question.get_by_role("textbox").fill("45,000"),
        lambda question: question.get_by_role("textbox").fill("Because"),
    ]
    for question, answer in zip(page.locator(".question").all(), answers, strict=True):
        page.locator("button.primary").click()
        expect(question).to_be_focused()
        parts = [question.locator(part).first for part in (".prompt", ".error", ":is(input, textarea):visible")]
        for part in parts:
            expect(part).to_be_in_viewport(ratio=1)
        tops = [part.bounding_box()["y"] for part in parts]
        assert tops == sorted(tops)
        place = parts[2].evaluate(TOP_IN_PAGE)
        answer(question)
        expect(question.locator(".error")).to_be_empty()
        assert parts[2].evaluate(TOP_IN_PAGE) == pytest.approx(place, abs=0.1)
    ann.submit()
    assert [row["answer"] for row in lab.table("answers")] == ["Option 0", "50", "No", "No", "45000", "Because"]


def test_a_missing_image_is_shown_though_the_server_was_never_asked(serve, tmp_path):
    searches = {"web": {"engine": "Example", "medium": "image", "url": "https://example.org/?q={query}"}}
    steps = {"find": {"kind": "search", "searches": ["web"], "term": "apple"}}
    ann = serve(study=write_timeline(tmp_path, searches=searches, steps=steps)).participant(**ZOOMED)
    ann.answer()
    ann.page.locator("button.primary").click()
    expect(ann.page.get_by_text("Please add an image.")).to_be_in_viewport(ratio=1)
    expect(ann.page.locator(".picker")).to_be_in_viewport()
