"""Figures with participants as the unit."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.data.analysis_plan import Comparison, Outcome
from analysis.data.dataset import Dataset, within
from analysis.figures.marks import FAINT, INK, axis_label, margin, style
from analysis.page import Result, apa

_MAX_VECTOR_POINTS = 300

Tests = Sequence[tuple[Comparison, Result]]


def estimates_height(tests: Tests) -> float:
    return 0.25 + 0.5 * len({each.outcome for each, _ in tests}) + 0.22 * len(tests)


def estimates(tests: Tests, figure: Figure) -> None:
    """Draw each estimate with its interval, in a panel for each outcome, since their units differ."""
    outcomes = list(dict.fromkeys(each.outcome for each, _ in tests))
    panels = [[test for test in tests if test[0].outcome == outcome] for outcome in outcomes]
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=[len(panel) for panel in panels])
    for axes, outcome, panel in zip(grid[:, 0], outcomes, panels, strict=True):
        _intervals(axes, panel, [each for each, _ in panel], 44)
        axes.set_title(axis_label(outcome.label, 70), fontsize=9, pad=3)


def _intervals(axes: Axes, tests: Tests, planned: Sequence[Comparison], width: int) -> None:
    axes.axvline(0 if tests[0][0].contrast else tests[0][0].outcome.against or 0, color=FAINT)
    for place, (comparison, test) in enumerate(tests):
        axes.plot([test.ci_low, test.ci_high], [place, place], color=INK)
        axes.plot(test.estimate, place, "o", color=INK, markerfacecolor=INK if comparison in planned else "white")
    axes.set_yticks(range(len(tests)), [_wrapped(each, width) for each, _ in tests])
    axes.set_ylim(len(tests) - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)


def _wrapped(comparison: Comparison, width: int) -> str:
    """A long name breaks between its groups."""
    if len(comparison.name) <= width or not comparison.contrast:
        return comparison.name
    first, second = comparison.contrast.labels
    return f"{fill(first, width)} −\n{fill(second, width)}"


def data_and_estimates(data: Dataset, outcome: Outcome, tests: Tests, figure: Figure) -> None:
    """Draw every participant's score by condition, and beside it the differences that were tested."""
    if not tests:
        _scores(figure.subplots(), data, outcome)
        return
    left, right = figure.subplots(1, 2, width_ratios=[5, 3])
    _scores(left, data, outcome)
    _intervals(right, tests, data.plan.planned, 18)
    right.set_xlabel("Adjusted difference" if outcome.covariates else "Difference")
    right.yaxis.tick_right()  # between the panels, a name would seem to belong to a condition
    right.locator_params(axis="x", nbins=4)


def _scores(axes: Axes, data: Dataset, outcome: Outcome) -> None:
    plan, rng, names = data.plan, np.random.default_rng(0), []
    for place, (condition, label) in enumerate(plan.conditions.items()):
        values, look = within(data.people, condition)[outcome.column].dropna(), style(plan, condition)
        y = place - 0.12 + rng.uniform(-0.17, 0.17, len(values))
        crowded = len(values) > _MAX_VECTOR_POINTS
        size, alpha = (5, 0.4) if crowded else (12, 0.45) if len(values) > 40 else (18, 0.6)
        axes.scatter(values, y, s=size, alpha=alpha, linewidths=0, rasterized=crowded, **look)
        axes.errorbar(values.mean(), place + 0.25, xerr=margin(values), color=INK, marker="o", markersize=4, capsize=2)
        names.append(fill(f"{label} (n\u00a0=\u00a0{apa.count(len(values))})", 24))
    if outcome.against is not None:
        axes.axvline(outcome.against, color=FAINT, zorder=0)
    axes.set_yticks(range(len(names)), names)
    axes.locator_params(axis="x", nbins=6)
    axes.set(ylim=(len(names) - 0.45, -0.5), xlabel=axis_label(outcome.label))
