"""Participants read the words that the researcher wrote, and documents quote those."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from analysis.data.live import plan_for
from experiment.common.manuscript.markdown import as_markdown
from experiment.design.loading import parse_study
from experiment.design.prose.preregistration import preregistration
from experiment.export.codebook import inline as in_codebook
from experiment.participants.quality import FLAGS
from experiment.spec.direction import in_direction, signs_in_front
from experiment.spec.markup import fill_inline, fill_markdown, plain
from tests.studies import timeline_source

STARS = [
    "Pilot*innen und Bäcker*innen",
    "Frauen* und Männer*",
    "ein*e Ärzt*in",
    "2*3*4",
    "2**3**4",
    "(2+3)*4 or 5*(1+2)",
    "f**k and s**t",
    "a * b * c",
    "Leave “___” and (*) or “___” and (*)",
    "{item}*innen und Frauen*",
]
CELLS = ["+", "-", "***", "> 60 years", "# of pets", "1. FC Köln", "`a`", "[a](b)", "&amp;", "<b>", "C:\\.a", "---"]


@pytest.mark.parametrize("text", STARS)
def test_stars_inside_words_and_formulas_stay(text):
    assert (fill_markdown(text, {}), fill_inline(text, {}), plain(text)) == (f"<p>{text}</p>\n", text, text)


@pytest.mark.parametrize("text", CELLS)
def test_an_inline_text_has_no_other_markdown(text):
    assert (fill_inline(text, {}), plain(text)) == (escape(text), text)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Do **not** skip, *ever*.", "Do <strong>not</strong> skip, <em>ever</em>."),
        ("*Pilot*innen* (_alle_)", "<em>Pilot*innen</em> (<em>alle</em>)"),
        ("***Both*** and **a *b* c**", "<em><strong>Both</strong></em> and <strong>a <em>b</em> c</strong>"),
        ("这是**重要。**的", "这是<strong>重要。</strong>的"),
        ("**중요**합니다", "<strong>중요</strong>합니다"),
        ("ה**מילה**", "ה<strong>מילה</strong>"),
        ("\\*kept\\* \\_too\\_", "*kept* _too_"),
        ("one\ntwo\r\nthree", "one<br>\ntwo<br>\nthree"),
        ("**{item}**", "<strong>*a* &lt;b&gt;<br>\n{item}</strong>"),
    ],
)
def test_emphasis_and_line_breaks_count_and_values_stay_text(text, html):
    values = {"item": "*a* <b>\n{item}"}
    assert fill_inline(text, values) == html
    assert fill_markdown(text, values) == f"<p>{html}</p>\n"


@given(st.text("ab2 \n*_<>&#+-.`[]()!"))
def test_an_inline_text_loses_nothing_but_marks_of_emphasis(text):
    words = str.maketrans("", "", "*_ \n")
    assert plain(text).translate(words) == text.translate(words)


def test_documents_quote_a_prompt_as_it_is_read():
    question = {"kind": "slider", "prompt": "Are Pilot*innen\n*not* f**king Bäcker*innen?", "min": 0, "max": 1}
    study = parse_study(
        timeline_source(
            questions={"q": question | {"left": "**No**", "right": "Yes"}},
            steps={"page": {"kind": "questions", "questions": ["q"]}},
        )
    )
    for document in (in_codebook(study.questions["q"].meaning), as_markdown(preregistration(study, FLAGS)).decode()):
        html = MarkdownIt().render(document)
        assert "“Are Pilot*innen not f**king Bäcker*innen?”" in html
        assert "“No”" in html
    (measure,) = plan_for(study).measures
    assert (measure.prompt, measure.ends) == ("Are Pilot*innen not f**king Bäcker*innen?", ("No", "Yes"))


def test_only_signs_are_kept_in_front():
    assert signs_in_front("מ-30, 18-30, 5%-9% (-2.5%)", "rtl") == "מ-30, 18-30, 5%-9% (\u2066-2.5%\u2069)"
    link = Markup('<a href="/?a=-1">-1</a>')
    assert signs_in_front(link, "rtl") == '<a href="/?a=-1">\u2066-1\u2069</a>'
    assert signs_in_front(link, "ltr") == link


@pytest.mark.parametrize(
    ("text", "page", "html"),
    [
        ("IT מקצועות", "rtl", "IT מקצועות"),
        ("> 60", "rtl", '<span dir="ltr">&gt; 60</span>'),
        ("שלום!", "ltr", '<span dir="rtl">שלום!</span>'),
        ("שלום means <peace>", "ltr", "שלום means &lt;peace&gt;"),
    ],
)
def test_a_text_runs_in_its_own_direction(text, page, html):
    assert in_direction(text, page) == html
