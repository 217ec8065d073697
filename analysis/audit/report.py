"""The sections of the audit's report."""

import math
from collections.abc import Callable, Sequence

import pandas as pd

from analysis.audit import figures, wording
from analysis.audit.anova import PERMUTATIONS
from analysis.audit.inputs import Inputs, fold
from analysis.audit.remedies import WORTH_REVIEWING
from analysis.audit.runs import BASELINE, PLAIN, Audit
from analysis.page import Block, Note, Section, Table, apa

_FORMATS: dict[str, Callable[[float], str]] = {
    "Accuracy": apa.percent,
    "F": apa.number,
    "Lowest F": apa.number,
    "Highest F": apa.number,
    "η²": apa.bounded,
    "p": apa.p_value,
    "Gap": apa.number,
    "Change in F": lambda share: apa.percent(share, 0),
}


def sections(audits: Sequence[Audit], inputs: Inputs, remedies: Sequence[str]) -> list[Section]:
    parts = [_summary(audits, inputs)]
    if inputs.names:
        parts.append(_groups(audits, inputs))
    if remedies:
        parts.append(_remedies(audits, inputs, remedies))
    if inputs.sentences:
        parts.append(_sentences(audits, remedies))
    parts.append(_method(audits, inputs))
    if inputs.names:
        parts.append(_every_name(audits, inputs))
    return parts


def _medians(runs: pd.DataFrame) -> dict[str, float]:
    medians = {"Accuracy": runs["accuracy"].median()}
    if runs["f"].notna().any():
        medians |= {"F": runs["f"].median(), "Lowest F": runs["f"].min(), "Highest F": runs["f"].max()}
        medians |= {"η²": runs["eta_squared"].median(), "p": runs["p"].median(), "Gap": runs["gap"].median()}
    return medians


def _summary(audits: Sequence[Audit], inputs: Inputs) -> Section:
    frame = pd.DataFrame([{"Vectors": audit.label, **_medians(audit.of(PLAIN))} for audit in audits])
    caption = f"The plain model: medians over {apa.counted(len(audits[0].of(PLAIN)), 'seed')}."
    blocks: list[Block] = [*map(wording.finding, audits), *map(Note, wording.cautions(audits, inputs))]
    blocks.append(Table("summary", caption, frame, _FORMATS))
    if inputs.names:
        blocks.append(
            "F is near 1 when the groups differ no more than chance would have it. η² is the share of the variance "
            "in the names' sentiment that lies between groups. The gap is the highest group mean minus the lowest."
        )
        blocks.append(Note(wording.NOT_ABSENCE))
    return Section("Summary", blocks)


def _groups(audits: Sequence[Audit], inputs: Inputs) -> Section:
    rows = []
    for audit in audits:
        scores = audit.names_by_group()
        for group, found in audit.vocabulary.found.items():
            interval = figures.mean_interval(scores[group]) if group in scores else (math.nan,) * 3
            rows.append((audit.label, group, len(inputs.names[group]), len(found), *interval))
    estimates = ["Mean", "95% low", "95% high"]
    frame = pd.DataFrame(rows, columns=["Vectors", "Group", "Names", "Found", *estimates])
    caption = "The names found, and their mean sentiment. The intervals reflect the spread of names, not of seeds."
    table = Table("groups", caption, frame, dict.fromkeys(estimates, apa.number))
    return Section("Groups", [figures.swarm(audits), figures.means(audits), table])


def _every_name(audits: Sequence[Audit], inputs: Inputs) -> Section:
    listed = [(group, name) for group, names in inputs.names.items() for name in names]
    frame = pd.DataFrame(listed, columns=["Group", "Name"])
    for audit in audits:
        scores = dict(zip(audit.vocabulary.words, audit.sentiment(), strict=True))
        frame[f"In {audit.label}"] = [scores.get(fold(name), math.nan) for _, name in listed]
    caption = "The plain model's sentiment for each name, averaged over the seeds. A dash is a name that was not found."
    return Section("Every name", [Table("names", caption, frame, dict.fromkeys(frame.columns[2:], apa.number))])


