"""What the report makes of real exports that were cut short, edited or saved again."""

import json
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

from analysis.compare.searches import from_experiment
from analysis.data.sources import load
from analysis.report.__main__ import main
from iat.__main__ import main as iat
from tests.pictures import saved
from tests.released import RELEASES
from tests.studies import only


@pytest.fixture
def older(tmp_path):
    return shutil.copytree(RELEASES / "0002" / "export", tmp_path / "export")


def cut(path, lines):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:lines]))


@pytest.mark.parametrize("release", sorted(path.name for path in RELEASES.glob("[0-9]*")))
def test_a_whole_export_has_no_warning(release):
    data = load(RELEASES / release / "export")
    assert (data.warnings, data.fieldwork.served) == ([], True)


@pytest.mark.parametrize(
    ("name", "lines", "warning"),
    [
        ("ratings.csv", 1, "ratings.csv lacks"),
        ("iat_trials.csv", 20, "scored trials, from"),
        ("labels.csv", 3, "labels.csv lacks the labels of"),
    ],
)
def test_a_table_that_was_cut_short_is_named(older, name, lines, warning):
    cut(older / name, lines)
    assert warning in load(older).warnings[0]


def test_missing_follow_up_trials_are_named(older):
    trials = pd.read_csv(older / "iat_trials.csv")
    trials.drop(trials.query("wave == 2 and block == 7").index[0]).to_csv(older / "iat_trials.csv", index=False)
    (warning,) = load(older).warnings
    assert warning.startswith("iat_trials.csv lacks 1 of")
    assert "follow-up trials, from 1 participant" in warning


def test_warnings_come_first_on_the_page_and_on_standard_error(older, tmp_path):
    ratings, finisher = pd.read_csv(older / "ratings.csv"), load(older).people.index[0]
    ratings.query("participant != @finisher or round == 1").to_csv(older / "ratings.csv", index=False)
    (older / "study.toml").write_text((older / "study.toml").read_text().replace("= 0.11", "= 0.5"))
    done = CliRunner().invoke(main, [str(older), "--out", str(tmp_path / "out")])
    top = (tmp_path / "out/report.html").read_text().partition("<h1>")[0]
    for text in (done.stderr, top, " ".join(from_experiment(load(older)).notes)):
        assert "study.toml is not a study file that was served" in text
        assert "ratings.csv lacks 1 of" in text
        assert finisher in text


def test_a_study_with_iat_pictures_is_checked_and_never_wrongly_accused(make_lab, tmp_path):
    (tmp_path / "face.png").write_bytes(saved())
    lab = make_lab({"iat.target_a": {"label": "Male", "pictures": ["face.png"]}})
    folder = lab.export()
    assert load(folder).fieldwork.served is True
    study = (folder / "study.toml").read_bytes()
    (folder / "study.toml").write_bytes(study.replace(b"= 0.11", b"= 0.5"))
    assert "not a study file that was served" in load(folder).warnings[0]

    (folder / "study.toml").write_bytes(study)
    summary = json.loads((folder / "export.json").read_bytes())
    del summary["study_text_hashes"]
    (folder / "export.json").write_text(json.dumps(summary))
    assert (load(folder).warnings, load(folder).fieldwork.served) == ([], None)


def test_control_characters_do_not_stop_the_report_or_the_scorer(make_lab):
    controls = "".join(map(chr, [*range(1, 32), *range(127, 160)]))
    lab = make_lab(only("news") | {"iat.target_a.words": [f"é{controls[:8]}{word}" for word in "abcd"]})
    lab.visitor().go_to("upload-1").post({"text": f"é\0{controls * 9}", "source": "a\x1b$Bb"})
    lab.visitor().go_to("finished")
    folder = lab.export()
    data = load(folder)
    assert (len(data.rounds), data.warnings) == (2, [])
    done = CliRunner().invoke(iat, ["score", str(folder / "iat_trials.csv")])
    assert float(done.stdout.splitlines()[1].split(",")[1]) == pytest.approx(data.people["d"].item())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_an_export_that_a_spreadsheet_saved_again_reads_the_same(older, encoding):
    ratings = pd.read_csv(older / "ratings.csv").assign(item=lambda rows: rows["item"] + " café")
    ratings.to_csv(older / "ratings.csv", index=False)
    expected = load(older).ratings
    ratings.round(2).to_csv(older / "ratings.csv", index=False, sep=";", decimal=",", encoding=encoding)
    study = older / "study.toml"
    study.write_text(study.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load(older).ratings[["item", "rating"]].equals(expected[["item", "rating"]])
    assert load(older).warnings == []
