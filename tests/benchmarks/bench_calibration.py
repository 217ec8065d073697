"""How often the report's tests reject when nothing is there, and how often its intervals cover what is."""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from analysis.data.dataset import Dataset, split, within
from analysis.data.live import bundled_plan
from analysis.data.plan import Comparison
from analysis.report import planned, quality
from analysis.report.models import effect_of_condition
from analysis.report.published import published_tests
from analysis.stats.groups import hedges_g, holm, welch
from analysis.stats.mixed import fit_crossed
from analysis.stats.permutation import permutation_test
from tests.analysis import factorial, synthetic

STUDIES, PARTICIPANTS = 2_000, 600
# Moderation by a number rejects about 6%, which 2,000 studies cannot tell from the limit of 6.5%.
MODERATION_STUDIES = 10_000
STRENGTH_EFFECT, D_EFFECT = 0.05, 0.08
PLAN = bundled_plan()
STRENGTH, LEAD = PLAN.explicit.column, PLAN.lead
# The rates that have no target, because the report does not lead with these tests.
AS_PUBLISHED = ("explicit_by_occupation.image_vs_news", "explicit_and_implicit.trend_by_rating")
AS_PUBLISHED += ("gendered_uploads.image_vs_news",)
# These assume equal variances, which the factorial studies do not have.
UNEQUAL = ("permutation.guess.any", "mixed.guess.any", "correlation.guess.later")
BY_PARTICIPANT = ("explicit_by_participant.image_vs_news", "explicit_by_participant.image_vs_control")
BY_PARTICIPANT += ("implicit_welch.image_vs_news", "implicit_welch.image_vs_control")
BY_PARTICIPANT += ("implicit_ranksum.image_vs_news", "explicit_and_implicit.by_participant")


def dataset(seed, **effects):
    """The invented study as the report holds it, with numbers for names, which is quicker."""
    rows = synthetic.rounds(PARTICIPANTS, seed, **effects)
    conditions = np.array(["image", "news_text", "control", "neutral_text"])
    rows = rows.assign(condition=pd.Categorical.from_codes(rows["condition"], conditions))
    rows[PLAN.explicit.measure.column] = rows["rating"]
    people = rows.groupby("participant")[["condition", "d", "d_follow_up"]].first()
    people = people.assign(finished=True, exclusion="", block=people.index // 4)
    return Dataset(PLAN, people, rows, source="", hashes={})


def models(data):
    return {
        "model.strength": effect_of_condition(within(data.rounds, *PLAN.main), STRENGTH, LEAD),
        "mixed.strength.image_vs_news": fit_crossed(data.rounds, STRENGTH).contrast(LEAD.first, LEAD.second),
    }


def rejections(seed):
    data = dataset(seed)
    published = dict(published_tests(data))
    p = {key: published[key].p for key in (*BY_PARTICIPANT, *AS_PUBLISHED)}
    p["any primary test, after Holm"] = min(holm([p[key] for key in BY_PARTICIPANT[:4]]))
    pair = within(data.people, *LEAD.conditions)
    test = permutation_test(pair[STRENGTH], pair["condition"].isin(LEAD.first), pair["block"], seed, permutations=999)
    p["permutation.strength.image_vs_news"] = test.p
    p |= {key: result.p for key, result in models(data).items()}
    return {key: value < 0.05 for key, value in p.items()}


def coverage(seed):
    data = dataset(STUDIES + seed, strength_effect=STRENGTH_EFFECT, d_effect=D_EFFECT)
    intervals = {key: (result, STRENGTH_EFFECT) for key, result in models(data).items()}
    for test in PLAN.primary:
        truth = STRENGTH_EFFECT if test.outcome.rounds else D_EFFECT
        intervals[f"welch.{test.id}"] = welch(*split(data.people, test.outcome.column, test.contrast)), truth
    intervals["hedges_g.d.image_vs_news"] = hedges_g(*split(data.people, "d", LEAD)), D_EFFECT / synthetic.SD_D
    return {key: result.ci_low <= truth <= result.ci_high for key, (result, truth) in intervals.items()}


def factorial_rejections(seed):
    """Nothing is there: the outcome's mean is 0 everywhere, and only its earlier value predicts it."""
    data = factorial.dataset(PARTICIPANTS, seed)
    plan, people = data.plan, data.people
    guess, any_dose = plan.outcomes[0], plan.contrasts[0]
    found = {key: result for key, result in planned.of_outcomes(data) if ".guess" in key}
    found |= quality.checks(data, seed)
    found["welch.guess.any"] = welch(*split(people, guess.column, any_dose))
    for contrast in plan.contrasts:
        found[f"adjusted.guess.{contrast.id}"] = planned.main_test(people, Comparison(guess, contrast))
    for each in (each for each in plan.moderators if each.options):
        found[f"moderation.guess.any.{each.name}"] = planned.moderated(people, guess, any_dose, each).test
    for model in plan.regressions:
        found |= {f"model.{model.id}.{term}": result for term, result in planned.regression(data, model).terms.items()}
    strata = people.groupby(["block", "factor:frame"]).ngroup()
    first = people["condition"].isin(any_dose.first)
    found["permutation.guess.any"] = permutation_test(people[guess.column], first, strata, seed, permutations=499)
    found["mixed.guess.any"] = fit_crossed(data.rounds, guess.column).contrast(any_dose.first, any_dose.second)
    return {key: result.p < 0.05 for key, result in found.items()}


def moderation_rejections(seed):
    data = factorial.dataset(PARTICIPANTS, seed)
    (age,) = (each for each in data.plan.moderators if not each.options)
    test = planned.moderated(data.people, data.plan.outcomes[0], data.plan.contrasts[0], age).test
    return {f"moderation.guess.any.{age.name}": test.p < 0.05}


def measure(title, study, low, high, studies=STUDIES):
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        outcomes = pool.map(study, range(studies), chunksize=20)
        rates = pd.DataFrame(list(track(outcomes, title, studies, console=Console(stderr=True), transient=True))).mean()
    print(f"{title}, in {studies:,} simulated studies of {PARTICIPANTS} (target {low:.1%} to {high:.1%})")
    met = rates.drop([*AS_PUBLISHED, *UNEQUAL], errors="ignore").between(low, high)
    for key, rate in rates.items():
        why = "as published" if key in AS_PUBLISHED else "assumes equal variances"
        verdict = f"{why}, no target" if key not in met else "met" if met[key] else "MISSED"
        print(f"  {key:44} {rate:6.1%} ± {np.sqrt(rate * (1 - rate) / studies):.1%}  {verdict}")
    return met.all()


if __name__ == "__main__":
    rejects = measure("Rejections with no effect", rejections, 0.035, 0.065)
    covers = measure("Coverage of a planted effect", coverage, 0.93, 0.97)
    crossed = measure("Rejections in an unbalanced factorial design", factorial_rejections, 0.035, 0.065)
    moderated = measure(
        "Moderation by a number in that design", moderation_rejections, 0.035, 0.065, MODERATION_STUDIES
    )
    sys.exit(0 if rejects and covers and crossed and moderated else 1)
