"""The `[coding.ID]` tables: jobs in which coders label uploads, collected faces or categories."""

from typing import Annotated

from pydantic import Field, StringConstraints
from pydantic.json_schema import SkipJsonSchema

from experiment.spec.materials import Medium
from experiment.spec.parts import Count, Id, Ids, Section, When, WordList, Words

# The items that come from the experimenter, and not from a search step.
FACES, CATEGORIES = "faces", "categories"
MAX_CODERS, MAX_BATCH = 100, 10_000


class CodingJob(Section):
    """A job for coders."""

    id: SkipJsonSchema[Id]
    of: Id
    """What is labelled: the id of a search step, or `faces` or `categories`."""
    questions: Ids
    """The ids of the choice, slider or number questions that coders answer about each item."""
    title: Words | None = None
    """Its name in the console. By default, its id."""
    coders: Count = Field(default=2, le=MAX_CODERS)
    """How many coders label each item. Once the job has been opened or has items, this is set in the console."""
    batch: Count = Field(default=50, le=MAX_BATCH)
    """How many items one coder labels. Once the job has been opened or has items, this is set in the console."""
    when: When = Field(default_factory=dict)
    """The levels whose uploads are labelled. By default, all."""
    medium: Medium | None = None
    """Only uploads of this medium are labelled."""
    guidance: Words | None = None
    """Advice that stands below each item."""
    keys: tuple[Annotated[str, StringConstraints(pattern=r"^[a-z1-9]$")], ...] = ()
    """In a job of one choice: the small letter or digit that answers with each option. By default, 1 to 9."""
    labels: WordList = ()
    """In a job of one choice: each option's `label` in labels.csv. By default, its value, or else its words."""
    replace: Words | None = None
    """In a job of one choice: an option that is recorded and then replaced by asking another coder, until it has been
    chosen `coders` times. A tie among the other options then brings no further coder."""

    @property
    def is_of_uploads(self) -> bool:
        return self.of not in (FACES, CATEGORIES)

    def column(self, question_id: str) -> str:
        """Return the name under which the result of a question is exported."""
        return f"{self.id}_{question_id}"
