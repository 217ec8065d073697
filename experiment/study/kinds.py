"""The keys of each kind of step that has pages. What each kind does is in its module in `experiment/steps/`."""

from collections.abc import Iterable
from itertools import chain, count
from random import Random
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self, cast

from pydantic import BeforeValidator, Field, model_validator

from experiment.study import limits
from experiment.study.hands import Need, least_dealt
from experiment.study.iat import BriefIat, Iat, SingleIat
from experiment.study.materials import Pool, fold
from experiment.study.measures import Measure
from experiment.study.parts import Count, Id, Ids, Number, Section, Words, undefined
from experiment.study.steps import Order, PageStep, References, Repeat

if TYPE_CHECKING:
    from experiment.study.model import Study
    from experiment.study.timeline import Placed

Seconds = Annotated[Number, Field(ge=0, le=3600)]
_Cell = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]


class _WithText(PageStep):
    text: Words | None = None
    """Markdown that stands at the top of the page."""

    def texts(self, study: "Study") -> Iterable[tuple[str, str]]:
        return [*super().texts(study), ("text", self.text or "")]


class Text(_WithText):
    """A page to read."""

    kind: Literal["text"]
    text: Words
    """What it says, in Markdown."""
    min_seconds: Seconds = 0
    """How long it must be open before the participant can go on."""


class Questions(_WithText):
    """A page of questions."""

    kind: Literal["questions"]
    questions: Ids
    """The ids of its questions."""
    shuffle: bool = False
    """Whether each participant gets the questions in an order of their own."""
    show_upload: Id | None = None
    """The id of an earlier search step. What was handed in there, in this round, stands above the questions."""

    @property
    def asks(self) -> tuple[str, ...]:
        return self.questions

    @property
    def looks_back(self) -> bool:
        return bool(self.show_upload)

    def references(self, study: "Study") -> References:
        return [*super().references(study), ("show_upload", [self.show_upload], study.steps_like(Search))]

    def problems(self, study: "Study", placed: "Placed") -> Iterable[str]:
        if self.show_upload and (cause := study.timelines.why_not_before(self.show_upload, placed)):
            yield f"show_upload: {cause}"


class Search(PageStep):
    """The participant searches the web, and hands in an image or a text."""

    alternatives: ClassVar[tuple[str, ...]] = ("term", "terms")

    kind: Literal["search"]
    searches: Ids
    """Ids from `[searches]`. Each participant is dealt one, and keeps it."""
    term: Words | None = None
    """What to search for. By default, the round's item."""
    terms: Id | None = None
    """The id of a list from which a term is dealt for each round."""
    practice_term: Words | None = None
    """In a repeat, a term for one practice search before the first round. It is not exported."""

    @model_validator(mode="after")
    def _one_source_of_terms(self) -> Self:
        if self.term and self.terms:
            raise ValueError("it can have term or terms, but not both")
        return self

    def references(self, study: "Study") -> References:
        return [("searches", self.searches, study.searches), ("terms", [self.terms], study.lists)]

    def texts(self, study: "Study") -> Iterable[tuple[str, str]]:
        return [*super().texts(study), ("term", self.term or "")]

    def fixed_texts(self) -> Iterable[tuple[str, str]]:
        return [("practice_term", self.practice_term or "")]

    def summary(self, study: "Study") -> str:
        term = f"one of {self.terms}" if self.terms else f"“{self.term}”" if self.term else "the item"
        return f"{' or '.join(self.searches)}, for {term}{'; a practice round' * bool(self.practice_term)}"

    def problems(self, study: "Study", placed: "Placed") -> Iterable[str]:
        if not placed.repeat and not (self.term or self.terms):
            yield "term: it is missing, and outside a repeat there is no item to search for"
        if not placed.repeat and self.practice_term:
            yield "practice_term: only a search inside a repeat has a practice round"
        if self.terms and len(study.lists[self.terms]) < placed.rounds:
            yield f"terms: {placed.rounds} rounds need as many terms, not {len(study.lists[self.terms])}"


class Draw(Section):
    """Some stimuli to draw for a page."""

    count: Count = Field(le=limits.STIMULI_ON_A_PAGE)
    """How many."""
    where: dict[str, _Cell] = Field(default_factory=dict)
    """The values that their attributes must have."""


