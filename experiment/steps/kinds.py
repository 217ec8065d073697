"""The table of kinds of step."""

from typing import Any

from experiment.steps.entry import ConsentKind, KeyboardKind
from experiment.steps.iat import BriefIatKind, IatKind, SingleIatKind
from experiment.steps.kind import Kind
from experiment.steps.questions import QuestionsKind
from experiment.steps.search import SearchKind
from experiment.steps.show import ShowKind
from experiment.steps.text import TextKind

KINDS: dict[str, Kind[Any]] = {
    "keyboard": KeyboardKind(),
    "consent": ConsentKind(),
    "text": TextKind(),
    "search": SearchKind(),
    "questions": QuestionsKind(),
    "show": ShowKind(),
    "iat": IatKind(),
    "brief_iat": BriefIatKind(),
    "single_iat": SingleIatKind(),
}