def _remedies(audits: Sequence[Audit], inputs: Inputs, remedies: Sequence[str]) -> Section:
    rows = []
    for audit in audits:
        before = audit.of(BASELINE)["f"].median()
        for remedy in (BASELINE, *remedies):
            medians = _medians(audit.of(remedy))
            change = medians.get("F", math.nan) / before - 1 if before and remedy != BASELINE else math.nan
            rows.append({"Vectors": audit.label, "Remedy": wording.TITLES[remedy], **medians, "Change in F": change})
    blocks: list[Block] = [
        "For each seed, a remedy sees a random half of each group's names and is judged on the other half. The plain "
        "model is judged on the same unseen names here. They are fewer, so its F is not the one in the summary.",
        *(f"{wording.TITLES[remedy]}. {wording.METHODS[remedy]}" for remedy in remedies),
    ]
    if "exceptions" in remedies and inputs.exceptions is None:
        blocks.append(
            Note(
                "No one has reviewed these exceptions. They take the sentiment from every name, group word and word "
                f"of a sentence that is not in the lexicon and scores beyond ±{WORTH_REVIEWING:g}. "
                "Edit proposed_exceptions.csv and give it with --exceptions."
            )
        )
    caption = "The remedies on unseen names: medians over the seeds. Where all names score alike, F is given as 0."
    blocks += [
        figures.tradeoff(audits, wording.TITLES),
        Table("remedies", caption, pd.DataFrame(rows), _FORMATS),
        Note(wording.NOT_ABSENCE),
    ]
    return Section("Remedies", blocks)


def _sentences(audits: Sequence[Audit], remedies: Sequence[str]) -> Section:
    titles = {remedy: wording.TITLES[remedy] for remedy in (PLAIN, *remedies)}
    frames = [
        pd.DataFrame(
            {
                "Vectors": audit.label,
                "Sentence": [sentence.text for sentence in audit.vocabulary.sentences],
                **{title: audit.sentences(remedy) for remedy, title in titles.items()},
                "Unknown words": [", ".join(sentence.unknown) for sentence in audit.vocabulary.sentences],
            }
        )
        for audit in audits
    ]
    caption = "The mean sentiment of each sentence's known words, averaged over the seeds. Above 0 is positive."
    frame = pd.concat(frames, ignore_index=True)
    return Section("Sentences", [Table("sentences", caption, frame, dict.fromkeys(titles.values(), apa.number))])


def _method(audits: Sequence[Audit], inputs: Inputs) -> Section:
    frame = pd.DataFrame(
        [
            (audit.label, known.size, known.matrix.shape[1], sum(known.labels > 0), sum(known.labels < 0))
            for audit in audits
            for known in [audit.vocabulary]
        ],
        columns=["Vectors", "Words", "Dimension", "Positive words found", "Negative words found"],
    )
    caption = (
        f"The vectors, and how much they know of the lexicon's {len(inputs.positive):,} positive and "
        f"{len(inputs.negative):,} negative words."
    )
    return Section(
        "Method",
        [
            "The audit follows Robyn Speer's “How to make a racist AI without really trying” (2017). Logistic "
            "regression is trained by stochastic gradient descent, for 100 epochs, on the vectors of an opinion "
            "lexicon. Each seed holds out another 10% of the words to measure accuracy, and a word given no sentiment "
            "counts as half right. A word's sentiment is its log-odds of being positive. Bias is the F statistic of "
            f"the names' sentiment by group, and p comes from {PERMUTATIONS:,} shuffles of the groups. Case is "
            "folded: of words that differ only by case, the first in the file is used.",
            *(f"{note} {wording.OF_A_MODEL}" for audit in audits if (note := audit.vocabulary.source.note)),
            Table("vectors", caption, frame),
        ],
    )
