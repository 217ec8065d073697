"""Figures with items as the unit."""

import re

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.data.analysis_plan import Outcome, Plan
from analysis.figures.marks import FAINT, legend_columns, rating_label, style


def item_means(plan: Plan, outcome: Outcome, means: pd.DataFrame, figure: Figure) -> None:
    """Plot each item's mean rating. `means` has the items in the order to draw, and a column for each condition."""
    axes, places = figure.subplots(), np.arange(len(means))
    axes.hlines(places, means.min(axis=1), means.max(axis=1), color=FAINT, linewidth=1, zorder=1)
    for condition in (key for key in plan.conditions if key in means):
        axes.scatter(means[condition], places, s=16, label=plan.conditions[condition], **style(plan, condition))
    if outcome.scale[0] < 0 < outcome.scale[1]:
        axes.axvline(0, color=FAINT, zorder=0)
    axes.set_yticks(places, [_short(str(item)) for item in means.index], fontsize=8)
    axes.set(ylim=(-0.8, len(means) - 0.2), xlabel=rating_label(outcome))
    axes.grid(axis="y", color="#eef0f3")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=legend_columns(plan))


def _short(name: str) -> str:
    name = re.sub(r"[\x00-\x1f]+", " ", name)  # an SVG with a control character does not open
    return name if len(name) <= 36 else name[:35] + "…"
