"""One self-contained, printable HTML document, in the style that every biaslab report shares.

    from analysis.page import Figure, Note, Page, Result, Section, Table, apa, provenance, results_frame, write_page

    def draw(figure):                       # a matplotlib Figure, already styled
        figure.subplots().scatter(x, y, color=PALETTE[0])

    section = Section("The answer", [
        f"The two agree, r = {apa.bounded(r)}, {apa.p(p)}.",
        Note("Human judgements were not given."),
        Table("scores", "Scores by category.", frame, {"p": apa.p_value}),
        Figure("scores", "One point for each category.", draw),
    ])
    results = results_frame([Result("agreement", estimate=r, p=p, n=n)])
    write_page(Page("Title", [section], provenance=provenance(inputs=[path], seed=1)), out, {"results.csv": results})

All text is plain and is escaped here; statistical symbols, as in "t(12) = 1.20", are set in italics. Beside
report.html, `write_page` writes tables/NAME.csv, figures/NAME.svg, figures/NAME.png and provenance.json.
"""

from analysis.page import apa
from analysis.page.blocks import Block, Claim, Figure, Heading, Note, Page, Section, Table
from analysis.page.drawing import MARKERS, PALETTE
from analysis.page.origin import provenance
from analysis.page.results import Result, results_frame, write_csv
from analysis.page.writing import write_page

__all__ = [
    "MARKERS",
    "PALETTE",
    "Block",
    "Claim",
    "Figure",
    "Heading",
    "Note",
    "Page",
    "Result",
    "Section",
    "Table",
    "apa",
    "provenance",
    "results_frame",
    "write_csv",
    "write_page",
]
