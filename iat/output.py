"""What the command prints: a CSV row for each person, and a summary for a reader."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import TextIO

import numpy as np

from iat.design import TASKS
from iat.results import PAIRINGS, Group, Results
from iat.scoring import BLOCKS, FAST_MS, Floats
from iat.tables.spreadsheet import guard

_MAX_WARNINGS = 10


def write_scores(tasks: Sequence[Results], out: TextIO) -> None:
    """One task's people after another's. A column that only some of the tasks have is empty for the others."""
    tables = list(map(_columns, tasks))
    header = list(dict.fromkeys(name for table in tables for name in table))
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    for results, table in zip(tasks, tables, strict=True):
        empty = [""] * len(results.reasons)
        writer.writerows(zip(*(table.get(name, empty) for name in header), strict=True))


def describe(results: Results) -> str:
    """The summary, with a part for each wave and step if the file has those."""
    lines = [f"Read as {results.sample.layout}; scored {method(results)}.", lengths(results), *results.sample.notes]
    for group in results.groups:
        lines += [f"Wave {group.title}"] if group.title else []
        lines += [f"  {label:<38}{value:>10}" for label, value in _figures(results, group).items()]
    return "\n".join(lines + [f"Warning: {warning}" for warning in warnings(results)])


def warnings(results: Results) -> list[str]:
    found = results.warnings()
    more = len(found) - _MAX_WARNINGS
    return found[:_MAX_WARNINGS] + [f"there are {more:,} more warnings."] * (more > 0)


def method(results: Results) -> str:
    if results.sample.task != "iat":
        return f"as a {TASKS[results.sample.task].title}"
    return f"with {results.algorithm.upper()}" + ", with the SD before the penalty" * (results.rule.sd_of != "treated")


def lengths(results: Results) -> str:
    usual = results.usual_lengths
    if len(usual) == 1:
        return f"Each pairing has one block, mostly of {usual[0]} trials, so D has one part."
    if results.sample.task == "iat":
        return f"Most practice blocks have {usual[0]} trials, and most critical blocks {usual[1]}."
    return f"The blocks of the {len(usual)} pairs mostly have {' or '.join(map(str, dict.fromkeys(usual)))} trials."


def _columns(results: Results) -> dict[str, Iterable[str]]:
    sample, scores = results.sample, results.scores
    marks = np.column_stack(list(results.flags.values()))
    return {
        "participant": map(guard, sample.participants),
        "d": _cells(scores.d),
        "excluded": results.reasons,
        "flags": (" + ".join(compress(results.flags, own)) for own in marks.tolist()),
        **{name: _cells(values) for name, values in _parts(results).items()},
        "error_rate": _cells(scores.error_rate),
        "fast_rate": _cells(scores.fast_rate),
        "trials": map(str, scores.block_trials.sum(axis=1)),
        "timeouts": map(str, scores.timeouts),
        **{name: map(guard, cells) for name, cells in sample.columns.items()},
        "first_pairing": sample.first_pairing,
    }


def _parts(results: Results) -> dict[str, Floats]:
    """The D, the means and the SD of each pair of blocks."""
    scores = results.scores
    if results.sample.task == "iat":
        means = np.full((len(scores.d), len(BLOCKS)), np.nan)
        means[:, [1, 3] if results.rule.pairs == 1 else [0, 1, 2, 3]] = scores.block_means
        return {
            "d_practice": scores.d_practice,
            "d_critical": scores.d_critical,
            **{f"mean_{block}": column for block, column in zip(BLOCKS, means.T, strict=True)},
            "sd_practice": scores.sd_practice,
            "sd_critical": scores.sd_critical,
        }
    pairs = range(1, results.rule.pairs + 1)
    names = [f"{figure}_{pair}" for figure in ("d", *(f"mean_{each}" for each in PAIRINGS), "sd") for pair in pairs]
    return dict(zip(names, np.hstack([scores.pair_d, scores.block_means, scores.pair_sd]).T, strict=True))


def _figures(results: Results, group: Group) -> dict[str, str]:
    summary, rule = group.summary, results.rule
    flagged = np.any(list(results.flags.values()), axis=0)[results.scored(group)]
    counts = {
        "people": summary.people,
        "scored": summary.scored,
        **{f"unscored: {reason}": count for reason, count in results.exclusions(group)},
        "scored with flags": flagged.sum(),
        **{f"  {flag}": count for flag, count in results.flag_counts(group).items()},
        **{f"scored, {pairing} first": len(people) for pairing, people in results.by_order(group).items()},
    }
    figures = {}
    if rule.fast_among:
        figures[f"fast-responder rate (<{FAST_MS} ms)"] = summary.too_fast_rate
    if math.isfinite(rule.ceiling_ms):
        figures[f"timeout rate (>{rule.ceiling_ms} ms)"] = summary.timeout_rate
    if rule.floor_ms:
        figures[f"fast-trial rate (<{rule.floor_ms} ms)"] = summary.below_floor_rate
    figures |= {
        "error rate": summary.error_rate,
        "mean D": summary.mean_d,
        "SD of D": summary.sd_d,
        "split-half r": summary.split_half_r,
        "split-half reliability": summary.reliability,
        "alpha": summary.alpha,
    }
    if results.sample.task == "iat" and rule.pairs > 1:
        figures |= {"alpha, practice": summary.alpha_practice, "alpha, critical": summary.alpha_critical}
    shown = {label: "n/a" if math.isnan(value) else f"{value:.6f}" for label, value in figures.items()}
    return {label: str(count) for label, count in counts.items()} | shown


def _cells(values: Floats) -> Iterator[str]:
    return ("" if math.isnan(value) else repr(value) for value in map(float, values))
