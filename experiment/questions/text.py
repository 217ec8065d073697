"""The question of the kind `text`."""

from typing import ClassVar, Literal

from experiment.spec.question import Question


class FreeText(Question):
    """A box to type any text in."""

    is_free_text: ClassVar[bool] = True

    kind: Literal["text"]
