"""The Method section and the planned results, in APA style."""

from collections.abc import Iterator
from importlib.metadata import version
from math import isnan

from analysis.data.live import manuscript, references
from analysis.page import Result, apa
from analysis.report.findings import Findings
from analysis.report.manuscript import deviations, tasks
from analysis.report.manuscript.exclusions import turned_by_exclusions
from analysis.report.manuscript.participants import participants
from analysis.report.manuscript.record import Record, looks
from analysis.report.manuscript.results import results

Heading = manuscript.Heading


def methods(findings: Findings, record: Record) -> manuscript.Manuscript:
    data = findings.data
    blocks: list[manuscript.Block] = [manuscript.gap("resolve this warning") + f" {each}" for each in data.warnings]
    blocks += _method(findings, record)
    tables = sum(isinstance(block, manuscript.Table) for block in blocks)
    blocks += [Heading("Results", 1), *turned_by_exclusions(findings), *results(findings, tables + 1)]
    blocks += list(references(blocks, Heading("References", 1)))
    return manuscript.Manuscript(data.plan.title, blocks, data.simulated)


def _method(findings: Findings, record: Record) -> Iterator[manuscript.Block]:
    data, told = findings.data, record.method
    yield Heading("Method", 1)
    yield Heading("Participants")
    yield from participants(data, record)
    yield Heading("Design")
    yield told.design
    yield Heading("Materials")
    yield from told.materials
    if reliability := " ".join(_reliability(findings)):
        yield manuscript.Entry("Reliability", reliability)
    yield Heading("Procedure")
    yield from told.procedure
    for job, entry in told.coding.items():
        if data.labels is not None and (data.labels["job"] == job).any():
            yield manuscript.Entry(entry.name, " ".join([entry.text, *_agreement(findings, job)]))
        else:
            yield manuscript.Entry(entry.name, f"This job of the study file has no labels. {manuscript.gap('why not')}")
    yield Heading("Analysis")
    yield "The outcomes were:"
    yield told.outcomes
    yield from told.exclusions
    yield from told.tests
    yield f"The study was run with biaslab, and analysed with its version {version('biaslab')}."
    yield Heading("Preregistration and Deviations")
    yield f"{manuscript.gap('where the plan was registered, if it was')} {deviations.introduction(data, record)}"
    if found := deviations.deviations(data, record):
        yield manuscript.Bullets(found)
        yield manuscript.gap("the reason for each deviation")
    if looked := looks(record):
        yield f"{looked} {manuscript.gap('whether it did')}"


def _reliability(findings: Findings) -> Iterator[str]:
    data, plan = findings.data, findings.data.plan
    for measure in (each for each in plan.measures if each.wave == 1):
        if not isnan(alpha := findings.results.get(f"alpha.{measure.name}", Result()).estimate):
            yield f"Cronbach's α of “{measure.key.replace('_', ' ')}” was {apa.bounded(alpha)}."
    for sorting in plan.sortings:
        yield from tasks.account(data, sorting)


def _agreement(findings: Findings, job: str) -> Iterator[str]:
    assert findings.data.labels is not None
    labels = findings.data.labels
    sizes = labels[labels["job"] == job].groupby(["question", "item"]).size()
    yield f"In the data, a labelled item had {apa.number(sizes.mean())} valid labels on average."
    for coded in (each for each in findings.data.plan.coding if each.job == job):
        alpha = findings.results.get(f"agreement.{coded.id}.krippendorff_alpha", Result())
        if not isnan(alpha.estimate):
            about = f" for “{coded.question.replace('_', ' ')}”" * (coded.id != job)
            yield f"Over {apa.counted(alpha.n, 'item')}, Krippendorff's α{about} was {apa.bounded(alpha.estimate)}."
