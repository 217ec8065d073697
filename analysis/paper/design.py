"""A study as the paper's tests see it: one factor, one rating in each round, and one IAT."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from analysis.data.analysis_plan import Contrast, Measure, Outcome, Plan
from analysis.data.dataset import Dataset
from analysis.paper import gender


@dataclass(frozen=True, kw_only=True)
class PaperPlan(Plan):
    """Its conditions are the levels of the paper's factor, and its contrasts are those of that factor."""

    explicit: Outcome | None  # takes the place of the paper's strength
    implicit: Measure | None
    follow_up: Measure | None
    coded: tuple[str, ...]  # conditions whose uploads are about the item, and so get labels

    @property
    def pairs(self) -> tuple[Contrast, ...]:
        """The contrasts that get the paper's tests: those between two single conditions."""
        return tuple(each for each in self.contrasts if len(each.conditions) == 2)

    @property
    def lead(self) -> Contrast | None:
        """The pair that the regressions report: the first between the baseline and another main condition."""
        suitable = (
            each for each in self.pairs if self.baseline in each.conditions and {*each.conditions} <= {*self.main}
        )
        return next(suitable, next(iter(self.pairs), None))

    @property
    def compares_uploads(self) -> bool:
        """Labels can be set beside ratings only if both run from one gender through zero to the other."""
        if not (self.lead and self.explicit and self.explicit.absolute and self.male_end):
            return False
        low, high = self.explicit.scale
        return low == -high and {*self.lead.conditions} <= {*self.coded}


@dataclass
class PaperData(Dataset):
    """Its participants also have d and d_follow_up, and its rounds rating, label, seconds, sex and d."""

    plan: PaperPlan


def paper_data(data: Dataset) -> PaperData | None:
    """Return the data in the paper's terms, pooled over any other factors. None if the study lacks its parts."""
    if not (parts := data.plan.paper):
        return None
    level_of, plan = parts.factor.level_of, paper_plan(data.plan)
    people = data.participants.assign(
        condition=data.participants["condition"].map(level_of),
        d=data.participants[plan.implicit.column] if plan.implicit else np.nan,
        d_follow_up=data.participants[plan.follow_up.column] if plan.follow_up else np.nan,
    )
    seconds = f"seconds:{parts.repeat}"
    rounds = data.ratings[data.ratings["wave"] == 1]
    sex = next((each.column for each in plan.demographics if each.measure.question == "sex"), None)
    rounds = rounds.assign(
        condition=rounds["condition"].map(level_of),
        rating=rounds[plan.explicit.measure.column] if plan.explicit else np.nan,
        seconds=rounds[seconds],
        # A table in the authors' layout has its own in each row, where they may be missing.
        sex=rounds.get("sex", rounds["participant"].map(people[sex]) if sex else np.nan),
        d=rounds.get("d", people["d"].reindex(rounds["participant"]).to_numpy()),
    )
    own: dict[str, Any] = {"plan": plan, "participants": people, "ratings": rounds}
    return PaperData(**{each.name: getattr(data, each.name) for each in fields(data)} | own)


def paper_plan(plan: Plan) -> PaperPlan:
    """Return the plan of a study that has the paper's parts, in the paper's terms."""
    assert plan.paper
    parts, factor = plan.paper, plan.paper.factor

    def levels(conditions: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.level_of[key] for key in conditions))

    rated = (each for each in plan.outcomes if (each.measure.step, each.measure.wave) == (parts.rating, 1))
    explicit = next((each for each in rated if each.measure.source == "answer" and not each.minus), None)
    scores = {each.wave: each for each in plan.sortings if each.step == parts.iat}
    contrasts = (each for each in plan.contrasts if each.factor == factor.id)
    changed: dict[str, Any] = {
        "conditions": factor.levels,
        "factors": (),
        "contrasts": tuple(replace(each, first=levels(each.first), second=levels(each.second)) for each in contrasts),
        "baseline": factor.level_of[plan.baseline],
        "main": levels(plan.main),
        "male_end": plan.male_end or (gender.male_end(*explicit.ends) if explicit and explicit.ends else 0),
    }
    return PaperPlan(
        **vars(plan) | changed,
        explicit=explicit,
        implicit=scores.get(1),
        follow_up=scores.get(2),
        coded=levels(parts.searching_the_item),
    )


def absent(plan: Plan) -> Iterator[str]:
    """Yield a sentence for each group of the paper's tests that the study does not get, with the reason."""
    if not plan.paper:
        yield f"The tests of Guilbeault et al. (2024) are not run, since {plan.why_no_paper}."
        return
    own = paper_plan(plan)
    if not own.pairs:
        yield f"There are no tests between conditions, since no contrast compares two levels of {plan.paper.factor.id}."
    if not own.explicit:
        yield f"There are no tests of the ratings, since no outcome is an answer on the page “{plan.paper.rating}”."
    elif not own.compares_uploads:
        yield (
            "Uploads are not set beside ratings. That needs two conditions that search for the item, and an outcome "
            "that is the absolute value of a scale from one gender through zero to the other."
        )
    if not own.implicit:
        yield "There are no implicit tests, since the first wave has no step of the kind iat."
    elif not own.follow_up:
        yield "There are no tests of a follow-up, since no second wave repeats the IAT."
