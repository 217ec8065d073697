"""The model of a study with every kind of step and question, and reading a stored study into it."""

from functools import reduce
from operator import or_
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, create_model

from experiment.questions import kinds as question_kinds
from experiment.spec.parts import Id, with_ids
from experiment.spec.study import Resolved, Study
from experiment.spec.unchecked import build
from experiment.spec.wording import defaults_in
from experiment.steps import kinds as step_kinds


def _tables_of(key: str, models: Any) -> Any:
    """Redefine a key of Study as named tables, each of which has one of those models, by its `kind`."""
    one_of: Any = Annotated[reduce(or_, models), Field(discriminator="kind")]
    return Annotated[dict[Id, one_of], BeforeValidator(with_ids)], Study.model_fields[key]


StudyWithKinds = create_model(
    "Study",
    __base__=Study,
    __doc__=Study.__doc__,
    steps=_tables_of("steps", (kind.keys for kind in step_kinds.KINDS.values())),
    questions=_tables_of("questions", question_kinds.KINDS),
)


def load_resolved(resolved: Resolved) -> Study:
    """Return a stored study. No rule is checked again, so a stricter release cannot stop a running study.

    Only a key or a text that did not exist when the study was stored takes today's default.
    """
    text = defaults_in(resolved["language"]) | resolved["text"]
    study: Study = build(StudyWithKinds, resolved | {"text": text})
    return study
