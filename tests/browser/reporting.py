"""Writes a study's report as an analyst does, and opens it."""

import subprocess
import sys

from tests.lab import read_csv
from tests.server import environment


def report(lab, page):
    out = lab.scratch / "report"
    subprocess.run([sys.executable, "-m", "analysis.report", "--out", out], env=environment(lab.settings), check=True)
    page.set_content((out / "report.html").read_text(encoding="utf-8"))
    return {row["id"]: row for row in read_csv(out / "results.csv")}
