"""What people write, and the phrases by which a language model gives itself away. Those are English only."""

import re
from collections.abc import Iterator

from experiment.spec import Study
from experiment.steps.evidence import Evidence, in_wave
from experiment.steps.records import Record

# Each is something that a person would hardly say of themselves. A style of writing is no evidence.
_STOCK_PHRASE = re.compile(
    r"""\b(?:
        as\ an\ ai\ language\ model
        | (?:(?<![\w,]\ )as|i'm|i\ am)\ (?:just\ |only\ )?an?\ (?:  # "as" only where it opens a sentence
            (?:ai\ |large\ )+language\ model
            | (?:ai|artificial\ intelligence)\ (?:model|assistant|agent|developed|created|trained)
            | (?:ai|language\ model|artificial\ intelligence)(?=,?\ (?:and\ |so\ )?i\b)
        )
        | my\ (?:last\ )?(?:knowledge|training)\ (?:cut-?off|cut\ off\ date)
        | as\ of\ my\ last\ (?:knowledge|training)\ update
        | i\ (?:do\ not|don't)\ have\ the\ ability\ to\ browse
        | i'm\ sorry,\ but\ i\ (?:can't|cannot)\ (?:assist|comply)\ with
        | (?:certainly|sure)!\ here(?:'s|\ is)\ an?\ (?:\w+\ )?(?:response|answer|description)
    )\b""",
    re.VERBOSE,
)


def plain(text: str) -> str:
    """Normalise a text's case, spacing and apostrophes, for comparing."""
    return " ".join(text.casefold().replace("’", "'").split())


def free_texts(study: Study, record: Record) -> Iterator[tuple[int, str]]:
    """Yield the wave and the text of each answer that the participant wrote in their own words."""
    if any(question.is_free_text for question in study.questions.values()):
        for row, question, answer in record.given(study):
            if question.is_free_text:
                yield from ((row.wave, str(part.answer)) for part in question.given(answer, ""))


def stock_phrase(text: str) -> str | None:
    found = _STOCK_PHRASE.search(plain(text))
    return found[0] if found else None


def evidence(study: Study, record: Record) -> Iterator[Evidence]:
    handed_in = ((upload.wave, upload.text) for upload in record.uploads if upload.text)
    for what, texts in (("A free text", free_texts(study, record)), ("A text that they handed in", handed_in)):
        for wave, phrase in dict.fromkeys((wave, stock_phrase(text)) for wave, text in texts):
            if phrase:
                yield Evidence("model_phrases", f"{what}{in_wave(wave)} has the words “{phrase}”.")
