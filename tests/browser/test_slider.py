from playwright.sync_api import expect

from tests.studies import only, write_timeline


def test_untouched_is_no_answer_and_zero_is_easy_by_mouse_and_keyboard(serve):
    lab = serve({**only(), "steps.rounds.rounds": 7})
    ann = lab.participant().go_to("rating")
    page, slider = ann.page, ann.page.get_by_role("slider")
    for words in (page.locator(".prompt"), *page.locator(".ends span").all()):
        words.click()
    expect(slider).to_have_accessible_name(page.locator(".prompt").inner_text())
    slider.focus()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Please answer this question.")).to_be_visible()
    expect(page.locator(".slider.touched")).to_have_count(0)
    assert lab.table("ratings") == []

    def press(*keys):
        for key in keys:
            slider.press(key)

    for give in (
        slider.click,
        page.get_by_role("button", name="Neither").click,
        lambda: press("Space"),
        lambda: press("ArrowRight", "ArrowLeft"),
        lambda: press("ArrowLeft"),
        lambda: press("End"),
        lambda: slider.click(position={"x": 1, "y": 20}),
    ):
        give()
        expect(page.locator(".slider.touched")).to_have_count(1)
        ann.submit()
    assert [float(row["rating"]) for row in lab.table("ratings")] == [0, 0, 0, 0, -0.01, 1, -1]


def test_a_finger_that_scrolls_changes_no_answer(serve, tmp_path):
    line = {"kind": "slider", "prompt": "How much?", "min": 0, "max": 100, "left": "Little", "right": "Much"}
    questions = {"first": line} | {f"more{number}": line | {"optional": True} for number in range(8)}
    steps = {"page": {"kind": "questions", "questions": list(questions)}}
    lab = serve(study=write_timeline(tmp_path, questions=questions, steps=steps))
    ann = lab.participant(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    ann.answer()
    page = ann.page
    screen = page.context.new_cdp_session(page)

    def swipe(number, share, across, down):
        """Move a finger from a place on a slider, and return that slider's answer and the place of its thumb."""
        slider = page.locator(".slider").nth(number)
        page.evaluate("scrollTo(0, 0)")
        box = slider.get_by_role("slider").bounding_box()
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        for step in range(11):
            point = {"x": x + across * step / 10, "y": y + down * step / 10}
            screen.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
            )
        page.wait_for_timeout(200)  # a finger that rests before it lifts does not fling the page
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_timeout(200)
        return [field.input_value() for field in slider.locator("input").all()]

    tapped, _ = swipe(0, 0.12, 0, 0)
    assert 6 <= int(tapped) <= 10
    for share, across, down in ((0.8, 0, -120), (0.12, 40, -120), (0.5, 0, 120)):
        assert swipe(0, share, across, down) == [tapped, tapped]
        assert (page.evaluate("scrollY") > 0) == (down < 0)
    assert swipe(1, 0.8, 0, -120) == ["", "50"]
    expect(page.locator(".slider.touched")).to_have_count(1)
    assert swipe(1, 0.3, 220, 10) == ["100", "100"]
    page.reload()
    ann.submit()
    assert [row["answer"] for row in lab.table("answers")] == [tapped, "100"] + [""] * 7
