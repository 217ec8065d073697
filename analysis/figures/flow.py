"""The flow diagram, after CONSORT."""

from collections.abc import Mapping, Sequence
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from analysis.data.analysis_plan import Plan
from analysis.figures.marks import INK, style

_HEIGHT = 0.7  # of a box, where rows are 1 apart


def flow(plan: Plan, trunk: Sequence[str], aside: str, branches: Mapping[str, Sequence[str]], figure: Figure) -> None:
    """Draw the `trunk` boxes above a column of boxes for each condition, with `aside` beside the first box."""
    axes = figure.subplots()
    for row, text in enumerate(trunk):
        _box(axes, 0.5, row, 0.26, text, INK, arrow=row > 0)
    if aside:
        axes.annotate("", (0.69, 0), (0.63, 0), arrowprops={"arrowstyle": "->", "color": INK})
        _box(axes, 0.84, 0, 0.3, aside, INK, arrow=False)

    top, width = len(trunk), 1 / len(branches)
    fork = top - 0.55
    axes.plot([0.5, 0.5], [top - 1 + _HEIGHT / 2, fork], color=INK, linewidth=1)
    axes.plot([width / 2, 1 - width / 2], [fork, fork], color=INK, linewidth=1)
    for column, (condition, texts) in enumerate(branches.items()):
        name = f"{fill(plan.conditions[condition], 22)}\n" if len(branches) > 1 else ""
        for row, text in enumerate([name + texts[0], *texts[1:]]):
            colour, start = style(plan, condition)["color"], fork if row == 0 else None
            _box(axes, (column + 0.5) * width, top + row, min(0.92 * width, 0.3), text, colour, arrow=True, start=start)
    axes.set(xlim=(0, 1), ylim=(top + max(map(len, branches.values())) - 0.6, -0.4))
    axes.set_axis_off()


def _box(
    axes: Axes, x: float, y: float, width: float, text: str, colour: str, *, arrow: bool, start: float | None = None
) -> None:
    top = y - _HEIGHT / 2
    axes.add_patch(Rectangle((x - width / 2, top), width, _HEIGHT, fill=False, edgecolor=colour, linewidth=1.3))
    axes.text(x, y, text, ha="center", va="center", fontsize=8)
    if arrow:
        tail = y - 1 + _HEIGHT / 2 if start is None else start
        axes.annotate(
            "", (x, top), (x, tail), arrowprops={"arrowstyle": "->", "color": INK, "shrinkA": 0, "shrinkB": 0}
        )
