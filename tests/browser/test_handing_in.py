import base64

import pytest
from PIL import Image
from playwright.sync_api import expect

from experiment.common.images import MAX_BYTES
from experiment.storage.models import Upload
from tests.pictures import encoded_elsewhere, saved, shows_two_colours
from tests.studies import only

SVG = b"""<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 12 8">
<style>.left { fill: rgb(200, 30, 30) }</style><script>alert(1)</script>
<rect width="12" height="8" style="fill: rgb(30, 30, 200)"/><rect class="left" width="6" height="8"/></svg>"""
DROP = """([data, link]) => {
  const dataTransfer = new DataTransfer();
  if (data) dataTransfer.items.add(new File([Uint8Array.from(atob(data), letter => letter.charCodeAt(0))], "dropped"));
  if (link) dataTransfer.setData("text/uri-list", link);
  const drop = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
  document.querySelector(".picker").dispatchEvent(drop);
}"""
COPY = """async data => {
  const picture = new Blob([Uint8Array.from(atob(data), letter => letter.charCodeAt(0))], { type: "image/png" });
  await navigator.clipboard.write([new ClipboardItem({ "image/png": picture })]);
}"""
# What browsers do to a canvas that is read, when they guard against fingerprinting.
PROTECT_CANVAS = """() => {
  const changes = { noise: (_, at) => (at % 32) * 8, blank: () => 255, faint: (level, at) => level ^ (at % 7 === 0) };
  const { toBlob } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.toBlob = function (...given) {
    const context = this.getContext("2d");
    const { data } = context.getImageData(0, 0, this.width, this.height);
    context.putImageData(new ImageData(data.map(changes[window.protection]), this.width), 0, 0);
    toBlob.apply(this, given);
  };
}"""


@pytest.fixture
def lab(serve):
    return serve(
        {**only("images"), "steps.rounds.rounds": 6, "searches.images.url": "http://127.0.0.1:8000/?q={query}"}
    )


def expect_preview(page):
    expect(page.locator(".picker img")).to_be_visible()
    expect(page.locator(".picker img")).not_to_have_js_property("naturalWidth", 0)
    expect(page.get_by_text("Replace the image")).to_be_visible()


def stored(lab):
    return [lab.app.extensions["store"].get(upload.file) for upload in lab.rows(Upload)]


def test_each_format_is_previewed_and_stored_whatever_its_name(lab):
    files = {
        "JPEG": ("photo.jfif", saved()),
        "WEBP": ("wrong.jpg", saved(format="WEBP")),
        "AVIF": ("no-extension", saved(format="AVIF")),
        "HEIF": ("IMG_0001.HEIC", encoded_elsewhere("two-colours-turned.heic")),
        "TIFF": ("scan.tif", saved(format="TIFF")),
        "SVG": ("drawing.png", SVG),
        "JXL": ("new.jpg", encoded_elsewhere("two-colours.jxl")),
    }
    ann = lab.participant()
    for name, data in files.values():
        ann.go_to("upload").choose(data, name)
        expect_preview(ann.page)
        ann.submit()
    assert [(row.format, row.size) for row in lab.rows(Upload)] == [
        (found, len(data)) for found, (_, data) in files.items()
    ]
    assert [shows_two_colours(jpeg) for jpeg in stored(lab)] == [True] * len(files)


def test_a_picture_can_be_pasted_dropped_and_replaced(lab):
    ann = lab.participant(permissions=["clipboard-read", "clipboard-write"]).go_to("upload")
    encoded = base64.b64encode(saved(format="PNG")).decode()
    ann.page.evaluate(COPY, encoded)
    ann.page.keyboard.press("ControlOrMeta+v")
    expect_preview(ann.page)
    ann.submit()

    ann.choose(saved(Image.new("RGB", (50, 50), "green")))
    expect_preview(ann.page)
    ann.page.evaluate(DROP, [encoded, None])
    ann.submit()
    assert [shows_two_colours(jpeg) for jpeg in stored(lab)] == [True, True]


def test_bad_files_get_a_message_on_the_same_page_which_keeps_what_was_typed(lab):
    ann = lab.participant().go_to("upload")
    page, message = ann.page, ann.page.locator("#error-image")
    page.get_by_label("Address of the page").fill("https://example.org/found")
    page.get_by_role("button", name="Continue").click()
    expect(message).to_have_text("Please add an image.")
    page.evaluate(DROP, [None, "https://example.org/picture.jpg"])
    expect(message).to_contain_text("That was a link")
    for data, words in (
        (b"", "is empty"),
        (b"<!doctype html><title>A page</title><svg></svg>", "not an image"),
        (saved().ljust(MAX_BYTES + 1), "larger than 20 MB"),
        (saved(Image.effect_noise((300, 300), 60))[:20_000], "incomplete or damaged"),
        (saved(Image.new("1", (7100, 7100)), "PNG"), "more than 50 megapixels"),
    ):
        ann.choose(data)
        page.get_by_role("button", name="Continue").click()
        expect(message).to_contain_text(words)
    assert lab.rows(Upload) == []

    ann.answer()
    assert lab.rows(Upload)[0].source_url == "https://example.org/found"


def test_the_search_opens_in_a_new_tab_without_a_referrer_and_is_recorded(lab):
    ann = lab.participant().go_to("upload")
    ann.page.context.route("**/?q=*", lambda route: route.fulfill(body="Results"))
    with ann.page.context.expect_page() as opened:
        ann.page.get_by_role("link", name="Open Google Images").click()
    opened.value.wait_for_load_state()
    assert opened.value.url.endswith("?q=umbrella")
    assert opened.value.evaluate("[document.referrer, window.opener]") == ["", None]
    ann.go_to("rating")
    assert [upload.search_clicked for upload in lab.rows(Upload)] == [True, False]


def test_a_drawing_is_refused_where_fingerprinting_protection_would_spoil_it(lab):
    ann = lab.participant().go_to("upload")
    page = ann.page
    page.evaluate(PROTECT_CANVAS)
    for protection, data in (("noise", SVG), ("blank", SVG), ("noise", encoded_elsewhere("two-colours.jxl"))):
        page.evaluate("protection => { window.protection = protection }", protection)
        ann.choose(data)
        page.get_by_role("button", name="Continue").click()
        expect(page.locator("#error-image")).to_contain_text("privacy settings")
    assert lab.rows(Upload) == []
    ann.answer()

    page.evaluate("window.protection = 'faint'")
    ann.go_to("upload").choose(SVG)
    ann.submit()
    assert [shows_two_colours(jpeg) for jpeg in stored(lab)] == [True, True]
