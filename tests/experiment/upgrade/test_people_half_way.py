"""People who were half-way in a study of schema 0003 go on as they would have."""

import hashlib
import json
import shutil
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from experiment.web.app import create_app
from tests.lab import Lab
from tests.released import RELEASES

# Simulated people of 9084f4b, stopped at each kind of step. pages-to-come.json has what `pages_to_the_end` gave for
# them in that release.
MIDWAY = RELEASES / "0003-midway"
RIGHT = "As fast as I can"


def choose(visitor, option):
    labels = LexborHTMLParser(visitor.page.html).css("label")
    (box,) = (label.css_first("input").attributes for label in labels if label.text().strip() == option)
    visitor.post({box["name"]: box["value"]})


def pages_to_the_end(visitor):
    """Return a hash of the words, the pictures and the trials of each page."""
    pages = {}
    while (page := visitor.page).step:
        main = LexborHTMLParser(page.html).css_first("main")
        shown = hashlib.sha256(("".join(main.text().split()) + page.data.get("plan", "")).encode())
        for picture in main.css("img[data-source]"):
            shown.update(visitor.client.get(picture.attributes["data-source"]).raise_for_status().content)
        assert page.step not in pages
        pages[page.step] = shown.hexdigest()[:12]
        if page.step.startswith("understood"):
            choose(visitor, RIGHT)
        else:
            visitor.page = visitor.person.answer(page)
    return pages


def test_people_go_on_where_they_were_and_see_the_same_pages(fresh_settings, tmp_path):
    settings = replace(fresh_settings, secret_key="-", database_url=None, uploads_url=None)
    shutil.copytree(MIDWAY / "data", settings.data)
    lab = Lab(create_app(settings), tmp_path)
    for name, expected in json.loads((MIDWAY / "pages-to-come.json").read_text()).items():
        visitor = lab.visitor(name).arrive()
        assert list(pages_to_the_end(visitor).items()) == list(expected.items()), name
        assert "CODE-finished" in visitor.page.html
    people, blocks = lab.table("participants"), lab.table("iat_blocks")
    assert [(row["status"], bool(row["d"])) for row in people] == [("completed", True)] * 10
    assert len(blocks) == 10 * (7 + 5 + 4)
    assert [(row["step"], row["block"]) for row in blocks if row["attempts"] != "1"] == [("full", "4")]
    assert len(lab.table("shown")) == 10 * 2 * 2
    assert [row["answer"] for row in lab.table("answers") if row["attempt"] == "2"] == [RIGHT]
