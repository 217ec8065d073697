"""Writes a study's report as an analyst does, and opens it."""

from analysis.report.__main__ import main
from tests.lab import read_csv
from tests.server import run


def report(lab, page):
    out = lab.scratch / "report"
    done = run(lab.settings, "--out", out, command=main)
    assert done.exit_code == 0, done.output
    page.set_content((out / "report.html").read_text(encoding="utf-8"))
    return {row["id"]: row for row in read_csv(out / "results.csv")}
