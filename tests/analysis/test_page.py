import json
import os
import time
from math import nan

import pandas as pd
import pytest

from analysis.page import Figure, Note, Page, Result, Section, Table, apa, provenance, results_frame, write_page
from iat.tables import TableError

HOSTILE = "=1+1 <script>alert(1)</script> $\\nope$"


def draw(figure):
    figure.subplots().set_title(HOSTILE)


def page(*blocks, **options):
    return Page(HOSTILE, [Section(HOSTILE, blocks)], **options)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (apa.number(-0.001), "0.00"),
        (apa.number(-1234.5), "−1,234.50"),
        (apa.number(nan), "—"),
        (apa.bounded(-0.456), "−.46"),
        (apa.bounded(1.0), "1.00"),
        (apa.p(0.0321), "p = .032"),
        (apa.p(0.0004), "p < .001"),
        (apa.p(0.0498), "p < .050"),
        (apa.p(1.0), "p > .999"),
        (apa.interval(-0.1, 0.3, within_one=True), "[−.10, .30]"),
        (apa.statistic("t", 1.2, 27.413), "t(27.41) = 1.20"),
        (apa.statistic("F", 1.2, 3, 1200), "F(3, 1200) = 1.20"),
    ],
)
def test_numbers_are_in_apa_form(shown, expected):
    assert shown == expected


def test_text_stays_text_in_the_page_the_tables_and_the_figures(tmp_path):
    frame = pd.DataFrame({HOSTILE: [HOSTILE, None], "n": [1200, 3], "M": [-0.123456789, nan]})
    blocks = [HOSTILE, "t(3) = 1.00, p < .001", Note(HOSTILE), Table("t", HOSTILE, frame), Figure("f", HOSTILE, draw)]
    html = write_page(page(*blocks), tmp_path).read_text()
    assert "<script" not in html
    assert '<i>t</i>(3) = 1.00</span>, <span class="statistic"><i>p</i> &lt; .001' in html
    assert '<td class="number">1,200</td><td class="number">−0.123</td>' in html
    assert (tmp_path / "tables/t.csv").read_text() == f"'{HOSTILE},n,M\n'{HOSTILE},1200,-0.123456789\n,3,\n"
    assert "$\\nope$" in (tmp_path / "figures/f.svg").read_text()
    assert (tmp_path / "figures/f.png").read_bytes().startswith(b"\x89PNG")


def test_simulated_data_is_marked_everywhere_and_the_page_is_repeatable(tmp_path):
    simulated = page(Figure("f", "", draw), simulated=True)
    html = write_page(simulated, tmp_path).read_text()
    assert "Simulated data" in html
    assert "Simulated data" in (tmp_path / "figures/f.svg").read_text()
    assert json.loads((tmp_path / "provenance.json").read_text())["simulated"]
    assert write_page(simulated, tmp_path).read_text() == html


def test_a_new_page_removes_the_earlier_one_s_files_and_no_others(tmp_path):
    write_page(page(Table("old", "", pd.DataFrame({"a": [1]}))), tmp_path)
    (tmp_path / "tables/mine.csv").write_text("a\n")
    write_page(page(), tmp_path)
    assert [path.name for path in (tmp_path / "tables").iterdir()] == ["mine.csv"]


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("name", ["report.html", "results.csv", "tables/old.csv", "tables/new.csv", "sample.csv"])
def test_a_file_that_the_user_wrote_or_edited_stops_a_new_page(tmp_path, name, older):
    frame, record = pd.DataFrame({"a": [1]}), tmp_path / "provenance.json"
    write_page(page(Table("old", "", frame)), tmp_path, {"results.csv": frame})
    (tmp_path / name).write_text("mine")
    if older:
        record.write_text(json.dumps({"simulated": False, "files": ["tables/old.csv"]}))
        os.utime(tmp_path / name, (time.time() + 100,) * 2)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    again = page(Table("new", "", frame)), tmp_path, {"results.csv": frame, "sample.csv": frame}
    with pytest.raises(TableError, match=f"would be lost: {name}\\. "):
        write_page(*again)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    (tmp_path / name).unlink()
    assert write_page(*again).exists()


def test_a_simulated_page_does_not_replace_a_real_one(tmp_path):
    write_page(page(simulated=True), tmp_path)
    real = write_page(page(), tmp_path).read_text()
    with pytest.raises(TableError, match="holds a report on real data"):
        write_page(page(simulated=True), tmp_path)
    assert (tmp_path / "report.html").read_text() == real


def test_a_name_cannot_leave_the_folder(tmp_path):
    with pytest.raises(ValueError, match="plain file name"):
        write_page(page(Table("../t", "", pd.DataFrame())), tmp_path)


def test_results_keep_every_digit_and_provenance_hashes_its_input(tmp_path):
    path = tmp_path / "results.csv"
    write_page(page(), tmp_path, {path.name: results_frame([Result("a", estimate=-1 / 3, n=4, df=3)])})
    assert path.read_text() == "id,estimate,se,statistic,p,n,ci_low,ci_high\na,-0.3333333333333333,,,,4,,\n"
    path.write_text("abc")
    assert provenance([path], seed=0)["SHA-256 of results.csv"].startswith("ba7816bf")
