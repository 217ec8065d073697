"""A page to read."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from experiment.spec.parts import Seconds, Words
from experiment.spec.step import TextStep
from experiment.spec.timeline import Placed
from experiment.spec.voice import Voice
from experiment.steps.kind import Kind


class Text(TextStep):
    """A page to read."""

    kind: Literal["text"]
    text: Words
    """What it says, in Markdown."""
    min_seconds: Seconds = Field(default=0, title="Least time, in seconds")
    """How long it must be open before the participant can go on."""


class TextKind(Kind[Text]):
    keys = Text
    template = "text"
    opening_heading = "instructions_title"

    def sentences(self, voice: Voice, step: Text, placed: Placed) -> Iterable[str]:
        return [f"they {voice['read/read']} a text"]
