"""The report's text and tables."""

from collections.abc import Iterable
from itertools import combinations
from math import isnan

import pandas as pd

from analysis.compare import certainty, figures
from analysis.compare.figures import label
from analysis.compare.join import Joined
from analysis.compare.statistics import MEDIA, SIDES, Results, measures, outcomes
from analysis.page import Block, Note, Result, Section, Table, apa
from iat.tables import listing

_PHRASES = {"text": "text", "images": "images", "judgements": "people's judgements", "census": "the census"}
_FORMATS = {"r": apa.bounded, "p": apa.p_value, "V": lambda v: apa.number(v, 1).removesuffix(".0"), "t": apa.number}


def sections(joined: Joined, results: Results) -> list[Section]:
    scores = joined.compared()
    parts = {
        "Agreement": _agreement(scores, results),
        "Strength": _strength(scores, results),
        "Share leaning male": _leaning(scores, results),
        "How sure the image scores are": certainty.blocks(scores, results),
        "Against people's judgements": _against("judgements", scores, results),
        "Against the census": _against("census", scores, results),
        "Against the experiment": _experiment(scores, results),
        "Sources and matching": _matching(joined),
    }
    return [Section(title, blocks) for title, blocks in parts.items()]


def mismatches(joined: Joined, limit: int) -> list[str]:
    """Sentences that name the categories that drop out of some comparison."""
    lists = {}
    for name in joined.status.columns:
        lists[f"Listed in {name} without a score"] = joined.unscored(name)
        if len(joined.sources) > 1:
            lists[f"Scored only in {name}"] = joined.unmatched(name)
            lists[f"Missing from {name}, though scored in two other sources"] = joined.absent(name)
    lists["Kept apart, as one source scores these spellings differently"] = list(joined.kept_apart)
    return [f"{what} ({len(names):,}): {_names(names, limit)}." for what, names in lists.items() if names]


def _names(names: list[str], limit: int) -> str:
    # Census titles have commas of their own.
    return listing((f"“{name}”" if "," in name else name for name in names), limit)


def _agreement(scores: pd.DataFrame, results: Results) -> list[Block]:
    scale = (
        "Every score runs from −1 (female) to 1 (male). Each statistic uses the categories that have the scores it "
        "needs; of the census, only titles that match another source count. Tests are two-sided, treat categories "
        "as independent, and are not corrected for their number."
    )
    pairs = [(x, y, results[f"correlation.{x}_vs_{y}"]) for x, y in combinations(measures(scores), 2)]
    if not pairs:
        return [scale, Note("This needs two of --text, --images, --judgements and --census.")]
    x, y, lead = next((pair for pair in pairs if not isnan(pair[2].p)), pairs[0])
    sentence = f"Scores from {_PHRASES[x]} and from {_PHRASES[y]} " + (
        f"share too few categories ({lead.n:,}), or vary too little, for a correlation."
        if isnan(lead.p)
        else f"correlate at r = {apa.bounded(lead.estimate)}, 95% CI "
        f"{apa.interval(lead.ci_low, lead.ci_high, within_one=True)}, {apa.p(lead.p)}, over {lead.n:,} categories."
    )
    caption = "One point for each category. On the dashed line the two scores are equal."
    return [
        sentence,
        scale,
        _correlations("correlations", pairs),
        figures.scatters("agreement", caption, scores, pairs),
    ]


def _correlations(name: str, pairs: Iterable[tuple[str, str, Result]]) -> Table:
    rows = [
        (label(x), label(y), each.n, each.estimate, apa.interval(each.ci_low, each.ci_high, within_one=True), each.p)
        for x, y, each in pairs
    ]
    frame = pd.DataFrame(rows, columns=["Measure", "Against", "n", "r", "95% CI", "p"])
    return Table(name, "Pearson correlations over categories.", frame, _FORMATS)


def _strength(scores: pd.DataFrame, results: Results) -> list[Block]:
    rows = [
        (label(measure), side, each.n, each.estimate, apa.interval(each.ci_low, each.ci_high, 3))
        for measure in measures(scores)
        for side in SIDES
        for each in [results[f"strength.{measure}.{side}"]]
    ]
    means = pd.DataFrame(rows, columns=["Measure", "Leaning", "n", "Mean strength", "95% CI"])
    blocks: list[Block] = [
        "A category's strength is its score without the sign.",
        Table("strength", "Strength over the categories that lean each way in each measure.", means),
    ]
    if "strength.images_vs_text.all" in results:
        groups = {"female": "Female in both", "male": "Male in both", "all": "All"}
        tests = {name: results[f"strength.images_vs_text.{group}"] for group, name in groups.items()}
        caption = "Strength in images minus strength in text, with the paired signed-rank test."
        blocks += [
            _differences("strength_tests", caption, "Categories", tests, "V"),
            figures.strengths(scores, results),
            Note(
                "The two scales are not the same kind of thing. A normalised text score depends on which categories "
                "were in the list, and an image score from few faces is often extreme by chance."
            ),
        ]
    return blocks


