"""A Methods paragraph that says how a group was scored. Its rules come from the algorithm that was applied."""

import math

from iat.report.figures import bounded, percent
from iat.results import Group, Results
from iat.scoring import FAST_MS, MAX_FAST_SHARE, Algorithm

_SOURCES = {
    "iat": "Greenwald, Nosek and Banaji (2003)",
    "brief_iat": "Nosek et al. (2014)",
    "single_iat": "Karpinski and Steinman (2006)",
}
_DIVISORS = {
    "treated": "all trials of both blocks",
    "unpenalised": "all trials of both blocks, taken before errors were replaced",
    "correct": "the correct trials of both blocks",
}


def paragraph(results: Results, group: Group) -> str:
    task, rule = results.sample.task, results.rule
    variant = f"the {results.algorithm.upper()} algorithm" if task == "iat" else "the algorithm"
    sentences = [
        "These data are simulated, wholly or in part." * ("1" in results.sample.columns.get("simulated", ())),
        f"The {results.sample.title} was scored in biaslab with {variant} of {_SOURCES[task]}.",
        _blocks(results),
        *_trials(rule),
        _errors(rule),
        _formula(rule),
        "A positive D means faster responses in the compatible blocks.",
        *_people(results, group),
    ]
    return " ".join(filter(None, sentences))


def _blocks(results: Results) -> str:
    usual = results.usual_lengths
    if len(usual) == 1:
        return f"Each pairing had one scored block, typically of {usual[0]} trials."
    if results.sample.task == "iat":
        return f"Each pairing had a practice and a critical block, typically of {usual[0]} and {usual[1]} trials."
    sizes = " or ".join(map(str, dict.fromkeys(usual)))
    return f"There were {len(usual)} pairs of a compatible and an incompatible block, typically of {sizes} trials each."


def _trials(rule: Algorithm) -> list[str]:
    dropped = [
        f"the first {rule.lead_in} trials of each block" * (rule.lead_in > 0),
        f"trials over {rule.ceiling_ms:,} ms" if math.isfinite(rule.ceiling_ms) else "trials without a response",
        f"trials under {rule.floor_ms} ms" * (rule.floor_ms > 0),
    ]
    sentences = [f"We dropped {' and '.join(filter(None, dropped))}."]
    if rule.fast_among:
        trials = "their trials" if rule.fast_among == "recorded" else "the remaining trials"
        sentences.append(
            f"Participants with more than {MAX_FAST_SHARE:.0%} of {trials} under {FAST_MS} ms were excluded."
        )
    if rule.clip_ms:
        low, high = rule.clip_ms
        sentences.append(
            f"Latencies under {low} ms were raised to {low} ms, and those over {high:,} ms lowered to {high:,} ms."
        )
    return sentences


def _errors(rule: Algorithm) -> str:
    if not (rule.penalty_ms or rule.penalty_sds):
        return "Errors kept their recorded latency."
    base = "correct trials" if rule.penalty_base == "correct" else "remaining trials"
    penalty = f"{rule.penalty_ms} ms" if rule.penalty_ms else f"{rule.penalty_sds} of their standard deviations"
    return f"An error’s latency was replaced by the mean of its block’s {base} plus {penalty}."


def _formula(rule: Algorithm) -> str:
    divisor = _DIVISORS[rule.sd_of]
    if rule.sd_of == "treated" and (rule.penalty_ms or rule.penalty_sds):
        divisor += ", taken after errors were replaced"
    quotient = f"the incompatible minus the compatible mean latency, divided by the standard deviation of {divisor}"
    return f"D was {quotient}." if rule.pairs == 1 else f"For each pair of blocks we took {quotient}; D was their mean."


def _people(results: Results, group: Group) -> list[str]:
    summary = group.summary
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in results.exclusions(group))
    unscored = f" and {summary.people - summary.scored:,} did not ({reasons})" if reasons else ""
    sentences = [
        f"Of {summary.people:,} participant{'s' * (summary.people > 1)}, {summary.scored:,} received a score{unscored}."
    ]
    if not summary.scored:
        return sentences
    if results.rule.min_accuracy:
        below = results.flag_counts(group).get("low accuracy", 0)
        sentences.append(
            f"We kept those under {results.rule.min_accuracy:.0%} correct in a block (n = {below:,}), "
            "the criterion of the R package implicitMeasures."
        )
    compatible, incompatible = map(len, results.by_order(group).values())
    sentences += [
        f"Of those scored, {compatible:,} had the compatible pairing first and {incompatible:,} the incompatible one.",
        f"Their error rate was {percent(summary.error_rate)}.",
    ]
    if not math.isnan(summary.reliability):
        sentences.append(
            f"Split-half reliability, with the Spearman–Brown correction, was {bounded(summary.reliability)}."
        )
    return sentences
