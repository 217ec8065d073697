"""Questions that come and go on their page, and a page that moves on by itself."""

from playwright.sync_api import expect

from tests.studies import write_timeline

QUESTIONS = {
    "pets": {"kind": "choice", "prompt": "Which pets?", "options": ["Cat", "Dog"], "multiple": True, "optional": True},
    "walks": {"kind": "number", "prompt": "Walks a week?", "min": 0, "max": 50000, "when": "chose(about.pets, 'Dog')"},
    "why": {"kind": "text", "prompt": "Why so many?", "when": "about.walks > 20"},
}


def test_a_question_comes_and_goes_at_once_and_is_there_after_a_reload(serve, tmp_path):
    steps = {"about": {"kind": "questions", "questions": list(QUESTIONS)}}
    lab = serve(study=write_timeline(tmp_path, questions=QUESTIONS, steps=steps))
    ann = lab.participant()
    page = ann.go_to("about").page
    walks, why = page.get_by_label("Walks a week?"), page.get_by_label("Why so many?")
    expect(walks).to_be_hidden()
    page.get_by_label("Dog").check()
    walks.fill("1,000")
    expect(why).to_be_visible()
    page.reload()
    page.locator("button.primary").click()
    expect(page.get_by_text("Please answer this question.")).to_be_visible()
    page.get_by_label("Dog").uncheck()
    expect(walks).to_be_hidden()
    expect(why).to_be_hidden()
    ann.submit()
    assert [row["question"] for row in lab.table("answers")] == ["pets"]


def test_a_page_moves_on_by_itself_with_what_was_typed(serve, tmp_path):
    questions = {key: {"kind": "text", "prompt": key} for key in ("first", "second")}
    steps = {"quick": {"kind": "questions", "questions": list(questions), "max_seconds": 4}}
    lab = serve(study=write_timeline(tmp_path, questions=questions, steps=steps))
    ann = lab.participant()
    page = ann.go_to("quick").page
    page.get_by_label("first").fill("half a thou")
    expect(page.locator("#code")).to_be_visible(timeout=20_000)
    assert [row["answer"] for row in lab.table("answers")] == ["half a thou", ""]
