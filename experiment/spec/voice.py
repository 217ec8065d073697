"""The tense of a description, and the phrases that its parts share."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from math import prod

from experiment.common.manuscript.blocks import Entry, gap
from experiment.common.manuscript.phrases import counted, listed, name
from experiment.spec.expressions.tree import Node
from experiment.spec.expressions.words import in_words
from experiment.spec.factors import Condition, Factor
from experiment.spec.markup import plain
from experiment.spec.parts import When
from experiment.spec.study import Study
from experiment.spec.timeline import Placed
from experiment.spec.wording import PLACEHOLDER, fill, placeholders_in

_LONGEST_LIST = 60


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
        """Quote a text as participants read it, with its placeholders filled."""
        values = {**self.study.shared_values, **(condition.values if condition else {}), "item": "[item]"}
        piped = {key: f"[{name(key.rpartition('.')[2])}]" for key in placeholders_in(text)}
        return f"“{' '.join(fill(plain(text), piped | values).split())}”"

    def expression(self, tree: Node) -> str:
        """Put a condition or a computed value into words."""
        return in_words(tree, "is" if self.future else "was")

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

    def versions(self, step_id: str, title: str, describe: Callable[[Placed], str]) -> Iterator[Entry]:
        """Yield an entry for each description that a step has in some condition."""
        texts = {each.condition.id: describe(each) for each in self.study.timelines if each.step.id == step_id}
        for text in filter(None, dict.fromkeys(texts.values())):
            conditions = [self.study.condition(each) for each in texts if texts[each] == text]
            yield Entry(title + f" in {self.groups(conditions)}" * (len(conditions) < len(texts)), text)

    def list_entry(self, key: str) -> Entry:
        """Describe one of the study's lists."""
        items = self.study.lists[key]
        which = f": {listed(items)}" if len(items) <= _LONGEST_LIST else f", such as {listed(items[:5])}"
        return Entry(f"List “{name(key)}”", f"It {self['have/had']} {counted(len(items), 'item')}{which}.")

    def answered(self, placed: Placed) -> str:
        """Say that participants answer a step's questions."""
        if not (asks := [key for key in placed.step.asks if self.study.questions[key].fields]):
            return f"{self['read/read']} {listed(f'the note “{name(key)}”' for key in placed.step.asks)}"
        which = f" (step “{name(placed.step.id)}”)" * any(map(self.study.is_asked_twice, asks))
        questions = listed(f"“{name(key)}”" for key in asks)
        return f"{self['answer/answered']} the question{'s' * (len(asks) > 1)} {questions}{which}"

    @staticmethod
    def levels(factor: Factor, ids: Collection[str], joint: str = "and") -> str:
        return listed((level.label for level in factor.levels if level.id in ids), joint)


def factor_name(factor: Factor) -> str:
    return factor.label or name(factor.id)


def filled_in(text: str, what: str) -> str:
    """Return a value of the study file, or a gap to fill in if it is still a placeholder."""
    return gap(what) if PLACEHOLDER in text else text
