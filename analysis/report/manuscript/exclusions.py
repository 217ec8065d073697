"""The primary results that depend on the experimenter's own exclusions, for the first screen and for a paper."""

from collections.abc import Iterator
from math import isnan

from analysis.page import Result, apa
from analysis.report.findings import Findings
from analysis.stats.groups import ALPHA


def turned_by_exclusions(findings: Findings) -> Iterator[str]:
    """A sentence for each primary test whose conclusion is another with those whom the experimenter excluded."""
    holm = "Holm " * (len(findings.planned) > 1)
    for planned in findings.planned:
        comparison, digits = planned.comparison, planned.comparison.outcome.digits
        without, everyone = planned.result, findings.of("primary_with_excluded", comparison)
        if isnan(without.p) or isnan(everyone.p) or _conclusion(without) == _conclusion(everyone):
            continue
        interval = apa.interval(everyone.ci_low, everyone.ci_high, digits)
        count = int(findings.data.finishers["only_by_experimenter"].sum())
        yield (
            f"The conclusion for {comparison.outcome.label} ({comparison.name}) depends on the experimenter's "
            f"exclusion of {apa.counted(count, 'finisher')}, by no planned rule. With them the estimate is "
            f"{apa.number(everyone.estimate, digits)}, 95% CI {interval}, "
            f"{holm}{apa.p(everyone.p)}; without them it is {apa.number(without.estimate, digits)}, "
            f"{holm}{apa.p(without.p)}."
        )


def _conclusion(result: Result) -> int:
    """The sign of a significant test, or else 0."""
    return (1 if result.statistic > 0 else -1) if result.p < ALPHA else 0
