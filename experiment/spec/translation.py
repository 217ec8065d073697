"""A study's translation into one language, as it is stored."""

from functools import cached_property

from pydantic import Field

from experiment.spec.parts import Section

# How the key of a row begins if it translates a key of `[text]`.
PAGE_TEXT = "text."


class Row(Section):
    source: str
    translation: str


class Translation(Section):
    """The rows of a table of translations by their keys, and biaslab's own page texts in that language."""

    rows: dict[str, Row]
    supplied: dict[str, str] = Field(default_factory=dict)

    @cached_property
    def page_texts(self) -> dict[str, str]:
        own = {key: row.translation for key, row in self.rows.items() if key.startswith(PAGE_TEXT)}
        return self.supplied | {key.removeprefix(PAGE_TEXT): words for key, words in own.items()}

    @cached_property
    def by_source(self) -> dict[str, str]:
        return {row.source: row.translation for key, row in self.rows.items() if not key.startswith(PAGE_TEXT)}
