import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from click.testing import CliRunner
from scipy import stats

from analysis.compare.__main__ import main
from analysis.text.__main__ import main as score_text

FILES = {
    "text.csv": """category,raw,normalized
nurse,-0.3,-1
poet,-0.05,0
editor-in-chief,0.1,0
pilot,0.2,1
'=<b>$x^$,0.15,0.5
harpist,,
""",
    "face_categories.csv": """category,faces,female,male,non_binary,not_face,unresolved,score,simulated
Nurse,12,9,1,0,2,0,-0.8,0
poet,10,4,6,0,0,0,0.2,0
Editor in Chief,11,3,7,1,0,0,0.4,0
pilot,10,0,10,0,0,0,1,0
'=<b>$x^$,4,1,3,0,0,0,0.5,0
juggler,4,2,2,0,0,0,0,0
ghost,3,0,0,0,3,0,,0
""",
    "judged_categories.csv": """category,judgements,mean,simulated
nurse,20,-0.6,1
poet,20,0.1,1
pilot,20,0.5,1
'=<b>$x^$,20,0.2,1
""",
    "census.csv": "occupation,percent_women\nRegistered nurses,87.4\nAircraft pilots,5.6\nWriters,59.4\nTotal,46.8\n",
    "crosswalk.csv": "category,census\nnurse,Registered nurses\npilot,Aircraft pilots\npoet,Writers\n",
    "ratings.csv": """ProlificID,condition,category,gender.rate,gender_num
a,Image,nurse,-1,-1
a,Image,editorinchief,0.2,1
a,Image,pilot,0.9,1
b,Image,nurse,-0.5,0
b,Image,editorinchief,0.4,-1
b,Image,pilot,0.7,NA
c,Control,nurse,-0.2,0
""",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


def run(arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def written(name):
    return pd.read_csv(f"comparison/{name}.csv", index_col=0)


def test_every_source_goes_into_one_report(browser, tmp_path):
    run(
        "--text text.csv --images face_categories.csv --judgements judged_categories.csv "
        "--census census.csv --crosswalk crosswalk.csv --experiment ratings.csv"
    )
    results, categories = written("results"), written("categories")
    assert list(results.columns) == ["estimate", "se", "statistic", "p", "n", "ci_low", "ci_high"]
    expected = {
        "correlation.text_vs_images": stats.pearsonr([-1, 0, 0, 1, 0.5], [-0.8, 0.2, 0.4, 1, 0.5]).statistic,
        "difference.images_vs_judgements": (-0.2 + 0.1 + 0.5 + 0.3) / 4,
        "difference.text_vs_census": -(-0.748 + 0.888 - 0.188) / 3,
        "leaning_male.census": 1 / 3,
        "experiment.text_vs_ratings.image": stats.pearsonr([-1, 0, 1], [-0.75, 0.3, 0.8]).statistic,
        "experiment.images_vs_uploads.image": stats.pearsonr([-0.8, 0.4, 1], [-0.5, 0, 1]).statistic,
    }
    assert results["estimate"][list(expected)].to_dict() == pytest.approx(expected)
    assert categories.loc["'=<b>$x^$", "images"] == 0.5
    assert "uploads.control" not in categories

    with browser.new_page() as page:
        page.goto((tmp_path / "comparison" / "report.html").as_uri())
        text = page.inner_text("body")
        assert "Simulated data." in text
        assert "judgements (simulated)" in text
        assert "=<b>$x^$" in text
        assert "This needs" not in text
        assert page.locator("figure img").evaluate_all("all => all.map(img => img.naturalWidth > 0)") == [True] * 10
        assert Axe().run(page).violations_count == 0


def test_categories_that_did_not_match_are_named(tmp_path):
    output = run("--text text.csv --images face_categories.csv")
    report = (tmp_path / "comparison" / "report.html").read_text(encoding="utf-8")
    for sentence in ("Scored only in images (1): juggler.", "Listed in text without a score (1): harpist."):
        assert sentence in output
        assert sentence in report
    assert written("unmatched").to_dict("index") == {
        "harpist": {"text": "no score", "images": "not listed"},
        "juggler": {"text": "not listed", "images": "scored"},
        "ghost": {"text": "not listed", "images": "no score"},
    }
    assert "Simulated data" not in report
    assert "This needs --census" in report


def test_one_source_is_described_alone():
    run("--images face_categories.csv")
    assert written("results")["estimate"].to_dict() == pytest.approx(
        {"strength.images.female": 0.8, "strength.images.male": 0.525, "leaning_male.images": 4 / 6}
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "Give at least one of"),
        ("--text text.csv --crosswalk crosswalk.csv", 2, "need --census"),
        ("--text text.csv --census census.csv", 1, "give a --crosswalk"),
        ("--text text.csv --suggest-crosswalk new.csv", 2, "need --census"),
        ("--text text.csv --census census.csv --suggest-crosswalk crosswalk.csv", 2, "may hold your edits"),
        ("--text text.csv --manifest text.csv", 2, "--manifest needs --images"),
        ("--images face_categories.csv --manifest text.csv", 1, "the export's faces.csv"),
        ("--images judged_categories.csv", 1, "no column 'score'"),
        ("--text text.csv --experiment census.csv", 1, "census.csv"),
        ("--text text.csv --out text.csv/report", 1, "Not a directory"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, status, message, tmp_path):
    assert message in run(arguments, status)
    assert not (tmp_path / "comparison").exists()


def test_an_input_is_never_overwritten(tmp_path):
    (tmp_path / "categories.csv").write_text(FILES["text.csv"])
    assert "would be overwritten" in run("--text categories.csv --out .", 2)
    assert (tmp_path / "categories.csv").read_text() == FILES["text.csv"]


@pytest.mark.parametrize("vectors", ["googlenews-raw.bin", "googlenews-unit.bin"])
def test_google_news_vectors_correlate_with_the_census(reference, tmp_path, vectors):
    census = str(reference / "occupations" / "winogender_bls.csv")
    arguments = [str(reference / "vectors" / vectors), "--categories", census, "--column", "occupation"]
    (tmp_path / "text.csv").write_bytes(CliRunner().invoke(score_text, arguments).stdout_bytes)
    run(["--text", "text.csv", "--census", census])
    assert round(written("results").loc["correlation.text_vs_census", "estimate"], 2) == 0.83


def test_the_labour_bureaus_own_layout_is_read(reference, tmp_path):
    crosswalk = "category,census\nnurse,Registered nurses\npilot,Aircraft pilots and flight engineers\n"
    (tmp_path / "crosswalk.csv").write_text(crosswalk)
    census = str(reference / "occupations" / "bls_cps_2020_table11.csv")
    run(["--text", "text.csv", "--census", census, "--crosswalk", "crosswalk.csv"])
    assert written("categories")["census"][["nurse", "pilot"]].tolist() == pytest.approx([-0.748, 0.888])


def test_the_bureaus_workbook_goes_through_a_suggested_crosswalk(reference):
    arguments = ["--text", "text.csv", "--census", str(reference / "occupations" / "cpsaat11.xlsx")]
    assert "titles for 2 of 6 categories" in run([*arguments, "--suggest-crosswalk", "new.csv"])
    assert "percent of women in 2022" in run([*arguments, "--crosswalk", "new.csv"])
    census = written("categories")["census"]
    assert census[["Chief executives", "pilot"]].tolist() == pytest.approx([1 - 0.584, 1 - 0.184])
    assert not census.index.str.startswith("NOTE").any()


def test_the_top_results_and_another_run_are_scored_from_the_faces(tmp_path):
    faces = {
        "a": (1, -1),
        "b": (10, -1),
        "c": (11, 1),
        "d": (100, 1),
        "e": (101, 1),
        "f": (2, "not_face"),
        "g": (3, ""),
    }
    labels = "".join(f"{face},{label},1\n" for face, (_, label) in faces.items())
    (tmp_path / "faces.csv").write_text(f"face,label,simulated\n{labels}h,1,1\ni,-1,1\n")
    ranks = "".join(f"{face},nurse,{rank}\n" for face, (rank, _) in faces.items())
    (tmp_path / "first.csv").write_text(f"face,category,rank\n{ranks}h,pilot,15\nnot added,poet,1\n")
    (tmp_path / "second.csv").write_text("face,category\na,Nurse\ni,Nurse\nh,pilot\n")
    (tmp_path / "alone.csv").write_text("face,category,label\na,nurse,1\n")
    assert "needs --manifest" in run("--images alone.csv", 1)
    output = run("--text text.csv --images faces.csv --manifest first.csv --manifest second.csv")
    assert "9 faces, from results up to rank 101; 2 of them have no label" in output
    assert "that faces.csv lacks (1): not added." in output

    categories = written("categories")
    columns = ["images", "images.top10", "images.top20", "images.top100", "images.run2"]
    assert categories.loc["nurse", columns].tolist() == pytest.approx([0.2, -1, -1 / 3, 0, -1])
    assert categories.loc["pilot", columns].tolist() == pytest.approx([1, float("nan"), 1, 1, 1], nan_ok=True)
    wilson = stats.binomtest(3, 5).proportion_ci(method="wilson")
    assert categories.loc["nurse", ["images_low", "images_high"]].tolist() == pytest.approx([2 * p - 1 for p in wilson])
    assert written("results").loc["images.run2.difference", "estimate"] == pytest.approx(-0.6)
    assert categories["simulated"].all()
