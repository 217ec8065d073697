"""The report's statistics and its histogram, and numbers as APA style writes them."""

import io
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import stats

from iat.scoring import Floats


@dataclass(frozen=True)
class Test:
    """A mean or a difference of means, its 95% confidence interval, and its t test."""

    estimate: float
    low: float
    high: float
    t: float
    df: float
    p: float

    def __str__(self) -> str:
        p = "< .001" if self.p < 0.001 else "> .999" if self.p > 0.999 else f"= {bounded(self.p, 3)}"
        df = number(self.df, 1).removesuffix(".0")
        return f"95% CI [{number(self.low)}, {number(self.high)}], t({df}) = {number(self.t)}, p {p}"


def against_zero(d: Floats) -> Test | None:
    return _test(float(d.mean()), stats.ttest_1samp(d, 0)) if _varies(d) else None


def between(first: Floats, second: Floats) -> Test | None:
    """Welch's test."""
    if not (_varies(first) and _varies(second)):
        return None
    return _test(float(first.mean() - second.mean()), stats.ttest_ind(first, second, equal_var=False))


def histogram(d: Floats) -> str:
    """An SVG picture with a line at zero."""
    step = 0.05 if len(d) > 1000 else 0.1 if len(d) > 40 else 0.2
    reach = max(1.0, float(np.abs(d).max()))
    step *= math.ceil(reach / 3)
    bins = math.ceil(reach / step + 1e-9)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "iat", "font.size": 10}):
        figure = Figure(figsize=(6.5, 2.8), layout="constrained")
        axes = figure.subplots()
        axes.hist(d, (np.arange(-bins, bins + 1) * step).tolist(), color="#35618f", edgecolor="white")
        axes.axvline(0, color="black", linewidth=1, linestyle="--")
        axes.set(xlabel="D (positive: faster in the compatible blocks)", ylabel="People")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        picture = io.StringIO()
        figure.savefig(picture, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return picture.getvalue()[picture.getvalue().index("<svg") :]


def number(value: float, digits: int = 2) -> str:
    return "n/a" if math.isnan(value) else f"{value:z,.{digits}f}".replace("-", "−")


def bounded(value: float, digits: int = 2) -> str:
    """Without the zero before the point, for a figure that cannot pass 1."""
    text = number(value, digits)
    return text.replace("0.", ".", 1) if text.lstrip("−").startswith("0.") else text


def percent(share: float) -> str:
    return "n/a" if math.isnan(share) else f"{share:.1%}"


def _varies(values: Floats) -> bool:
    return len(values) > 1 and bool(np.ptp(values) > 1e-9)


def _test(estimate: float, result: Any) -> Test:
    low, high = result.confidence_interval()
    return Test(estimate, float(low), float(high), float(result.statistic), float(result.df), float(result.pvalue))
