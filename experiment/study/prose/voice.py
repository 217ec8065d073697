"""The tense of a description, and the phrases that its parts share."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from math import prod

from experiment.common.manuscript.blocks import gap
from experiment.study.changes import PLACEHOLDER
from experiment.study.factors import Condition, Factor
from experiment.study.markup import plain
from experiment.study.model import Study
from experiment.study.parts import When
from experiment.study.wording import fill

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@dataclass(frozen=True)
class Voice:
    study: Study
    future: bool
    flags: Mapping[str, str]  # the meaning of each quality flag

    def __getitem__(self, verb: str) -> str:
        """`voice["see/saw"]` is “will see” or “saw”."""
        plain, past = verb.split("/")
        return f"will {plain}" if self.future else past

    @property
    def was(self) -> str:
        return self["be/was"]

    @property
    def were(self) -> str:
        return self["be/were"]

    def quote(self, text: str, condition: Condition | None = None) -> str:
        """A text as participants read it."""
        values = {**self.study.shared_values, **(condition.values if condition else {}), "item": "[item]"}
        return f"“{' '.join(fill(plain(text), values).split())}”"

    def groups(self, conditions: Collection[Condition]) -> str:
        """Name some conditions, by the factors that tell them from the rest if that is possible."""
        factors = self.study.factors
        levels = {factor.id: {condition.levels[factor.id] for condition in conditions} for factor in factors}
        if prod(map(len, levels.values())) != len(conditions):
            return f"the conditions {listed(f'“{each.label}”' for each in conditions)}"
        telling = [self.levels(each, levels[each.id]) for each in factors if len(levels[each.id]) < len(each.levels)]
        return f"the {' × '.join(telling)} condition{'s' * (len(conditions) > 1)}" if telling else "all conditions"

    def matching(self, when: When) -> str:
        return self.groups([condition for condition in self.study.conditions if condition.matches(when)])

    @staticmethod
    def levels(factor: Factor, ids: Collection[str], joint: str = "and") -> str:
        return listed((level.label for level in factor.levels if level.id in ids), joint)


def listed(parts: Iterable[str], joint: str = "and") -> str:
    """“a”, “a and b”, or “a, b, and c”."""
    *first, last = list(parts) or [""]
    return f"{', '.join(first)}{',' * (len(first) > 1)} {joint} {last}" if first else last


def counted(number: int, noun: str) -> str:
    """A count as APA writes it: in words below 10."""
    return f"{_NUMBERS[number] if number < len(_NUMBERS) else f'{number:,}'} {noun}{'s' * (number != 1)}"


def figure(number: float) -> str:
    return f"{number:,.10g}".replace("-", "−")


def name(key: str) -> str:
    """An id as words."""
    return key.removeprefix("about-").replace("_", " ")


def factor_name(factor: Factor) -> str:
    return factor.label or name(factor.id)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def filled_in(text: str, what: str) -> str:
    """A value of the study file, or a gap if it is still a placeholder."""
    return gap(what) if PLACEHOLDER in text else text
