"""biaslab's own page texts in each language, with their plurals and numbers."""

import re

import pytest

from experiment.spec.languages import best_match
from experiment.spec.wording import (
    DEFAULTS,
    PARTICIPANT_KEYS,
    TRANSLATED,
    defaults_in,
    fill,
    placeholders_in,
    plural_mistake,
    supplied_in,
)


def test_there_are_nine_beside_english():
    assert sorted(TRANSLATED) == ["ar", "de", "es", "fr", "it", "ja", "nl", "pt", "zh"]


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_language_has_every_participants_text_with_the_same_placeholders_and_keys_to_press(language):
    def parts(text):
        return set(placeholders_in(text)), re.findall(r"\*\*[EIXO]\*\*", text), text.count("**"), plural_mistake(text)

    texts = supplied_in(language)
    assert {key: parts(text) for key, text in texts.items()} == {key: parts(DEFAULTS[key]) for key in PARTICIPANT_KEYS}


def test_a_region_has_its_languages_texts_and_any_other_language_english():
    found = [defaults_in(tag)["continue"] for tag in ("de-AT", "PT-br", "zh-CN", "zh-TW", "sv")]
    assert found == ["Weiter", "Continuar", "继续", "Continue", "Continue"]
    assert best_match(["zh-TW"], ["en", "zh-Hans", "zh-Hant"]) == "zh-Hant"


@pytest.mark.parametrize(
    ("language", "number", "words"),
    [
        ("en", 1, "one 1"),
        ("en", 1.0, "one 1"),
        ("en", "1", "one 1"),
        ("en", 0, "other 0"),
        ("en", "some", "other some"),
        ("en", 20000, "other 20,000"),
        ("de", 20000, "other 20.000"),
        ("de", 1.5, "other 1,5"),
        ("fr", 1.5, "one 1,5"),
        ("ar", 2, "two"),
        ("ar", 5, "few 5"),
        ("ar", 72, "other 72"),
        ("xx", 1, "other 1"),
    ],
)
def test_a_number_and_its_plural_follow_the_language(language, number, words):
    assert fill("{n, plural, one {one #} two {two} few {few #} other {other #}}", {"n": number}, language) == words
