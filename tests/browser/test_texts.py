"""What a page shows of the researcher's words, in either direction."""

from playwright.sync_api import expect

from tests.browser.participant import run, serious_violations
from tests.studies import IAT, write_timeline

# The characters of an element's one line, from left to right on the screen.
ON_SCREEN = """element => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), seen = [];
  while (walker.nextNode()) for (let at = 0; at < walker.currentNode.length; at++) {
    const range = new Range();
    range.setStart(walker.currentNode, at);
    range.setEnd(walker.currentNode, at + 1);
    const { left, width } = range.getBoundingClientRect();
    if (width) seen.push([left, range.toString()]);
  }
  return seen.sort((a, b) => a[0] - b[0]).map(each => each[1]).join("").trim();
}"""
HEBREW = {"language": "he", "direction": "rtl"}


def test_cells_and_prompts_are_shown_as_written(serve, tmp_path):
    cells = ["2*3*4", "> 60 years", "+", "# of pets", "1. FC Köln", "two\nlines"]
    (tmp_path / "pool.csv").write_text(
        "id,text\n" + "".join(f's{number},"{cell}"\n' for number, cell in enumerate(cells)), encoding="utf-8"
    )
    question = {"kind": "choice", "prompt": "1. Are you **not**\n{item}?", "options": ["*Very* much", "Ärzt*in"]}
    show = {"kind": "show", "text": "Pilot*innen und\nBäcker*innen", "stimuli": "pool", "draw": [{"count": 6}]}
    study = write_timeline(
        tmp_path,
        timeline=["rounds"],
        lists={"jobs": ["*a* <b>"]},
        stimuli={"pool": {"file": "pool.csv"}},
        questions={"q": question},
        steps={"rounds": {"kind": "repeat", "over": "jobs", "steps": ["look"]}, "look": show | {"questions": ["q"]}},
    )
    lab = serve(study=study)
    ann = lab.participant()
    ann.answer()
    page = ann.page
    assert page.locator("main > p").first.inner_text() == "Pilot*innen und\nBäcker*innen"
    assert sorted(text.strip() for text in page.locator(".stimulus").all_inner_texts()) == sorted(cells)
    assert page.locator(".prompt").inner_text() == "1. Are you not\n*a* <b>?"
    assert page.locator("form :is(strong, em)").all_inner_texts() == ["not", "Very"]
    page.get_by_role("radio", name="Very much").check()
    ann.submit()
    assert lab.table("answers")[0]["answer"] == "*Very* much"


def test_numbers_and_a_sliders_ends_keep_their_order_from_right_to_left(serve, tmp_path):
    scale = {"min": -30, "max": 30}
    questions = {
        "line": scale | {"kind": "slider", "prompt": "כמה -30 עד +30?", "left": "קר מאוד!", "right": "OK לגמרי"},
        "box": scale | {"kind": "number", "prompt": "כמה?"},
        "one": {"kind": "choice", "prompt": "איזה?", "options": ["-30", "> 60 years"], "optional": True},
    }
    text = {"slider_value": "תשובתך: {value}", "error_range": "בין {min} לבין {max}"}
    steps = {"page": {"kind": "questions", "text": "בחוץ -30 מעלות", "questions": list(questions)}}
    lab = serve(study=write_timeline(tmp_path, **HEBREW, text=text, questions=questions, steps=steps))
    ann = lab.participant()
    ann.answer()
    page = ann.page
    page.get_by_role("slider").click(position={"x": 1, "y": 20})
    page.get_by_role("textbox").fill("99")
    page.locator("button.primary").click()
    expect(page.locator(".error:not(:empty)")).to_be_visible()

    def shown(selector):
        return [element.evaluate(ON_SCREEN) for element in page.locator(selector).all()]

    assert shown("main > p:first-of-type") == ["תולעמ -30 ץוחב"]
    assert shown("p.prompt") == ["?+30 דע -30 המכ"]
    assert shown(".ends > span") == ["!דואמ רק", "ירמגל OK"]
    assert shown(".readout") == ["−30 :ךתבושת"]
    assert shown(".error:not(:empty)") == ["30 ןיבל -30 ןיב"]
    assert shown(".option")[:2] == ["-30", "> 60 years"]
    low, high = (end.bounding_box()["x"] for end in page.locator(".ends > span").all())
    assert low < high
    expect(page.get_by_role("textbox")).to_have_css("direction", "ltr")
    assert serious_violations(page) == []
    page.get_by_role("textbox").fill("-30")
    ann.submit()
    assert [float(row["value"]) for row in lab.table("answers")[:2]] == [-30, -30]


def test_a_sorting_tasks_labels_run_from_right_to_left_and_stay_on_their_keys_sides(serve, tmp_path):
    labels = {"target_a": {"label": "פרחים!", "words": ["ורד!"]}, "target_b": {"label": "חרקים!", "words": ["זבוב!"]}}
    task = IAT | labels | {"blocks": [2, 2, 4, 4, 2, 4, 4], "pause_ms": 20}
    lab = serve(study=write_timeline(tmp_path, **HEBREW, text={"iat_left_key": "הקישו E"}, steps={"task": task}))
    ann = lab.participant().go_to("task")
    page = ann.page
    corners = page.locator(".corners .target").all()
    assert {label.evaluate(ON_SCREEN) for label in corners} == {"!םיחרפ", "!םיקרח"}
    assert page.locator(".corners .by-key").first.evaluate(ON_SCREEN) == "E ושיקה"
    on_left = min(corners, key=lambda label: label.bounding_box()["x"]).inner_text()
    ann.start_block()
    word = page.locator(".stage > *")
    assert word.evaluate(ON_SCREEN) == word.inner_text()[::-1]
    page.keyboard.press("e" if (word.inner_text() == "ורד!") == (on_left == "פרחים!") else "i")
    run(ann.sort(started=True))
    assert [row["error"] for row in lab.table("iat_trials")] == ["0", "0"]


def test_numbers_are_shown_and_read_in_the_studys_language(serve, tmp_path):
    questions = {
        "line": {"kind": "slider", "prompt": "Wie sehr?", "min": 0, "max": 1, "step": 0.1, "left": "a", "right": "b"},
        "box": {"kind": "number", "prompt": "Wie viel?", "min": 0, "max": 100_000},
    }
    steps = {"page": {"kind": "questions", "questions": list(questions)}}
    lab = serve(study=write_timeline(tmp_path, language="de", questions=questions, steps=steps))
    ann = lab.participant()
    ann.answer()
    ann.page.get_by_role("slider").click()
    expect(ann.page.locator(".readout")).to_have_text("Ihre Antwort: 0,5")
    ann.page.get_by_role("textbox").fill("45.000")
    ann.submit()
    assert [float(row["value"]) for row in lab.table("answers")] == [0.5, 45_000]
