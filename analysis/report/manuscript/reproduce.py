"""reproduce.R: a script that recomputes the primary tests from an export's tables, without biaslab."""

import json
from collections.abc import Iterable, Iterator
from importlib.resources import files

from analysis.data.analysis_plan import Comparison, Measure, Outcome, Plan
from iat.scoring import rule_of

_OPENING = """\
# Recomputes the primary tests of a biaslab study from the tables of its export, or of its open data:
#
#     Rscript reproduce.R EXPORT_FOLDER
#
# It prints them as CSV. `p_holm` is the p of primary.ID in the report's results.csv. The measures of each person and
# round are taken as exported. An adjusted test needs the package sandwich. The study's part is at the end.
{simulated}
export <- "export" # the folder, if none is given on the command line
"""
_CLOSING = """\
tests <- cbind(id = names(tests), do.call(rbind, tests))
tests$p_holm <- p.adjust(tests$p, "holm", n = nrow(tests))
tests$simulated <- as.integer(any(people$simulated == "1"))
write.csv(tests, stdout(), row.names = FALSE, na = "")
"""


def script(plan: Plan, *, simulated: bool) -> str:
    opening = _OPENING.format(simulated="#\n# SIMULATED DATA: it was written for a rehearsal.\n" * simulated)
    outcomes = {each.outcome.id: each.outcome for each in plan.primary}
    tests = ",\n".join(f"  {_text(each.id)} = or_empty({_test(plan, each)})" for each in plan.primary)
    parts = [
        opening,
        files("analysis.report.manuscript").joinpath("reading.R").read_text(encoding="utf-8"),
        "# ---- This study. ----\n",
        'analysed <- finished(1) & people$excluded == "0"',
        *(f"analysed[which({rule})] <- FALSE" for rule in _rules(plan)),
        "",
        *(f"outcome_{key} <- {_outcome(plan, outcome)}" for key, outcome in outcomes.items()),
        *(
            ['stopifnot("Run install.packages(\'sandwich\')" = requireNamespace("sandwich", quietly = TRUE))']
            * _adjusts(plan)
        ),
        f"\ntests <- list(\n{tests}\n)",
        _CLOSING,
    ]
    return "\n".join(parts)


def _adjusts(plan: Plan) -> bool:
    return any(each.method == "adjusted" for each in plan.primary)


def _rules(plan: Plan) -> Iterator[str]:
    if least := plan.min_median_round_seconds:
        yield f"median_round_seconds() < {least!r}"
    if plan.max_failed_checks is not None:
        yield f"as.numeric(people$failed_checks) > {plan.max_failed_checks}"
    yield from (f"flagged({_text(flag)})" for flag in plan.excluding_flags)


def _test(plan: Plan, comparison: Comparison) -> str:
    outcome, contrast = comparison.outcome, comparison.contrast
    if not contrast:
        return f"one_sample(outcome_{outcome.id}, against = {'NA' if outcome.against is None else outcome.against})"
    groups = f"outcome_{outcome.id}, first = {_texts(contrast.first)}, second = {_texts(contrast.second)}"
    if not outcome.covariates:
        return f"welch({groups})"
    covariates = (_by_person(plan, each) for each in outcome.covariates)
    return f"adjusted(\n    {groups},\n    covariates = list({', '.join(covariates)})\n  )"


def _outcome(plan: Plan, outcome: Outcome) -> str:
    measure, other = outcome.measure, outcome.minus
    if outcome.absolute and outcome.rounds:
        rounds = _by_round(measure)
        if other:
            less = _by_round(other) if other.rounds == outcome.rounds else _by_person(plan, other)
            rounds = f"minus({rounds}, {less})"
        return f"over_rounds({rounds}, abs)"
    value = " - ".join(_by_person(plan, each) for each in (measure, other) if each)
    return f"abs({value})" if outcome.absolute else value


def _by_person(plan: Plan, measure: Measure) -> str:
    cells = f"measure({_text(measure.name)}, {measure.wave})"
    if measure.options:
        return f"category({cells}, {_texts(measure.options)})"
    value = f"as.numeric({cells})"
    if measure.source == "sorting" and plan.max_iat_error_rate:
        rule = rule_of(measure.algorithm)
        within = f"from_ms = {rule.floor_ms:g}, to_ms = {rule.ceiling_ms:g}, lead_in = {rule.lead_in}"
        rate = f"error_rate({_text(measure.step)}, {measure.wave}, {within.replace('inf', 'Inf')})"
        return f"ifelse({rate} > {plan.max_iat_error_rate!r}, NA, {value})"
    return value


def _by_round(measure: Measure) -> str:
    return f"in_rounds({_text(measure.name)}, {measure.wave})"


def _vector(entries: Iterable[str]) -> str:
    """R reads a line of at most 4,096 bytes from a console."""
    parts = list(entries)
    lines = (", ".join(parts[at : at + 10]) for at in range(0, len(parts), 10))
    return "c(" + ",\n  ".join(lines) + ")"


def _texts(values: Iterable[str]) -> str:
    return _vector(map(_text, values))


def _text(value: str) -> str:
    """A string of R in plain ASCII, which means the same in any locale."""
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isascii() else f"\\U{{{ord(each):x}}}" for each in quoted)
