"""The report's section on how well the study measured: sorting tasks, scales, checks and coders."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from analysis import wording
from analysis.data.analysis_plan import Measure
from analysis.page import Block, Heading, Note, Section, Table, apa
from analysis.report.findings import Findings
from analysis.report.manuscript.tasks import accuracy
from analysis.report.quality import iat_id
from analysis.wording import capital, t_test, tested, waiting, with_interval
from iat.design import TASKS


def section(findings: Findings) -> Section:
    parts = _sorting_tasks(findings), _scales(findings), _checks(findings), _agreement(findings)
    return Section("How well it measured", [block for part in parts for block in part])


def _sorting_tasks(findings: Findings) -> Iterator[Block]:
    data = findings.data
    if data.plan.sortings and not data.fieldwork:
        yield Note("The IAT's reliability, error rate and order effect need the trials, which are in a biaslab export.")
    scored = [each for each in data.plan.sortings if each.column in data.iats and data.iats[each.column].scored]
    if scored:
        yield Heading("Sorting tasks")
        yield from (" ".join(_sorting_task(findings, each)) for each in scored)


def _sorting_task(findings: Findings, sorting: Measure) -> Iterator[str]:
    data, summary, key = findings.data, findings.data.iats[sorting.column], iat_id(findings.data.plan, sorting)
    who = (
        f"In the {TASKS[sorting.task].title} ({sorting.title}), participants" if len(data.iats) > 1 else "Participants"
    )
    yield f"{who} with a score pressed a wrong key in {apa.percent(summary.error_rate)} of the scored trials."
    yield from accuracy(data, sorting)
    if not isnan(summary.reliability):
        yield f"The split-half reliability of D, after Spearman–Brown, was {apa.bounded(summary.reliability)}."
    if tested(order := findings.results[f"{key}.order_effect"]):
        yield (
            f"D {wording.higher(order, 'those who had the compatible pairing first', 'the rest')}, "
            f"difference = {with_interval(order, 3)}, {t_test(order)}."
        )


def _scales(findings: Findings) -> Iterator[Block]:
    rows = [
        (measure.name, len(measure.statements), alpha.n, alpha.estimate)
        for measure in findings.data.plan.measures
        if measure.wave == 1 and (alpha := findings.results.get(f"alpha.{measure.name}")) and alpha.n
    ]
    if rows:
        frame = pd.DataFrame(rows, columns=["Scale", "Statements", "Complete answers", "Cronbach's α"])
        yield Heading("Scales")
        yield Table(
            "scales", "Internal consistency in the first wave, after reversing.", frame, {"Cronbach's α": apa.bounded}
        )


def _checks(findings: Findings) -> Iterator[Block]:
    rows = [
        (key.removeprefix("check."), test.n, test.estimate, test.p)
        for key, test in findings.results.items()
        if key.startswith("check.") and test.n
    ]
    if rows:
        frame = pd.DataFrame(rows, columns=["Check", "Answered", "Failed", "p"])
        caption = "Who failed a check in any wave, of all who answered it. A right second try is a pass."
        if len(findings.data.plan.conditions) > 1:
            caption += " The p-value tests whether that differs by condition."
        else:
            frame = frame.drop(columns="p")
        yield Heading("Checks")
        yield Table("checks", caption, frame, {"Failed": apa.percent, "p": apa.p_value})


def _agreement(findings: Findings) -> Iterator[Block]:
    rows = [
        (
            capital(key.replace(".", ": ")),
            each.items,
            each.raw,
            each.gwet_ac1,
            each.krippendorff_alpha,
            each.kappa,
            each.icc,
        )
        for key, each in findings.agreements.items()
        if each.items
    ]
    if rows:
        measures = ["Gwet's AC1", "Krippendorff's α", "Fleiss's κ", "ICC(1)"]
        frame = pd.DataFrame(rows, columns=["Job", "Items", "Raw agreement", *measures]).dropna(axis=1, how="all")
        caption = (
            "Agreement over the items with two or more valid labels. A coder who was added to break a tie between "
            "choices is left out, and identical uploads count once."
        )
        yield Heading("Agreement between coders")
        yield Table("agreement", caption, frame, dict.fromkeys(measures, apa.bounded) | {"Raw agreement": apa.percent})
    elif findings.agreements:
        yield waiting("a second label on an item, to measure agreement between coders")
