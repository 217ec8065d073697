"""Every kind of question in a browser: by mouse, keyboard and touch, and through a reload."""

import os

from playwright.sync_api import expect

from tests.browser.participant import serious_violations
from tests.experiment.questions.every_kind import QUESTIONS
from tests.pictures import saved
from tests.studies import write_timeline


def middle(locator):
    locator.evaluate("each => each.scrollIntoView({ block: 'center' })")
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def look_at(page, name):
    page.evaluate("scrollTo(0, 0)")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if folder := os.environ.get("BIASLAB_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


def test_every_kind_is_answered_and_lasts_through_a_reload(serve, tmp_path):
    when = "ask.order.a == 1 and chose(ask.meals.tea, 'Noon') and ask.budget.c == 0 and ask.view > 0"
    follows = {"kind": "note", "prompt": "Apples lead.", "when": when}
    (tmp_path / "a.jpg").write_bytes(saved())
    pictures = {"kind": "choice", "prompt": "Which?", "options": ["![A lake](a.jpg)", "![A hill](a.jpg) Hilly", "None"]}
    questions = QUESTIONS | {"follows": follows, "row": pictures | {"layout": "row"}, "list": pictures}
    steps = {"ask": {"kind": "questions", "questions": list(questions)}}
    lab = serve(study=write_timeline(tmp_path, questions=questions, steps=steps))
    ann = lab.participant(has_touch=True)
    page = ann.go_to("ask").page
    box, radio = (
        lambda name, role=role: page.get_by_role(role, name=name, exact=True) for role in ("checkbox", "radio")
    )
    rows = page.locator(".rank li > [id]")

    page.locator("button.primary").click()
    expect(page.get_by_text("Please put these in order")).to_be_visible()
    expect(page.get_by_text("continue without it")).to_be_visible()
    look_at(page, "refused")

    for name in ("Dog", "None", "Cat", "Other", "Never", "Noon"):
        box(name).check()
    page.get_by_label("Other: Please specify").fill("Newt")
    page.get_by_role("combobox").select_option("Elsewhere")
    page.get_by_label("Elsewhere: Please specify").fill("A boat")
    radio("Port").check()
    page.locator("[type=range]").first.press("ArrowRight")
    for button in page.get_by_role("button", name="Clear my answer").all()[::-1]:
        button.click()
    page.locator("[type=range]").last.press("End")
    radio("5 So-so").check()
    for picture in page.get_by_alt_text("A lake").all():
        picture.tap()
    for each in radio("Agree").all():
        each.check()
    page.get_by_label("Rent").fill("70")
    expect(page.get_by_text("Left to share out: 30")).to_be_visible()
    page.get_by_label("Food").fill("40")
    expect(page.get_by_text("Over the total by: 10")).to_be_visible()
    page.get_by_label("Food").fill("30")
    page.get_by_label("First", exact=True).fill("Annabel from next door")
    page.get_by_label("Second").fill("Bea")
    expect(page.get_by_text("Characters so far: 22")).to_be_visible()

    box("This is my order").check()
    expect(page.get_by_text("Apples lead.")).to_be_visible()
    page.get_by_role("button", name="Move down").first.press("Enter")
    page.keyboard.press("Enter")
    expect(rows).to_have_text(["Bread", "Cheese", "Apples"])
    expect(page.get_by_text("Apples lead.")).to_be_hidden()
    x, y = middle(rows.first)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 55, steps=3)
    page.mouse.up()
    expect(rows).to_have_text(["Cheese", "Bread", "Apples"])
    x, y = middle(page.locator(".grip").last)
    finger = page.context.new_cdp_session(page)
    for kind, up in (("touchStart", [0]), ("touchMove", [25]), ("touchMove", [55]), ("touchEnd", [])):
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - by} for by in up]})
    expect(rows).to_have_text(["Cheese", "Apples", "Bread"])

    page.reload()
    expect(rows).to_have_text(["Cheese", "Apples", "Bread"])
    assert serious_violations(page) == []
    look_at(page, "answered")
    page.evaluate("document.dir = 'rtl'; document.documentElement.style.fontSize = '200%'")
    look_at(page, "large-rtl")
    ann.submit()

    (measures,) = lab.table("measures")
    expected = {"pets": "Cat; Other", "side": "", "mood": "5.0", "meals.tea": "Noon", "likes.a": "", "likes.b": "100.0"}
    expected |= {"order.a": "2.0", "order.b": "3.0", "budget.b": "30.0", "view.dull": "1.0"}
    assert {key: measures[f"ask.{key}"] for key in expected} == expected
    assert [row["text"] for row in lab.table("answers") if row["text"]] == ["Newt", "A boat"]
    assert "untyped_text" not in lab.table("participants")[0]["flags"]
