"""A measure: a value that a study gives for each participant and wave, named STEP.KEY."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf


@dataclass(frozen=True)
class Measure:
    """A number, or with `options` a category. A kind declares one with all that the export and the report need of it.

    `meaning` is for the codebook, and `phrase` names it in a sentence of the Methods.
    """

    step: str
    key: str
    meaning: str
    phrase: str = ""
    # Where its values come from, for the report's words: a `score`, an `answer`, a `pick`, a `sorting` or a `coding`.
    source: str = "score"
    options: tuple[str, ...] = ()
    # Its lowest and highest value, and the words at those ends.
    scale: tuple[float, float] = (-inf, inf)
    ends: tuple[str, str] | None = None
    # Its mean if nobody leant either way, which is what a mean is tested against by default.
    neutral: float | None = None
    # Whether it is a text that has no list of options. It is exported, and neither analysed nor published.
    is_text: bool = False
    # Of a computed value: the questions and the link's values that it may give away.
    derived_from: frozenset[str] = frozenset()
    # Whether it is a detail, such as how a task went, and is reported only if the plan names it.
    is_auxiliary: bool = False
    # Whether it may go into the open data. A question's measure may if the question may.
    is_public: bool = False

    # Of an answer: its question's id and prompt, the number of each option, and the statements that make its mean.
    question: str | None = None
    prompt: str = ""
    values: Mapping[str, float] = field(default_factory=dict, compare=False)
    statements: tuple[str, ...] = ()
    reverse: tuple[str, ...] = ()
    # Of one row of a question: its id. The key is then QUESTION.STATEMENT.
    statement: str | None = None
    # Of a check: the right answer.
    expect: frozenset[str] | float | None = None
    # Of a pick: the attribute, and its value, that count as 1.
    picks: tuple[str, str] | None = None
    # Of a D: the kind of task, its scoring, and the end of “a positive D means faster sorting with …”.
    task: str = ""
    algorithm: str = ""
    pairing: str = ""

    @property
    def name(self) -> str:
        return f"{self.step}.{self.key}"
