"""Numbers as participants type them, and as study files overdo them."""

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from experiment.common.refusals import BadAnswer
from experiment.questions.number import NumberBox
from experiment.settings import Settings
from tests.server import run
from tests.studies import study_source

BOX = NumberBox(id="n", kind="number", prompt="How many?", min=-10, max=5000, step=0.5)


@pytest.mark.parametrize(
    ("typed", "value"),
    [("1,5", 1.5), ("1.5", 1.5), (" 25 ", 25), ("−2,5", -2.5), ("1 200", 1200), ("1,234", 1234), ("1.5000", 1.5)],
)
def test_a_number_may_have_a_decimal_comma_or_marks_between_thousands(typed, value):
    assert BOX.parse(typed, "en") == value


def test_a_number_may_have_the_digits_of_any_script():
    assert (BOX.parse("٢٥", "ar"), BOX.parse("２５", "ja")) == (25, 25)


@pytest.mark.parametrize(
    ("typed", "key"),
    [(typed, "error_range") for typed in ("2_5", "1,5,5", "NaN", "none", "1e999", "0.3", "9" * 5000)]
    + [("1.234", "error_number_unclear"), ("1.500", "error_number_unclear")],
)
def test_what_is_no_number_or_could_be_two_is_refused(typed, key):
    with pytest.raises(BadAnswer, match=key):
        BOX.parse(typed, "en")


def box(top, step=1):
    return NumberBox(id="n", kind="number", prompt="How many?", min=-top, max=top, step=step)


@pytest.mark.parametrize(
    ("language", "question", "typed", "result"),
    [
        ("en", box(10**6), "45,000", 45_000),
        ("en", box(10**6, 0.01), "45,000", 45_000),
        ("en", box(10**6), "45.000", "error_number_unclear"),
        ("en", box(100), "45,000", "error_range"),
        ("en", box(100), "45.000", 45),
        ("en", box(10**6, 0.001), "1.234", 1.234),
        ("en", box(10**6, 0.001), "1,234", "error_number_unclear"),
        ("en", box(1, 0.001), "0,125", 0.125),
        ("en", box(10**6), "1,00,000", 100_000),
        ("en", box(10**6), "-45，000", -45_000),
        ("en-ZZ", box(10**6), "45,000", 45_000),
        ("de", box(10**6), "45.000", 45_000),
        ("de", box(10**6), "45,000", "error_number_unclear"),
        ("de", box(10**6, 0.5), "45.000,5", 45_000.5),
        ("es-MX", box(10**6), "45,000", 45_000),
        ("fr", box(10**6), "45\u202f000", 45_000),
        ("fr", box(100), "45.000", "error_number_unclear"),
        ("ar", box(10**6), "٤٥٬٠٠٠", 45_000),
        ("ar", box(10**6, 0.5), "١٫٥٠٠", 1.5),
        ("he", box(100), "\u200e-30", -30),
        ("xyz", box(10**6), "45,000", "error_number_unclear"),
    ],
)
def test_a_number_is_read_in_the_studys_language_or_asked_again(language, question, typed, result):
    if isinstance(result, str):
        with pytest.raises(BadAnswer, match=result):
            question.parse(typed, language)
    else:
        assert question.parse(typed, language) == result


@given(
    st.sampled_from(["en", "de", "de-CH", "fr", "es", "pt-BR", "sv", "hi", "ar-EG", "fa", "he", "ja"]),
    st.integers(-(10**10), 10**10) | st.integers(-999, 999).map(lambda thousands: thousands * 100_000),
)
def test_a_number_as_a_language_writes_it_is_read_back(language, cents):
    typed = format_decimal(cents / 100, locale=language.replace("-", "_"), numbering_system="default")
    assert box(10**8, 0.01).parse(typed, language) == cents / 100


def test_a_refusal_gives_the_range_as_it_can_be_typed():
    with pytest.raises(BadAnswer) as caught:
        box(10**10, 0.5).parse("viel", "de")
    assert caught.value.values == {"min": "-10000000000", "max": "10000000000", "step": "0,5"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested far too deeply"),
        ("a = " + "{b = " * 5000 + "1" + "}" * 5000, "nested far too deeply"),
        ("rounds = " + "9" * 5000, "thousands of digits"),
        (study_source({"questions.rating.max": 10**400}), "questions.rating.max"),
        (study_source({"questions.rating.max": 1e300}), "questions.rating.max: it must have at most 15 digits"),
        (study_source({"recruitment.minutes": 10**400}), "recruitment.minutes: it must have at most 15 digits"),
        (
            study_source({"recruitment.return_urls": {"finished": "https://example.org/?c={condition}"}}),
            "recruitment.return_urls.finished: nothing fills {condition}",
        ),
        (study_source({"searches.web.url": "https://example.org/?q={query}&i={id}"}), "nothing fills {id}"),
    ],
    ids=lambda value: value[:20],
)
def test_check_names_the_cause_without_a_traceback(tmp_path, source, message):
    (tmp_path / "study.toml").write_text(source, encoding="utf-8")
    result = run(Settings(data=tmp_path), "check", tmp_path / "study.toml")
    assert (result.exit_code, message in result.output) == (1, True), result.output
