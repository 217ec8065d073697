"""docs/development.md tells how to add a kind of question and a kind of step. This follows it, in a copy."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest

from tests.lab import read_csv
from tests.studies import write_timeline

ROOT = Path(__file__).parents[3]
FILES = (
    "experiment/questions/stars.py",
    "templates/questions/stars.html",
    "experiment/steps/pledge.py",
    "templates/steps/pledge.html",
)
MEASURES = {"fun": "end.fun", "promised": "oath.given"}


def add_to_table(path, module, name, entry):
    source, count = re.subn(
        r"^KINDS\b.* = [({]", rf"from {module} import {name}\n\g<0>{entry}, ", path.read_text(), flags=re.MULTILINE
    )
    assert count == 1
    path.write_text(source)


@pytest.mark.slow
def test_a_module_a_template_and_a_line_add_a_kind_that_reaches_the_report(tmp_path):
    for folder in ("experiment", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    guide = (ROOT / "docs" / "development.md").read_text(encoding="utf-8").split("## Adding a kind")[1]
    for name, source in zip(FILES, re.findall(r"```(?:python|html)\n(.*?)```", guide, re.DOTALL), strict=True):
        assert f"`{name}`" in guide
        (tmp_path / name).write_text(source, encoding="utf-8")
    add_to_table(tmp_path / "experiment/questions/kinds.py", "experiment.questions.stars", "Stars", "Stars")
    add_to_table(
        tmp_path / "experiment/steps/kinds.py", "experiment.steps.pledge", "PledgeKind", '"pledge": PledgeKind()'
    )

    study = write_timeline(
        tmp_path,
        timeline=["twice", "end"],
        lists={"things": ["one", "two"]},
        steps={
            "twice": {"kind": "repeat", "over": "things", "steps": ["oath"]},
            "oath": {"kind": "pledge", "promise": "I will take care."},
            "end": {"kind": "questions", "questions": ["fun"]},
        },
        questions={"fun": {"kind": "stars", "prompt": "Was it fun?"}},
        analysis={"outcomes": [{"id": each, "label": each, "measure": name} for each, name in MEASURES.items()]},
    )
    environment = {"PATH": os.environ["PATH"], "BIASLAB_DATA": str(tmp_path / "data")}
    for arguments in (
        ["experiment.cli", "simulate", "--participants", "6", "--study", study],
        ["experiment.cli", "export", "--out", "export"],
        ["analysis.report", "export", "--out", "report"],
    ):
        subprocess.run([sys.executable, "-m", *arguments], cwd=tmp_path, env=environment, check=True)

    measures = read_csv(tmp_path / "export" / "measures.csv")
    stars = [int(row["answer"]) for row in read_csv(tmp_path / "export" / "answers.csv")]
    assert [float(row["end.fun"]) for row in measures] == stars
    assert [float(row["oath.given"]) for row in measures] == [1] * 6
    results = {row["id"]: row["estimate"] for row in read_csv(tmp_path / "report" / "results.csv")}
    assert (float(results["mean.fun"]), float(results["mean.promised"])) == pytest.approx((fmean(stars), 1))
    methods = (tmp_path / "report" / "methods.md").read_text(encoding="utf-8")
    assert "a rating of 1 to 5 stars" in methods
    assert "whether they promised" in methods
