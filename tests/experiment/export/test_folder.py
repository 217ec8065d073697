"""An export replaces only what it can make again."""

import hashlib
import json
import os
import shutil
import time

import pytest

from experiment.operations.withdrawal import discard
from experiment.settings import Settings
from experiment.storage.models import Participant
from experiment.web.app import create_app
from tests.experiment.export.test_export import AWKWARD, files_in
from tests.lab import Lab, read_csv
from tests.released import RELEASES
from tests.server import run
from tests.studies import only


def refusal(lab, folder, *options):
    before = files_in(folder)
    done = run(lab.settings, "export", "--out", folder, *options)
    assert (done.exit_code, files_in(folder)) == (1, before)
    return done.output


@pytest.mark.parametrize(("pattern", "options"), [("ratings.csv", []), ("uploads/*", []), ("README.md", ["--public"])])
def test_an_edited_file_stops_the_export_until_it_is_moved(make_lab, tmp_path, pattern, options):
    lab, folder = make_lab(only("images")), tmp_path / "out"
    lab.visitor().go_to("finished")
    run(lab.settings, "export", "--out", folder, *options)
    path = next(folder.glob(pattern))
    path.write_bytes(path.read_bytes() + b"mine")
    assert path.name in refusal(lab, folder, *options)
    path.rename(folder / "mine")
    assert run(lab.settings, "export", "--out", folder, *options).exit_code == 0
    assert path.exists()


@pytest.mark.parametrize("release", ["0002", "0003"])
def test_an_edited_file_of_an_older_export_is_told_by_its_time(lab, tmp_path, release):
    folder = shutil.copytree(RELEASES / release / "export", tmp_path / "old", copy_function=shutil.copy)
    os.utime(folder / "labels.csv", (time.time() + 60,) * 2)
    assert "would be lost: labels.csv." in refusal(lab, folder)


@pytest.mark.parametrize("options", [[], ["--public"]])
def test_only_the_same_study_replaces_a_real_export(tmp_path, options):
    real, other, rehearsal = (Lab(create_app(Settings(data=tmp_path / name)), tmp_path) for name in "abc")
    rehearsal.rehearsal()
    folder = tmp_path / "out"
    for lab in (rehearsal, real, real):
        assert run(lab.settings, "export", "--out", folder, *options).exit_code == 0
    assert "a real study, and this data is a rehearsal's" in refusal(rehearsal, folder, *options)
    assert "another study" in refusal(other, folder, *options)


def test_an_export_with_people_whom_the_study_has_lost_is_kept(lab):
    lab.visitor().go_to("finished")
    folder, (ann,) = lab.export(), lab.rows(Participant)
    with lab.inside():
        discard(lab.study, ann.token)
    assert "more participants" in refusal(lab, folder)


def test_the_summary_has_each_files_hash_and_rows(make_lab):
    lab = make_lab(only("news"))
    ann = lab.visitor().go_to("upload-1")
    ann.post({"text": AWKWARD})
    ann.go_to("finished")
    folder = lab.export()
    files = files_in(folder)
    summary = json.loads(files.pop("export.json"))
    assert summary["sha256"] == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert summary["rows"] == {path.name: len(read_csv(path)) for path in folder.glob("*.csv")}
