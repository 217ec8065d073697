"""The figures of the paper's sections."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.data.analysis_plan import Contrast, Outcome, Plan
from analysis.data.dataset import within
from analysis.figures.marks import FAINT, INK, axis_label, mean_with_interval, rating_label, style
from analysis.page import apa
from analysis.stats.groups import varies


def upload_strength(plan: Plan, contrast: Contrast, strengths: pd.DataFrame, figure: Figure) -> None:
    """Plot each item's upload strength. `strengths` has a row for each item and a column for each condition."""
    axes = figure.subplots()
    axes.plot([0, 1], strengths.to_numpy().T, color=FAINT, linewidth=0.6, zorder=1)
    for place, condition in enumerate(strengths.columns):
        axes.scatter([place] * len(strengths), strengths[condition], s=18, alpha=0.7, **style(plan, str(condition)))
    axes.plot([0, 1], strengths.mean(), color=INK, linewidth=2.2, label="Mean over items")
    axes.set_xticks([0, 1], contrast.labels)
    axes.set(xlim=(-0.4, 1.4), ylim=(-0.03, 1.03), ylabel="Strength of uploads (|mean label|)")
    figure.legend(loc="outside upper right")


def uploads_and_ratings(plan: Plan, outcome: Outcome, cells: pd.DataFrame, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    for condition in (key for key in plan.conditions if key in set(cells["condition"])):
        own, look = within(cells, condition), style(plan, condition)
        for axes, x, y in ((left, own["label"], own["rating"]), (right, own["label_strength"], own["explicit"])):
            label = plan.conditions[condition] if axes is left else None
            axes.scatter(x, y, s=16, alpha=0.7, linewidths=0, label=label, **look)
            if len(x) > 2 and varies(x.to_numpy()):
                ends = [x.min(), x.max()]
                axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color=look["color"], linewidth=1.2)
    if outcome.ends and plan.male_end < 0:  # the cells' ratings have been turned
        outcome = replace(outcome, measure=replace(outcome.measure, ends=outcome.ends[::-1]))
    left.set(title="Direction", xlabel="Mean label (−1 = female, 1 = male)", ylabel=rating_label(outcome))
    right.set(title="Strength", xlabel="|Mean label|", ylabel=axis_label(outcome.label))
    figure.legend(loc="outside upper center", ncols=2)


def d_by_quartile(plan: Plan, outcome: Outcome, people: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    # Average ranks keep people with equal means in the same quartile.
    quartile = ((people["explicit"].rank() - 0.5) * 4 // len(people)).astype(int)
    for shift, condition in zip(_shifts(len(plan.main)), plan.main, strict=True):
        scores = within(people, condition)["d"]
        groups = [scores[quartile[scores.index] == number] for number in range(4)]
        look = style(plan, condition) | {"label": plan.conditions[condition], "linewidth": 1}
        mean_with_interval(axes, [number + shift for number in range(4)], groups, **look)
    axes.set_xticks(range(4), ["1 (lowest)", "2", "3", "4 (highest)"])
    axes.set(xlabel=f"Quartile of {outcome.label}", ylabel="Mean D")
    figure.legend(loc="outside right upper")


def d_by_wave(plan: Plan, returned: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    for shift, (condition, label) in zip(_shifts(len(plan.conditions)), plan.conditions.items(), strict=True):
        people = within(returned, condition)
        look = style(plan, condition) | {"label": f"{label} (n = {apa.count(len(people))})", "linewidth": 1}
        mean_with_interval(axes, [shift / 2, 1 + shift / 2], [people["d"], people["d_follow_up"]], **look)
    axes.set_xticks([0, 1], ["First session", "Follow-up"])
    axes.set(xlim=(-0.4, 1.4), ylabel="Mean D")
    figure.legend(loc="outside right upper")


def _shifts(count: int) -> list[float]:
    return [0.4 * (place - (count - 1) / 2) / count for place in range(count)]