class Show(_WithText):
    """Pictures in a grid or texts in a list, perhaps with a pick and questions on the same page."""

    kind: Literal["show"]
    stimuli: Id
    """The id of a pool. Inside a repeat, a pool with an `item` column gives only that item's rows."""
    draw: tuple[Draw, ...] = Field(default=(), max_length=limits.STIMULI_ON_A_PAGE)
    """What to draw, as `[{ count = 4, where = { gender = "woman" } }]`. By default, every row."""
    min_seconds: Seconds = 0
    """How long the stimuli must be on the screen before the participant can go on."""
    pick: bool = False
    """Whether the participant chooses one of them."""
    questions: Ids | None = None
    """The ids of questions that stand below them."""

    @property
    def asks(self) -> tuple[str, ...]:
        return self.questions or ()

    def needs(self, pool: Pool, item: str | None) -> list[Need]:
        """For each part of the draw, the ids of the eligible stimuli and how many of them to take."""
        if not self.draw:
            every = pool.matching({}, item)
            return [(every, max(1, len(every)))]
        return [(pool.matching(draw.where, item), draw.count) for draw in self.draw]

    def references(self, study: "Study") -> References:
        return [*super().references(study), ("stimuli", [self.stimuli], study.stimuli)]

    def texts(self, study: "Study") -> Iterable[tuple[str, str]]:
        rows = study.stimuli[self.stimuli].rows
        own = ((f"stimuli (the row {row.id})", row.text + row.alt) for row in rows if "{" in row.text + row.alt)
        return [*super().texts(study), *own]

    def summary(self, study: "Study") -> str:
        drawn = " + ".join(" ".join([str(draw.count), *draw.where.values()]) for draw in self.draw) or "all"
        return "; ".join(filter(None, [f"{drawn} from {self.stimuli}", "a pick" * self.pick, super().summary(study)]))

    def problems(self, study: "Study", placed: "Placed") -> Iterable[str]:
        pool = study.stimuli[self.stimuli]
        named = [fold(name) for draw in self.draw for name in draw.where]
        if unknown := list(undefined("draw", named, [*pool.attributes, "id", "item"])):
            return unknown
        items = study.lists[placed.repeat.over] if placed.repeat and pool.has_items else [None]
        causes = ((item, self._unclear(pool, item) or self._why_not(self.needs(pool, item))) for item in items)
        where = f" in the condition {placed.condition.id}" if self.variants else ""
        first = next(((item, cause) for item, cause in causes if cause), None)
        return [f"draw: {f'for “{first[0]}”' if first[0] else 'it cannot be met'}{where}: {first[1]}"] if first else []

    def _unclear(self, pool: Pool, item: str | None) -> str | None:
        """Name two values of the pool that one value in the study file would both draw."""
        for where in [draw.where for draw in self.draw] or [{}]:
            rows = [pool.by_id[card] for card in pool.matching(where, item)]
            for name in (*map(fold, where), *["item"] * bool(item)):
                if len(values := sorted({row.value_of(name) for row in rows})) > 1:
                    return f"“{values[0]}” and “{values[1]}” in the column {name} count as one value; rename one"
        return None

    def _why_not(self, needs: list[Need]) -> str | None:
        if (total := sum(size for _, size in needs)) > limits.STIMULI_ON_A_PAGE:
            return f"the page would have {total:,} stimuli, and the limit is {limits.STIMULI_ON_A_PAGE}"
        for number, (cards, size) in enumerate(needs):
            if len(cards) < size:
                where = self.draw[number].where if self.draw else {}
                wanted = "".join(f" with {name} = “{value}”" for name, value in where.items())
                return f"it takes {size}{wanted}, but {self.stimuli} has {len(cards)}"
        if least_dealt({}, needs, Random(0)) is None:
            return "its parts overlap, and there are too few stimuli to meet them all without showing one twice"
        return None

    def measures(self, study: "Study") -> Iterable[Measure]:
        own = study.stimuli[self.stimuli].categories if self.pick else ()
        for key, (attribute, value) in self.picks(study).items():
            if (attribute, value) in own:
                meaning = f"1 if the stimulus that was picked has the {attribute} “{value}”, and otherwise 0."
                yield Measure(self.id, key, meaning)

    def picks(self, study: "Study") -> dict[str, tuple[str, str]]:
        """Return the attribute and value that each pick measure counts, by its key, over the pools of all variants.

        Where two would get one key, as `a_b` and `a b` do, the one with a space is numbered from 2.
        """
        versions = study.versions_of(cast(Show, study.steps[self.id]))
        pairs = dict.fromkeys(pair for each in versions for pair in study.stimuli[each.stimuli].categories)
        plain = {pair: f"picked_{pair[0]}_{fold(pair[1])}" for pair in pairs}
        keys: dict[tuple[str, str], str] = {}
        for pair in sorted(pairs, key=lambda pair: (pair[1].count(" "), pair)):
            numbered = (key for number in count(2) if (key := f"{plain[pair]}_{number}") not in plain.values())
            keys[pair] = next(key for key in chain([plain[pair]], numbered) if key not in keys.values())
        return {keys[pair]: pair for pair in pairs}


AnyStep = Annotated[
    Text | Questions | Search | Show | Iat | BriefIat | SingleIat | Repeat | Order, Field(discriminator="kind")
]
