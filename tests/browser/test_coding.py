import pytest
from playwright.sync_api import expect

from experiment.coding.sources import add_categories
from tests.browser.participant import serious_violations
from tests.coders import LOOKS, coded_study, find, hand_in, link, picture
from tests.lab import PASSWORD
from tests.studies import only, write_timeline

BOTH_MEDIA = {
    "factors.0.levels": [{"id": name, "label": name} for name in ("images", "news")],
    "steps.upload.variants": [{"when": {"condition": ["news"]}, "searches": ["news"]}],
    "lists.control_terms": None,
    "coding.images.when.condition": ["images"],
    "coding.texts.when.condition": ["news"],
    "analysis": {"baseline": "news"},
}


class Coder:
    def __init__(self, page, url, name):
        self.page = page
        page.goto(url)
        page.get_by_label("Your ID").fill(name)
        self.act(page.get_by_role("button", name="I agree").click)
        page.get_by_label("How old").fill("30")
        self.act(page.get_by_role("button", name="Start").click)

    @property
    def step(self):
        return self.page.evaluate("document.querySelector('form[data-step]')?.dataset.step ?? ''")

    def act(self, action):
        step = self.step
        action()
        self.page.locator(f"form[data-step='{step}']").wait_for(state="detached")

    def see(self):
        """The text, or the width of the picture."""
        if self.page.locator("blockquote").count():
            return self.page.locator("blockquote").inner_text()
        return self.page.locator("#picture").evaluate("image => image.decode().then(() => image.naturalWidth)")

    def press(self, key):
        self.act(lambda: self.page.keyboard.press(key))

    def work(self, keys):
        """Press the key for each thing seen, up to the code. Returns what was seen."""
        seen = []
        while self.step:
            if self.step.startswith("item"):
                seen.append(self.see())
                self.press(keys[seen[-1]])
                continue
            if self.step == "check":
                self.page.get_by_label("Up", exact=True).check()
            self.act(self.page.locator("button.primary").click)
        return seen


def test_three_coders_label_images_and_texts_and_the_result_reaches_the_export(serve, new_page):
    lab = serve(BOTH_MEDIA)
    for name in ("ann", "bob"):
        has_images = "thumbnail-url" in lab.visitor(name).go_to("upload-1").page.data
        hand_in(lab, name, *((picture(0), picture(1)) if has_images else ("She flies.", "It is a job.")))
    console, links = new_page(), {}
    console.goto(f"{lab.url}/console")
    console.get_by_label("Password").fill(PASSWORD)
    console.keyboard.press("Enter")
    for job in ("images", "texts"):
        console.get_by_role("link", name="Coding").click()
        console.get_by_role("link", name=f"Uploaded {job}").click()
        console.get_by_label("Completion code").fill("THANKS")
        console.get_by_role("button", name="Open the job").click()
        links[job] = console.locator("#link").inner_text()

    keys = {120: "m", 121: "f", "She flies.": "f", "It is a job.": "n"}
    pages = {name: new_page() for name in ("Zoë", "Yan", "Xia")}
    for name, own in (("Zoë", {}), ("Yan", {121: "n"})):
        for url in links.values():
            coder = Coder(pages[name], url, name)
            assert name == "Yan" or serious_violations(coder.page) == []
            assert len(coder.work(keys | own)) == 2
            expect(coder.page.locator("#code")).to_have_text("THANKS")
    assert Coder(pages["Xia"], links["images"], "Xia").work(keys) == [121]

    found = {row["upload_text"] or row["round"]: row["upload_label"] for row in lab.table("ratings")}
    assert found == {"1": "1", "2": "-1", "She flies.": "-1", "It is a job.": "0"}
    assert [row["valid"] for row in lab.table("labels")] == ["1"] * 9
    assert {row["age"] for row in lab.table("coders")} == {"30.0"}
    console.goto(f"{lab.url}/console/coding/images")
    expect(console.locator(".figures dd")).to_have_text(["2 of 2", "0", "0", "0", "50%"])
    assert serious_violations(console) == []


