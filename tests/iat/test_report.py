import re

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser
from statsmodels.stats.weightstats import CompareMeans

from tests.iat.helpers import d_scores, person, qualtrics_rows, refusal, run, write


def report(tmp_path, rows, *options):
    result = run(write(tmp_path / "survey.csv", rows), "--report", str(tmp_path / "page.html"), *options)
    page = LexborHTMLParser((tmp_path / "page.html").read_text(encoding="utf-8"))
    return result, page, " ".join(page.body.text(separator=" ").replace("−", "-").split())


def test_the_page_has_the_figures_of_the_scores(tmp_path):
    rows = qualtrics_rows([person(seed) for seed in range(13)])
    rows[-1][5] = ""
    result, page, text = report(tmp_path, rows, "--algorithm", "d6", "--sd-before-penalty")
    d = np.array(d_scores(result)[:12])
    orders = CompareMeans.from_data(d[0::2], d[1::2])
    (t, _, df), (low, high) = orders.ttest_ind(usevar="unequal"), orders.tconfint_diff(usevar="unequal")
    reliability = float(re.search(r"split-half reliability +(\S+)", result.stderr)[1])
    assert f"Mean D was {d.mean():.2f} (SD = {d.std(ddof=1):.2f}, n = 12)" in text
    assert f"95% CI [{low:.2f}, {high:.2f}], t({df:.1f}) = {t:.2f}" in text
    assert f"correction, was {reliability:.2f}".replace("0.", ".") in text
    assert "Not scored: missing block 1 7.7%" in text
    assert all(
        words in text for words in ("D6 algorithm", "under 400 ms", "plus 600 ms", "before errors were replaced")
    )
    assert page.css("figure svg")
    assert not page.css("script, link, img")


@pytest.mark.parametrize("scored", [0, 1])
def test_a_page_of_too_few_people_says_so_and_keeps_ids_as_text(tmp_path, scored):
    rows = qualtrics_rows([person(0)] * scored) + [["", "<script>x</script>", *[""] * 28]] * 2
    _, page, text = report(tmp_path, rows)
    assert "order effect cannot be tested" in text
    assert ("Nobody could be scored" in text) == (not scored)
    assert "<script>x</script>" in text
    assert not page.css("script")


@pytest.mark.parametrize("change", [lambda page: b"<p>My own page", lambda page: page.replace(b"D scores", b"Mine")])
def test_a_report_replaces_only_an_unedited_one(tmp_path, change):
    path = tmp_path / "page.html"
    report(tmp_path, qualtrics_rows([person(0)]))
    first = path.read_bytes()
    report(tmp_path, qualtrics_rows([person(0), person(1)]))
    assert path.read_bytes() != first
    path.write_bytes(change(first))
    assert "would be lost" in refusal(tmp_path / "survey.csv", "--report", str(path))
    assert path.read_bytes() == change(first)


def test_a_report_that_cannot_be_written_or_would_replace_data(tmp_path):
    source = write(tmp_path / "survey.csv", qualtrics_rows([person(0)]))
    assert "must end in .html" in refusal(source, "--report", str(source))
    assert "cannot be written" in refusal(source, "--report", str(tmp_path / "absent" / "page.html"))
