"""One self-contained page on the scores of a file."""

from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np

from iat import output
from iat.report import figures, methods
from iat.results import Group, Results
from iat.scoring import Floats


def render(tasks: Sequence[Results], files: Sequence[str]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("iat.report", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"number": figures.number, "bounded": figures.bounded, "percent": figures.percent}
    return environment.get_template("page.html").render(
        files=files,
        warnings=list(dict.fromkeys(warning for results in tasks for warning in output.warnings(results))),
        simulated=any("1" in results.sample.columns.get("simulated", ()) for results in tasks),
        parts=[_part(results, group) for results in tasks for group in results.groups],
    )


def _part(results: Results, group: Group) -> dict[str, Any]:
    d = results.scores.d[results.scored(group)]
    orders = {pairing: results.scores.d[people] for pairing, people in results.by_order(group).items()}
    title = results.sample.title
    return {
        "title": title[0].upper() + title[1:] + (group.title and f", wave {group.title}"),
        "reading": [
            f"Read as {results.sample.layout}; scored {output.method(results)}.",
            output.lengths(results),
            *results.sample.notes,
        ],
        "summary": group.summary,
        "histogram": figures.histogram(d) if len(d) else "",
        "quantiles": np.quantile(d, [0, 0.5, 1]) if len(d) else None,
        "test": figures.against_zero(d),
        "exclusions": results.exclusions(group),
        "flags": results.flag_counts(group),
        "orders": {pairing: _described(values) for pairing, values in orders.items()},
        "order_effect": figures.between(*orders.values()),
        "methods": methods.paragraph(results, group),
    }


def _described(d: Floats) -> tuple[int, float, float]:
    return len(d), float(d.mean()) if len(d) else np.nan, float(d.std(ddof=1)) if len(d) > 1 else np.nan
