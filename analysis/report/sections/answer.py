"""The report's opening screen: the question, the answer with its interval, one figure, and the sample."""

from collections.abc import Iterator, Sequence
from functools import partial

from analysis import wording
from analysis.data.analysis_plan import Contrast, Outcome, Plan
from analysis.data.dataset import AT_WORK, Dataset
from analysis.figures.conditions import estimates, estimates_height
from analysis.page import Block, Claim, Figure, Note, Section, apa
from analysis.report.findings import Findings, Planned
from analysis.report.manuscript.exclusions import turned_by_exclusions
from analysis.report.samples import AUTOMATED
from analysis.report.sections import robustness
from analysis.stats.groups import ALPHA
from analysis.wording import FEW_PEOPLE, groups_of, listed, tested, waiting, with_interval

_TITLE = "The answer"


def section(findings: Findings, deviations: Sequence[str] = (), looks: str = "") -> Section:
    data, plan = findings.data, findings.data.plan
    blocks: list[Block] = [Note(note) for note in (*data.notes, looks) if note]
    if deviations:
        blocks.append(
            Note(f"This analysis has {apa.counted(len(deviations), 'deviation')} from the plan, listed below.")
        )
    if data.people.empty:
        return Section(_TITLE, [*blocks, waiting("the first participant who finishes and is not excluded")])
    if not plan.primary:
        blocks += ["The study file names no primary test, so all below is exploratory.", _sample(data)]
        return Section(_TITLE, [*blocks, *_automation(findings)])

    blocks.append(" ".join([*_questions(plan), _overview(findings)]))
    blocks += [_verdict(data, each) for each in findings.planned]
    blocks += map(Note, turned_by_exclusions(findings))
    if done := [(each.comparison, each.unadjusted) for each in findings.planned if tested(each.result)]:
        caption = f"The {'primary' if plan.unplanned else 'planned'} estimates, with 95% intervals."
        blocks.append(Figure("primary", caption, partial(estimates, done), (7, estimates_height(done))))
    blocks.append(f"{_sample(data)} All other tests are exploratory.")
    return Section(_TITLE, [*blocks, *_cautions(findings), *_automation(findings)])


def _questions(plan: Plan) -> Iterator[str]:
    """Outcomes that have the same contrasts share a sentence."""
    contrasts: dict[Outcome, tuple[Contrast | None, ...]] = {}
    for test in plan.primary:
        contrasts[test.outcome] = (*contrasts.get(test.outcome, ()), test.contrast)
    for shared in dict.fromkeys(contrasts.values()):
        outcomes = [outcome for outcome, own in contrasts.items() if own == shared]
        if between := ", or ".join("between {} and {}".format(*each.labels) for each in shared if each):
            yield f"Is there a difference in {' or '.join(each.label for each in outcomes)} {between}?"
            continue
        for each in outcomes:
            if each.against is None:
                yield f"What is the mean of {each.label}?"
            else:
                yield f"Does the mean of {each.label} differ from {each.against_text}?"


def _overview(findings: Findings) -> str:
    tests = [each.result for each in findings.planned]
    found, pending = sum(test.p < ALPHA for test in tests), sum(not tested(test) for test in tests)
    if pending == len(tests):
        return "No primary test can be run" + " yet" * (not any(test.se > 0 for test in tests)) + "."
    if len(tests) == 1:
        return ""
    return (
        f"Of the {len(tests)} primary tests, {found or 'none'} found a significant difference after Holm's "
        f"correction{f', and {pending} cannot be run yet' if pending else ''}."
    )


def _verdict(data: Dataset, planned: Planned) -> Block:
    comparison, result = planned.comparison, planned.result
    if not comparison.contrast and comparison.outcome.against is None:
        mean = f" It was {with_interval(result, comparison.outcome.digits)}." * (result.se > 0)
        return Note(f"The study file has no value to test the mean of {comparison.outcome.label} against.{mean}")
    if not tested(result):
        sizes = (f"{name} (now {len(group)})" for name, group in groups_of(data, comparison).items())
        return Note(
            f"The test of {comparison.outcome.label} is waiting for more participants, with scores that vary, in "
            f"{listed(sizes)}."
        )
    estimate = f"{wording.ESTIMATES[comparison.method]} = {with_interval(result, comparison.outcome.digits)}"
    holm = "Holm " * (len(data.plan.primary) > 1)
    role = wording.role(data.plan, comparison)
    return Claim(wording.verdict(comparison, result), f"{estimate}, {holm}{apa.p(result.p)}.", role)


def _sample(data: Dataset) -> str:
    text = f"The analysis covers {apa.counted(len(data.people), 'participant')}"
    if not data.fieldwork:
        return f"{text}."
    everyone, screened = data.randomised(*data.plan.conditions), int(data.participants["screened_out"].sum())
    lost = {
        "withdrew": everyone - len(data.participants),
        "screened out": screened,
        AT_WORK: data.at_work(*data.plan.conditions),
        "not finished": int((data.why_left_out == "did not finish").sum()),
        "excluded": len(data.finishers) - len(data.people),
    }
    why = ", ".join(f"{apa.count(count)} {reason}" for reason, count in lost.items() if count)
    return f"{text}, of {apa.count(everyone)} {wording.entered(data.plan)}{f' ({why})' if why else ''}."


def _cautions(findings: Findings) -> Iterator[Note]:
    done = (each.comparison for each in findings.planned if tested(each.result))
    smallest = {each: min(map(len, groups_of(findings.data, each).values())) for each in done}
    if any(size < FEW_PEOPLE for size in smallest.values()):
        yield Note(f"Some of these groups have under {FEW_PEOPLE} people, so the tests are rough guides.")
    if any(each.unadjusted.p < ALPHA <= each.result.p for each in findings.planned):
        yield Note(
            "The intervals have no correction, so one can show a difference although Holm's p is not significant."
        )
    if "attrition" in findings.results and findings.results["attrition"].p < ALPHA:
        yield Note("Drop-out differed between conditions, which can bias every comparison. Robustness has Lee bounds.")


def _automation(findings: Findings) -> Iterator[Note]:
    data = findings.data
    if data.flags and (count := int(data.flags.any_of(data.people, data.flags.of_automation).sum())):
        text = f"Of those analysed, {apa.count(count)} showed a sign of automation; see “Quality flags”."
        if any(tested(each.result) for each in findings.planned):
            text += f" The primary tests were repeated without them. {robustness.changed_in(findings, [AUTOMATED])}"
        yield Note(text)
