"""Recognising the design of Guilbeault et al. (2024), for which the export and the report have tables of their own.

Every study in format 1 has it: a text, rounds of a search and a page of questions, an IAT, and demographics.
"""

import re
from dataclasses import dataclass

from experiment.spec.question import Question
from experiment.spec.step import Repeat
from experiment.spec.study import Study, per_study
from experiment.steps.iat.keys import Iat
from experiment.steps.questions import Questions
from experiment.steps.search import Search

# In this layout a question becomes a column under its own id, so it cannot have the name of one that is there already.
RESERVED_IDS = re.compile(
    r"""participant | condition | round | item | simulated | medium | rating_seconds | source_url | status | step | d
    | flags | excluded | exclusion_reason | withdrawal_requested | assignment_block | study_hash | search
    | consented_at | finished_at | duration_seconds | (upload|search|iat|d|follow_up|recruiter)_.*""",
    re.VERBOSE,
)
_SHAPE = re.compile(r"(text )*repeat (search )?questions end (iat )?(questions )?")


@dataclass(frozen=True)
class PaperLayout:
    repeat: Repeat
    search: Search | None
    rating: Questions
    questions: list[Question]
    iat: Iat | None
    closing: Questions | None
    demographics: list[Question]
    # The conditions that search for the item itself, and not for an unrelated term.
    searching_the_item: list[str]


@per_study
def paper_layout(study: Study) -> PaperLayout | None:
    """Return the parts of a study that has the paper's design, or None for any other."""
    top = [study.steps[key] for key in study.timeline]
    repeat = next((step for step in top if isinstance(step, Repeat)), None)
    if repeat is None or len(study.factors) != 1:
        return None
    inner, at = [study.steps[key] for key in repeat.steps], top.index(repeat) + 1
    kinds = [*(step.kind for step in top[:at] + inner), "end", *(step.kind for step in top[at:])]
    if not _SHAPE.fullmatch(" ".join(kinds) + " "):
        return None
    search = next((step for step in inner if isinstance(step, Search)), None)
    iat = next((step for step in top if isinstance(step, Iat)), None)
    rating, *closing = (step for step in inner + top if isinstance(step, Questions))
    questions, *demographics = ([study.questions[key] for key in step.questions] for step in (rating, *closing))
    same_for_all = [step for step in top + inner if step is not search and step.kind != "text"]
    if (
        any(step.when or step.variants for step in same_for_all)
        or any("." in key for step in top + inner for key in step.when)
        or not all(_fits_a_column(question) for asked in (questions, *demographics) for question in asked)
        or [wave.timeline for wave in study.waves] not in ([], [(iat.id,)] if iat else [])
    ):
        return None
    searches = {placed.condition.id: placed.step for placed in study.timelines if isinstance(placed.step, Search)}
    return PaperLayout(
        repeat=repeat,
        search=search,
        rating=rating,
        questions=questions,
        iat=iat,
        closing=closing[0] if closing else None,
        demographics=demographics[0] if demographics else [],
        searching_the_item=[key for key, step in searches.items() if not (step.term or step.terms)],
    )


def _fits_a_column(question: Question) -> bool:
    return question.is_single and not (question.is_check or RESERVED_IDS.fullmatch(question.id))
