"""The report's section on how far the image scores can be trusted: their intervals, and their other versions."""

import matplotlib.figure
import numpy as np
import pandas as pd

from analysis.compare import figures
from analysis.compare.figures import label
from analysis.compare.statistics import Results, measures, versions
from analysis.page import Block, Figure, Note, Table, apa


def blocks(scores: pd.DataFrame, results: Results) -> list[Block]:
    if "images_low" not in scores or scores["images_low"].isna().all():
        return [Note("This needs --images, with the counts of female and male faces that an export has.")]
    known = scores.dropna(subset="images_low")
    clear = int(((known["images_low"] > 0) | (known["images_high"] < 0)).sum())
    width = (known["images_high"] - known["images_low"]).median()
    return [
        f"The 95% interval of the image score leaves out 0 for {clear:,} of {len(known):,} categories, and its median "
        f"width is {apa.number(width)}. It is Wilson's interval for the share of male faces. With a manifest's ranks, "
        "it allows for faces that share a picture; without them, it takes each face to have its own. It is about "
        "pictures, and not about different people. categories.csv has them all.",
        _intervals(known),
        *_versions(scores, results),
    ]


def _intervals(known: pd.DataFrame) -> Figure:
    rows, remark = figures.some_rows(known.sort_values("images", kind="stable"))

    def draw(figure: matplotlib.figure.Figure) -> None:
        axes = figure.subplots()
        places, colour = np.arange(len(rows)), figures.COLOURS["images"]
        axes.hlines(places, rows["images_low"], rows["images_high"], color=colour, linewidth=1)
        axes.scatter(rows["images"], places, s=20, color=colour, marker=figures.SHAPES["images"])
        figures.name_rows(axes, rows)

    caption = f"The image scores in order, each with its 95% interval.{remark}"
    return Figure("image_intervals", caption, draw, (7.0, 1.0 + 0.15 * len(rows)))


def _versions(scores: pd.DataFrame, results: Results) -> list[Block]:
    if not (columns := versions(scores)):
        return [Note("The scores of the top 10, 20 and 100 results need --manifest, with the export's faces.csv.")]
    others = {f"r with {other}": other for other in measures(scores) if other != "images"}
    rows = []
    for column in columns:
        mean, difference = results[f"{column}.mean"], results[f"{column}.difference"]
        rows.append(
            {
                "Version": label(column),
                "n": mean.n,
                "Mean score": mean.estimate,
                "Mean difference": difference.estimate,
                "95% CI": apa.interval(difference.ci_low, difference.ci_high, 3),
                "r with all": results[f"{column}.vs_images"].estimate,
                **{heading: results[f"{column}.vs_{other}"].estimate for heading, other in others.items()},
            }
        )
    caption = (
        "Other versions of the image score. The difference is the version minus the score from all results of run 1. "
        "The top results are among those, which raises their correlation with them."
    )
    pairs = [("images", column, results[f"{column}.vs_images"]) for column in columns]
    return [
        Table("image_versions", caption, pd.DataFrame(rows), dict.fromkeys(["r with all", *others], apa.bounded)),
        figures.scatters("image_versions", "Each version against the score from all results of run 1.", scores, pairs),
    ]
