"""Tables of translations: writing and updating one, its mistakes, and what may change in a running study."""

import csv

import pytest

from experiment.design.changes import differences
from experiment.design.loading import read_study
from experiment.design.preregistered import deviations, plan_of
from experiment.spec.secrets import Secrets
from experiment.spec.shareable import for_the_public
from iat.tables import read_table
from tests.server import run
from tests.studies import translate, write_timeline

PET = {"kind": "choice", "prompt": "Pet?", "options": ["Cat", "Dog", "100%"]}
GERMAN = {"Pet?": "Haustier?", "Cat": "Katze", "Dog": "Hund", "- Take {minutes} min.": "- Es sind {minutes} Min."}


def write(folder, table="de.csv", pet=PET, **keys):
    steps = {"ask": {"kind": "questions", "questions": ["pet"], "text": "- Take {minutes} min."}}
    return write_timeline(folder, **{"languages": {table[:2]: table}, "questions": {"pet": pet}, "steps": steps} | keys)


def rows(path):
    return [tuple(row) for row in read_table(path, expect=["key"]).rows]


@pytest.mark.parametrize("name", ["de.csv", "de.xlsx"])
def test_a_new_table_has_each_text_once_and_check_names_its_empty_rows(tmp_path, name):
    path = write(tmp_path, name)
    assert "biaslab translations FILE --language de" in run(None, "check", path).output
    assert "Rows to translate: 8." in run(None, "translations", path, "--language", "de").output
    assert [row[0] for row in rows(tmp_path / name)] == [
        *("title", "ethics", "steps.ask.text", "questions.pet.prompt"),
        *("questions.pet.options[1]", "questions.pet.options[2]", "text.consent", "text.debrief"),
    ]
    assert f"languages.de: {name}: row 4 (steps.ask.text) has no translation" in run(None, "check", path).output
    assert 'languages = { fr = "fr.csv" }' in run(None, "translations", path, "--language", "fr").output


def test_updating_loses_no_translation_or_note_and_follows_a_text_that_moved(tmp_path):
    path, table = write(tmp_path), tmp_path / "de.csv"
    translate(path, "de", GERMAN)
    noted = [("Key", "Source", "Translation", "note"), *((*row, f"on {row[1]}") for row in rows(table))]
    with table.open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(noted)
    before = read_study(path).resolved
    write(tmp_path, pet=PET | {"prompt": "Your pet?", "options": ["Dog", "Cat"]})
    assert "row 5 is outdated, since questions.pet.prompt has changed" in run(None, "check", path).output
    run(None, "translations", path, "--language", "de")
    assert rows(table)[3:6] == [
        ("questions.pet.prompt", "Your pet?", "", ""),
        ("unused: questions.pet.prompt", "Pet?", "Haustier?", "on Pet?"),
        ("questions.pet.options[1]", "Dog", "Hund", "on Dog"),
    ]
    write(tmp_path)
    assert "Rows to translate: 0." in run(None, "translations", path, "--language", "de").output
    assert read_study(path).resolved == before


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"- Take {minutes} min.": "{Minuten} Min."}, "lacks {minutes} and has {Minuten}, which its source has not"),
        ({"- Take {minutes} min.": "{minutes, plural, one {# Minute}}"}, "write a plural as"),
        ({"Dog": "Katze"}, "“Cat” and “Dog” are both “Katze”"),
    ],
)
def test_check_names_a_faulty_translation(tmp_path, wrong, message):
    translate(path := write(tmp_path), "de", GERMAN | wrong)
    checked = run(None, "check", path)
    assert (checked.exit_code, message in checked.output) == (1, True), checked.output


def test_check_names_the_texts_that_would_be_english(tmp_path):
    own = run(None, "check", write(tmp_path, languages={}, language="he", text={"continue": "המשך"})).output
    assert "language: these page texts would be in English; translate them in [text]: progress, contact_line" in own
    assert read_study(tmp_path / "study.toml").study.direction == "rtl"
    path = write(tmp_path, "sv.csv")
    translate(path, "sv", {"Continue": "Fortsätt", "Progress": ""})
    assert "languages.sv: these page texts would be in English; translate them in its table: progress\n" in (
        run(None, "check", path).output
    )
    assert read_study(path).study.in_language("sv").text["continue"] == "Fortsätt"


def test_a_translation_is_design_where_its_source_is_and_is_part_of_the_plan(tmp_path):
    untranslated = read_study(write(tmp_path, languages={}))
    translate(path := write(tmp_path), "de", GERMAN)
    first = read_study(path)

    def design(old, new):
        return [change.key for change in differences(old.resolved, new.resolved, {}, {}) if change.is_design]

    assert (design(untranslated, first), design(first, untranslated)) == ([], ["languages.de"])
    translate(path, "de", GERMAN | {"Pet?": "Tier?", "Dog": "Wolf"})
    second = read_study(path)
    assert design(first, second) == ["translations.de.rows.questions.pet.options[2].translation"]
    assert first.hash != second.hash
    assert (deviations(plan_of(first.study), first.study), len(deviations(plan_of(first.study), second.study))) == (
        [],
        2,
    )
    assert deviations(plan_of(untranslated.study), first.study) == ["translations: added"]


def test_a_shared_study_has_no_code_or_contact_in_its_translations(tmp_path):
    path = write(tmp_path, contact="Jane Doe, jd@example.org")
    translate(path, "de", {"It was a test.": "Fragen an Doe (jd@example.org). Code: CODE-finished"})
    resolved = read_study(path).resolved
    shared = for_the_public(resolved, Secrets.of([resolved], contact=True))["translations"]["de"]["rows"]
    assert shared["text.debrief"]["translation"] == "Fragen an [removed] ([removed]). Code: [removed]"