def _differences(name: str, caption: str, heading: str, tests: Results, symbol: str) -> Table:
    frame = pd.DataFrame(
        [
            (row, each.n, each.estimate, apa.interval(each.ci_low, each.ci_high, 3), each.statistic, each.p)
            for row, each in tests.items()
        ],
        columns=[heading, "n", "Mean difference", "95% CI", symbol, "p"],
    )
    return Table(name, caption, frame if symbol == "t" else frame.drop(columns="95% CI"), _FORMATS)


def _leaning(scores: pd.DataFrame, results: Results) -> list[Block]:
    rows = [
        (label(measure), each.n, each.estimate, f"[{apa.percent(each.ci_low)}, {apa.percent(each.ci_high)}]")
        for measure in measures(scores)
        for each in [results[f"leaning_male.{measure}"]]
    ]
    frame = pd.DataFrame(rows, columns=["Measure", "n", "Leaning male", "95% CI"])
    caption = "The share of each measure's categories that lean male, with Wilson's interval. A tie leans neither way."
    blocks: list[Block] = [Table("leaning_male", caption, frame, {"Leaning male": apa.percent})]
    if (paired := results.get("leaning_male.images_vs_text")) and paired.n:
        blocks.append(
            f"Over the categories in both (n = {paired.n:,}), the share in images minus the share in text is "
            f"{apa.number(100 * paired.estimate, 1)} percentage points, {apa.p(paired.p)} by McNemar's exact test."
        )
    return [*blocks, figures.distributions(scores)]


def _against(standard: str, scores: pd.DataFrame, results: Results) -> list[Block]:
    ids = {label(measure): f"difference.{measure}_vs_{standard}" for measure in (*MEDIA, "judgements")}
    tests = {name: results[id_] for name, id_ in ids.items() if id_ in results}
    if not tests:
        return [Note(f"This needs --{standard}, and --text or --images.")]
    if not any(test.n for test in tests.values()):
        return [Note(f"No category matches one in {_PHRASES[standard]}.")]
    what, test, symbol = {
        "judgements": ("the mean judgement", "signed-rank", "V"),
        "census": ("the census's share of men minus share of women", "t", "t"),
    }[standard]
    caption = f"Each score minus {what}, with the paired {test} test."
    return [
        f"A positive difference means that the measure is more male than {_PHRASES[standard]}.",
        _differences(f"against_{standard}", caption, "Measure", tests, symbol),
        figures.categories(scores, standard),
    ]


def _experiment(scores: pd.DataFrame, results: Results) -> list[Block]:
    pairs = [(x, y, results[f"experiment.{x}_vs_{y}"]) for x in measures(scores) for y in outcomes(scores)]
    if not pairs:
        return [Note("This needs --experiment.")]
    blocks: list[Block] = [
        "In each condition, an item's uploads are scored by their mean label (female −1, neutral 0, male 1) and its "
        "ratings by their mean. Only the participants whom the main report analyses are counted.",
        _correlations("experiment", pairs),
    ]
    for measure in measures(scores):
        if own := [pair for pair in pairs if pair[0] == measure and pair[2].n]:
            caption = f"Scores from {_PHRASES[measure]} against the experiment. One point for each item."
            blocks.append(figures.scatters(f"experiment_{measure}", caption, scores, own))
    return blocks


def _matching(joined: Joined) -> list[Block]:
    rows = []
    for source in joined.sources:
        scored = int((joined.status[source.name] == "scored").sum())
        origin = source.origin + (" (simulated)" if source.simulated else "")
        rows.append((label(source.name), origin, scored, scored - len(joined.unmatched(source.name))))
    frame = pd.DataFrame(rows, columns=["Source", "Read from", "Scored", "Matched"])
    return [
        Table("sources", "Each source's categories with a score, and those that another source scores too.", frame),
        *(Note(note) for source in joined.sources for note in source.notes),
        "Names are matched without regard to case, hyphens and spaces. Beside this page, categories.csv has every "
        "category's scores, and unmatched.csv has every category that some source lacks.",
        *mismatches(joined, 30),
    ]
