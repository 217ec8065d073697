"""What a real browser reports of its input: a person's, in each of their ways, and a script's."""

import pytest

from experiment.participants.integrity.pages import evidence
from experiment.storage.models import Participant, Upload
from tests.browser.participant import Participant as InBrowser
from tests.studies import write_timeline

ESSAY = "It seemed the likeliest one to me."
UNDECLARED = "Object.defineProperty(Navigator.prototype, 'webdriver', { get: () => false })"


@pytest.fixture
def open_study(serve, new_page, tmp_path):
    """Five pages with a text box, then a search, in a browser that does not say that it is automated."""
    steps = {f"write{number}": {"kind": "questions", "questions": ["why"]} for number in range(5)}
    lab = serve(
        study=write_timeline(
            tmp_path,
            steps=steps | {"find": {"kind": "search", "searches": ["web"], "term": "cats"}},
            searches={"web": {"engine": "Web", "url": "https://example.org/?q={query}", "medium": "text"}},
            questions={"why": {"kind": "text", "prompt": "Why?"}},
        )
    )

    def start(declared=False):
        page = new_page(permissions=["clipboard-read", "clipboard-write"])
        if not declared:
            page.add_init_script(UNDECLARED)
        return lab, InBrowser(page, lab.url, lab.study, "ann").arrive().go_to("write0")

    return start


def raised(lab):
    return {each.flag: each.words for each in evidence(lab.rows(Participant)[0].page_counts)}


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+v")


def test_keys_dictation_input_methods_a_reload_and_a_slow_network_raise_nothing(open_study):
    lab, ann = open_study()
    page, devtools = ann.page, ann.page.context.new_cdp_session(ann.page)

    def by_keys(write):
        step = ann.step
        page.get_by_role("textbox").first.focus()
        write()
        page.locator("button.primary").focus()
        page.keyboard.press("Enter")
        ann.leave(step)

    def compose():
        devtools.send("Input.imeSetComposition", {"text": "ほ", "selectionStart": 1, "selectionEnd": 1})
        devtools.send("Input.insertText", {"text": "本当にそう思いました。" * 3})

    def as_an_extension():
        page.evaluate(
            "text => Object.assign(document.activeElement, {value: text}).dispatchEvent(new Event('input'))", ESSAY
        )

    by_keys(lambda: (page.keyboard.type(ESSAY), page.reload()))
    by_keys(lambda: page.keyboard.insert_text(ESSAY))  # as dictation does: text, and no keys
    by_keys(compose)
    by_keys(as_an_extension)
    # The modules never arrive, so the browser sends the form by itself.
    page.route("**/study.js", lambda route: route.abort())
    page.reload()
    by_keys(lambda: (page.keyboard.type("As they say: "), paste(page, ESSAY)))
    page.unroute("**/study.js")
    page.reload()
    page.locator("#search").click(button="right")
    by_keys(lambda: paste(page, ESSAY))
    assert lab.rows(Participant)[0].page_counts == {"pages": 6, "texts": 5}
    assert lab.rows(Upload)[0].search_clicked


def test_a_declared_browser_made_up_clicks_and_untyped_text_are_seen(open_study):
    lab, ann = open_study(declared=True)
    ann.page.get_by_role("textbox").focus()
    paste(ann.page, ESSAY)
    ann.submit()
    for step in ("write1-0-1", "write2-0-1"):
        ann.page.evaluate(
            "text => { document.querySelector('textarea').value = text; document.querySelector('.primary').click() }",
            ESSAY,
        )
        ann.leave(step)
    assert raised(lab) == {
        "automated_browser": "The browser said that a program controls it, on 3 of their 3 pages.",
        "synthetic_input": "Most clicks and key presses came from a script on 2 of their 3 pages.",
        "untyped_text": "3 of their 3 longer free texts came without typing or dictation.",
    }