def test_the_next_picture_is_preloaded_and_an_answer_survives_a_lost_reply(serve, new_page):
    lab = serve(only("images") | {"steps.rounds.rounds": 3})
    hand_in(lab, "ann", *map(picture, range(3)))
    coder = Coder(new_page(), lab.url + link(lab, "images"), "Zoë")
    page, first = coder.page, coder.see()
    preloaded = page.locator("#preloaded").evaluate("image => image.decode().then(() => image.src)")
    coder.press("m")
    assert coder.see() != first
    assert page.locator("#picture").evaluate("image => image.src") == preloaded
    sizes = page.evaluate("url => performance.getEntriesByName(url).map(entry => entry.transferSize)", preloaded)
    assert sum(size > 0 for size in sizes) == 1
    coder.press("u")
    assert coder.see() == first

    page.route("**/code/*", lambda route: (route.fetch(), route.abort()), times=1)
    coder.act(lambda: page.keyboard.type("fm"))
    assert [row["label"] for row in lab.table("labels")] == ["-1"]

    page.route("**/picture/*", lambda route: route.abort())
    page.reload()
    page.keyboard.press("m")
    expect(page.locator("#error-picture")).to_contain_text("has not loaded")
    page.unroute("**/picture/*")
    expect(page.locator("#error-picture")).to_be_empty()
    coder.press("r")
    assert sorted(row["label"] for row in lab.table("labels")) == ["", "-1"]


def test_a_category_needs_a_touched_slider(serve, new_page):
    lab = serve()
    with lab.inside():
        add_categories(b"nurse", "list.txt")
    coder = Coder(new_page(), lab.url + link(lab, "categories"), "Zoë")
    coder.page.get_by_role("button", name="Continue").click()
    expect(coder.page.locator("#error-answer_expected_gender")).to_have_text("Please answer this question.")
    coder.page.get_by_role("slider").press("ArrowLeft")
    coder.press("Enter")
    assert lab.table("judged_categories")[0]["mean"] == "-0.01"


def test_a_second_tab_is_told_and_the_next_person_can_take_over(serve, new_page):
    lab = serve(only("images") | {"steps.rounds.rounds": 3})
    hand_in(lab, "ann", *map(picture, range(3)))
    url = lab.url + link(lab, "images")
    coder = Coder(new_page(), url, "Zoë")
    second = coder.page.context.new_page()
    second.goto(url)
    expect(second.locator("#resumed")).to_have_text("You are carrying on as Zoë. Not you?")
    coder.see()
    coder.press("f")
    coder.page = second
    coder.see()
    coder.press("m")
    expect(second.locator("#dropped")).to_contain_text("changed nothing")
    assert serious_violations(second) == []
    assert [row["label"] for row in lab.table("labels")] == ["-1"]
    second.get_by_role("link", name="Not you?").click()
    expect(second.get_by_label("Your ID")).to_be_empty()


@pytest.mark.parametrize(("width", "direction"), [(360, "rtl"), (1280, "ltr")])
def test_a_studys_own_jobs_work_by_keyboard_and_pass_axe(serve, new_page, tmp_path, width, direction):
    jobs = {"looks": LOOKS | {"guidance": "Judge the main person."}, "scene": {"of": "find", "questions": ["place"]}}
    lab = serve(study=write_timeline(tmp_path, **coded_study(jobs, direction=direction)))
    find(lab, "ann", picture(0))
    page = new_page()
    page.set_viewport_size({"width": width, "height": 720})

    def look():
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.goto(lab.url + link(lab, "looks"))
    look()
    coder = Coder(page, page.url, "Zoë")
    coder.see()
    look()
    page.keyboard.press("Tab")
    page.keyboard.type("3r")
    page.keyboard.press("Enter")
    expect(page.locator("#error-answer_place")).to_have_text("Please answer this question.")
    expect(page.locator(".question:has(#error-answer_age)")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_label("How old")).to_be_focused()
    page.keyboard.press("End")
    for key in ("Backspace", "5", "Tab", "Space"):
        page.keyboard.press(key)
    coder.press("Enter")
    look()
    coder = Coder(page, lab.url + link(lab, "scene"), "Zoë")
    coder.see()
    look()
    coder.press("2")
    assert [row["label"] for row in lab.table("labels")] == ["35.0", "Indoors", "Outdoors"]


def test_a_coders_prompt_has_emphasis_and_its_item_stays_text(serve, new_page, tmp_path):
    question = {"kind": "choice", "prompt": "Is {item} **really** <b>?", "options": ["*Yes*, 2*3", "No"]}
    jobs = {"words": {"of": "categories", "questions": ["q"]}}
    lab = serve(study=write_timeline(tmp_path, **coded_study(jobs, questions={"q": question})))
    with lab.inside():
        add_categories(b"*nurse*", "list.txt")
    page = Coder(new_page(), lab.url + link(lab, "words"), "Zoë").page
    expect(page.locator("h1")).to_have_text("Is *nurse* really <b>?")
    expect(page).to_have_title("Is *nurse* really <b>? · Labelling task")
    expect(page.locator(".choices button").first).to_contain_text("Yes, 2*3")
    assert page.locator("main :is(em, strong, b)").all_inner_texts() == ["really", "Yes"]
