"""The figures. A measure has the same colour and marker in all of them."""

import re
from collections.abc import Sequence
from math import ceil

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.compare.statistics import MEASURES, MEDIA, SIDES, Results, lean, measures
from analysis.page import MARKERS, PALETTE, Figure, Result, apa

COLOURS = dict(zip(MEASURES, (PALETTE[1], PALETTE[0], PALETTE[2], PALETTE[3]), strict=True))
SHAPES = dict(zip(MEASURES, MARKERS, strict=False))
SCALE = "Score, from female (−1) to male (1)"
PANELS_ACROSS = 3
MOST_ROWS = 60


def label(column: str) -> str:
    """A measure's name in a figure, such as 'Text' or 'Ratings (news)'."""
    kind, _, condition = column.partition(".")
    if kind == "images":
        condition = re.sub(r"\d+", r" \g<0>", condition)
    return f"{kind.capitalize()} ({condition})" if condition else kind.capitalize()


def scatters(name: str, caption: str, scores: pd.DataFrame, pairs: Sequence[tuple[str, str, Result]]) -> Figure:
    columns = 2 if len(pairs) == 4 else min(len(pairs), PANELS_ACROSS)
    rows = ceil(len(pairs) / columns)

    def draw(figure: matplotlib.figure.Figure) -> None:
        for place, (x, y, result) in enumerate(pairs, 1):
            axes = figure.add_subplot(rows, columns, place)
            both = scores[[x, y]].dropna()
            crowded = len(both) > 300
            axes.axline((0, 0), slope=1, color="#999999", linewidth=0.7, linestyle="--")
            axes.scatter(
                both[x],
                both[y],
                s=4 if crowded else 14,
                alpha=0.3 if crowded else 0.75,
                linewidths=0,
                rasterized=crowded,
            )
            axes.set(xlabel=label(x), ylabel=label(y), title=f"r = {apa.bounded(result.estimate)}, n = {result.n:,}")
            axes.set(xlim=(-1.08, 1.08), ylim=(-1.08, 1.08), xticks=(-1, 0, 1), yticks=(-1, 0, 1), aspect="equal")

    return Figure(name, caption, draw, (7.0, rows * (2.65 if columns == PANELS_ACROSS else 3.2)))


def distributions(scores: pd.DataFrame) -> Figure:
    shown = measures(scores)

    def draw(figure: matplotlib.figure.Figure) -> None:
        panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for axes, measure in zip(panels, shown, strict=True):
            values = scores[measure].dropna()
            axes.hist(values, np.linspace(-1, 1, 22), color=COLOURS[measure], edgecolor="white", linewidth=0.5)
            axes.axvline(values.mean(), color="black", linestyle="--", linewidth=1)
            axes.set(
                title=f"{label(measure)}: mean {apa.number(values.mean())}, n = {len(values):,}", ylabel="Categories"
            )
            axes.locator_params(axis="y", integer=True, nbins=3)
        panels[-1].set_xlabel(SCALE)

    caption = "How the scores of each measure are spread, over all of its categories. The dashed line is the mean."
    return Figure("distributions", caption, draw, (7.0, 0.6 + 1.25 * len(shown)))


def strengths(scores: pd.DataFrame, results: Results) -> Figure:
    def draw(figure: matplotlib.figure.Figure) -> None:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (side, sign) in zip(panels, SIDES.items(), strict=True):
            agreed = scores[(lean(scores, "text") == sign) & (lean(scores, "images") == sign)]
            for place, medium in enumerate(MEDIA):
                _box(axes, place, agreed[medium].abs(), COLOURS[medium])
            axes.set_xticks(range(len(MEDIA)), [label(medium) for medium in MEDIA])
            n = results[f"strength.images_vs_text.{side}"].n
            axes.set(title=f"Leaning {side} in both, n = {n:,}", ylim=(-0.04, 1.04), xlim=(-0.6, 1.6))
        panels[0].set_ylabel("Strength (absolute score)")

    caption = "Strength in text and in images. A box shows the quartiles, its whiskers the range, and a dot the mean."
    return Figure("strength", caption, draw, (7.0, 3.0))


def _box(axes: Axes, place: int, values: "pd.Series[float]", colour: str) -> None:
    if values.empty:
        return
    axes.boxplot(
        values,
        positions=[place],
        widths=0.5,
        whis=(0, 100),
        patch_artist=True,
        boxprops={"facecolor": colour, "alpha": 0.6},
        medianprops={"color": "black"},
    )
    axes.plot(place, values.mean(), "o", color="black", markerfacecolor="white", zorder=3)


def categories(scores: pd.DataFrame, against: str) -> Figure:
    """Draw a dot plot with a row for each category, sorted by one measure, and a marker for every measure."""
    shown = measures(scores)
    rows, remark = some_rows(scores[shown].dropna(subset=against).dropna(thresh=2).sort_values(against, kind="stable"))
    caption = f"The scores of each category, in the order of the {against}.{remark}"

    def draw(figure: matplotlib.figure.Figure) -> None:
        axes = figure.subplots()
        places = np.arange(len(rows))
        axes.hlines(places, rows.min(axis=1), rows.max(axis=1), color="#cccccc", zorder=1)
        for measure in shown:
            axes.scatter(
                rows[measure], places, s=20, color=COLOURS[measure], marker=SHAPES[measure], label=label(measure)
            )
        name_rows(axes, rows)
        figure.legend(loc="outside upper center", ncols=len(shown))

    return Figure(f"against_{against}", caption, draw, (7.0, 1.2 + 0.15 * len(rows)))


def some_rows(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """As many of the rows as a dot plot has room for, and what its caption should add."""
    if len(rows) <= MOST_ROWS:
        return rows, ""
    remark = f" Of {len(rows):,} categories, {MOST_ROWS} are shown, at even steps through that order."
    return rows.iloc[np.linspace(0, len(rows) - 1, MOST_ROWS).round().astype(int)], remark


def name_rows(axes: Axes, rows: pd.DataFrame) -> None:
    axes.axvline(0, color="#999999", linewidth=0.7, zorder=0)
    axes.set_yticks(np.arange(len(rows)), [name if len(name) <= 40 else name[:39] + "…" for name in rows.index])
    axes.set(xlabel=SCALE, xlim=(-1.05, 1.05), ylim=(-0.7, len(rows) - 0.3))
