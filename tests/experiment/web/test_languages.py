"""Participants in several languages: who gets which, what they read, and what is stored."""

import re

import pytest

from experiment.design.current import current_study
from experiment.design.loading import read_study, read_untranslated
from experiment.design.translatable import sources
from experiment.operations.installing import install
from experiment.participants.steering import start_preview
from experiment.spec import wording
from experiment.steps.page import PageName
from experiment.storage.models import Upload
from tests.studies import translate, write_example, write_timeline

QUESTIONS = {
    "pet": {"kind": "choice", "prompt": "Pet?", "options": ["Cat", "A {colour} dog"]},
    "pay": {"kind": "number", "prompt": "Pay of a {item}?", "min": 0.5, "max": 5000, "step": 0.5},
}
STEPS = {
    "jobs": {"kind": "repeat", "over": "jobs", "steps": ["ask", "work", "echo"]},
    "ask": {"kind": "questions", "questions": ["pet", "pay"]},
    "work": {"kind": "set", "values": {"side": "'heads' if language == 'de' else 'tails'", "cost": "number(price)"}},
    "echo": {"kind": "text", "text": "You said {ask.pet}, {ask.pay}, {side}."},
}
GERMAN = {
    "Pay of a {item}?": "Lohn als {item}?",
    "nurse": "Pflegekraft",
    "brown": "brauner",
    "A {colour} dog": "Ein {colour} Hund",
    "heads": "Kopf",
    "You said {ask.pet}, {ask.pay}, {side}.": "Sie sagten {ask.pet}, {ask.pay}, {side}.",
}


@pytest.fixture
def lab(make_lab, tmp_path):
    factors = [{"id": "f", "levels": [{"id": "a", "label": "A", "values": {"colour": "brown", "price": "1,500"}}]}]
    keys = {"lists": {"jobs": ["nurse"]}, "factors": factors, "timeline": ["jobs"]}
    path = write_timeline(tmp_path, languages={"de": "de.csv"}, questions=QUESTIONS, steps=STEPS, **keys)
    translate(path, "de", GERMAN)
    return make_lab(study=path)


def words(visitor):
    return " ".join(visitor.page.text_of("main").split())


def test_they_read_and_type_in_their_language_and_the_export_is_in_the_studys(lab):
    ann = lab.visitor()
    ann.get("/", **ann.person.link(), lang="DE_at")
    assert "Ich willige in die Teilnahme ein" in words(ann)
    ann.go_to("ask").get("/study", lang="en")  # too late to switch
    assert "Ein brauner Hund Lohn als Pflegekraft?" in words(ann)
    ann.post({"answer_pet": "A {colour} dog", "answer_pay": "0"})
    assert "von 0,5 bis 5000" in words(ann)
    ann.post({"answer_pet": "A {colour} dog", "answer_pay": "1.200,5"})
    assert "Sie sagten Ein brauner Hund, 1200,5, Kopf." in words(ann)
    assert [(row["item"], row["answer"]) for row in lab.table("answers")] == [
        ("nurse", "A {colour} dog"),
        ("nurse", "1200.5"),
    ]
    (row,) = lab.table("participants")
    assert (row["language"], row["value_side"], float(row["value_cost"])) == ("de", "heads", 1500)


def test_the_link_decides_and_else_the_browser(lab):
    for link, browser, language in [
        ({}, "fr, de-CH;q=0.8, en;q=0.5", "de"),
        ({}, "en-GB, de;q=0.9", "en"),
        ({}, "fr, de;q=0", "en"),
        ({"lang": "en"}, "de", "en"),
        ({"lang": "xx"}, "de", "de"),
    ]:
        query, headers = {"PROLIFIC_PID": "ann", **link}, {"Accept-Language": browser}
        page = lab.app.test_client().get("/", query_string=query, headers=headers, follow_redirects=True)
        assert f'<html lang="{language}"' in page.text


def test_a_running_study_keeps_the_page_texts_that_it_was_stored_with(lab, tmp_path, monkeypatch):
    monkeypatch.setitem(wording.supplied_in("de"), "continue", "Vorwärts")
    translate(tmp_path / "study.toml", "de", GERMAN | {"A test": "Ein Versuch"})
    with lab.app.app_context():
        install(read_study(tmp_path / "study.toml"))
    with lab.app.app_context():
        german = current_study().in_language("de")
    assert (german.title, german.text["continue"]) == ("Ein Versuch", "Weiter")


def test_a_pool_a_search_and_a_sorting_task_are_translated(make_lab, tmp_path):
    (tmp_path / "pool.csv").write_text("id,text\na,A headline\n")
    groups = {
        key: {"label": key, "words": [f"{key} one", f"{key} two"]}
        for key in ("target_a", "target_b", "attribute_a", "attribute_b")
    }
    path = write_timeline(
        tmp_path,
        languages={"de": "de.csv"},
        stimuli={"pool": {"file": "pool.csv"}},
        searches={"web": {"engine": "Web", "url": "https://example.org/?q={query}", "medium": "text"}},
        steps={
            "look": {"kind": "show", "stimuli": "pool"},
            "find": {"kind": "search", "searches": ["web"], "term": "nurse"},
            "sort": {"kind": "iat", "touch": True, **groups},
        },
    )
    translate(path, "de", GERMAN)
    lab = make_lab(study=path)
    ann = lab.visitor()
    ann.get("/", **ann.person.link(), lang="de")
    assert "~ A headline" in words(ann.go_to("look"))
    ann.post({})
    assert "Suchen Sie nach „Pflegekraft“ ~ Web öffnen" in words(ann)
    ann.post({"text": "Ein Text."})
    assert "~ target_a ~ target_a one, ~ target_a two" in words(ann)
    assert set(re.findall(r"word&#34;: &#34;(.)", ann.page.html)) == {"~"}
    (upload,) = lab.rows(Upload)
    assert (upload.term, upload.search_url) == ("nurse", "https://example.org/?q=Pflegekraft")


@pytest.mark.parametrize("example", ["survey", "game", "grid"])
def test_no_page_of_an_example_has_a_text_in_the_studys_own_language(make_lab, tmp_path, example):
    path = write_example(tmp_path, example, {"languages": {"de": "de.csv"}})
    english = sources(read_untranslated(path), "de").values()
    translate(
        path,
        "de",
        {text: re.sub(r"(\{.*?\})|[a-z]", lambda found: found[1] or f"{found[0]}ß", text) for text in english},
    )
    ann = make_lab(study=path).visitor()
    ann.get("/", **ann.person.link(), lang="de")
    seen = [words(ann)]
    while ann.page.step:
        ann.page = ann.person.answer(ann.page)
        seen.append(words(ann))
    pieces = {piece for text in english for piece in re.findall(r"[a-z]{4,} [a-z]{3,}|^[A-Za-z]{4,}$", text)}
    assert (len(seen) > 2, [piece for piece in pieces if re.search(rf"\b{piece}\b", " ".join(seen))]) == (True, [])


def test_a_preview_can_switch_on_any_page(lab):
    with lab.inside():
        token = start_preview(lab.study, lab.study.conditions[0], None, PageName("ask", 1, 1)).token
    ann = lab.visitor()
    ann.get(f"/resume/{token}")
    assert "English Deutsch Pet?" in words(ann)
    ann.get("/study", lang="de")
    assert "Lohn als Pflegekraft?" in words(ann)
