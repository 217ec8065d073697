import re
import shutil
import zipfile
from dataclasses import replace

import pytest

from experiment.lab import drafts
from experiment.lab.dispatch import LabServer
from experiment.lab.folders import Lab
from experiment.operations.withdrawal import withdraw
from experiment.participants.identity import by_recruiter_id
from tests.server import run
from tests.whole_lab import Member, small_source


def command(whole, folder, *arguments):
    return run(replace(whole.lab.settings, data=folder.parent / "unused"), "lab", folder, *arguments)


def restored(whole, folder, done):
    """The same people and studies, on the server of that folder."""
    whole.server.apps.drop_idle(0)
    whole.lab = Lab(folder, whole.lab.settings)
    whole.server = LabServer(whole.lab)
    whole.ada = whole.member("Ada").accept(re.search(r"Ada: (/invitation/\S+)", done.output)[1])


def files_of(study):
    folders = (study.own / "draft", study.own / "versions")
    return {(each.name, name): (each / name).read_bytes() for each in folders for name in drafts.files_in(each)}


def test_a_lab_comes_back_whole_from_its_backup(whole, tmp_path):
    whole.ada.launch("live")
    midway = whole.person("live", "ann")
    midway.consent()
    whole.ada.edit("live", small_source(title="Not published"))
    whole.ada.post("/studies", {"name": "grid", "example": "grid"})
    whole.ada.edit("grid", small_source())
    whole.ada.post("/studies/grid/earlier", {"earlier": "live"})
    bo = whole.ada.invite("Bo", "live", "analyst")
    whole.ada.post("/people", {"name": "Cy"})
    link, before = whole.ada.link, {each.name: files_of(each) for each in whole.lab.studies()}

    made = command(whole, whole.lab.path, "--backup", tmp_path / "lab.zip")
    assert (made.exit_code, "live: Wrote its data: 1 participants" in made.output) == (0, True), made.output
    assert "already exists" in command(whole, whole.lab.path, "--backup", tmp_path / "lab.zip").output
    assert "is not empty" in command(whole, whole.lab.path, "--restore", tmp_path / "lab.zip").output
    done = command(whole, tmp_path / "new", "--restore", tmp_path / "lab.zip")
    assert done.exit_code == 0, done.output
    whole.server.apps.drop_idle(0)
    shutil.rmtree(whole.lab.path)
    restored(whole, tmp_path / "new", done)

    assert sorted(path.name for path in whole.lab.path.iterdir()) == [".lab", "grid", "live"]
    assert {each.name: files_of(each) for each in whole.lab.studies()} == before
    again = Member(whole.server, "Bo")
    again.client.cookies = bo.client.cookies
    assert (again.get("/").url.path, again.get(link).status_code) == ("/sign-in", 404)
    again.sign_in()  # Bo may have been removed since the backup
    assert again.get("/").url.path == "/sign-in"
    whole.ada.post(f"/people/{again.id}/link")
    again.accept(whole.ada.link)
    assert [again.get(f"/studies/{name}/team").status_code for name in ("live", "grid")] == [200, 403]
    assert all(each in whole.ada.get("/people").text for each in ("Invited Bo", "Restored a backup"))
    assert "changes that participants do not get yet" in whole.ada.get("/studies/live/launch").text
    ann = whole.person("live", "ann", midway.browser.client.cookies)
    assert "CODE-finished" in ann.carry_on(ann.browser.open("/", ann.link())).html
    whole.ada.publish("grid")
    ann = whole.person("grid", "ann")
    assert "CODE-closed" in ann.browser.open("/", ann.link()).html
    whole.server.apps.drop_idle(0)


@pytest.mark.parametrize("record", ["a backup beside it", "the folder, moved"])
def test_whoever_has_withdrawn_since_the_backup_stays_out(whole, tmp_path, record):
    whole.ada.launch("live")
    for name in ("ann", "bob"):
        whole.person("live", name).consent()
    command(whole, whole.lab.path, "--backup", tmp_path / "monday.zip")
    with whole.inside("live"):
        withdraw(by_recruiter_id("ann").token)
    if record == "a backup beside it":
        command(whole, whole.lab.path, "--backup", tmp_path / "tuesday.zip")
    whole.server.apps.drop_idle(0)
    named = ["--withdrawals-from", whole.lab.path.rename(tmp_path / "moved")] * (record == "the folder, moved")
    done = command(whole, tmp_path / "new", "--restore", tmp_path / "monday.zip", *named)
    assert "Left out 1 who withdrew" in done.output
    restored(whole, tmp_path / "new", done)
    with whole.inside("live"):
        assert [by_recruiter_id(name) is not None for name in ("ann", "bob")] == [False, True]
    whole.server.apps.drop_idle(0)


def test_a_study_that_cannot_be_opened_is_named_and_does_not_come_back_as_a_draft(whole, tmp_path):
    whole.ada.make("lost")
    (whole.lab.path / "lost" / "study-started").write_text("It was live.")
    for folder, option in ((whole.lab.path, "--backup"), (tmp_path / "new", "--restore")):
        done = command(whole, folder, option, tmp_path / "lab.zip")
        assert (done.exit_code, "Data are missing from: lost" in done.output) == (1, True)
    restored(whole, tmp_path / "new", done)
    assert whole.lab.study("lost").is_live
    assert drafts.source_of(whole.lab.study("lost")) == small_source()


@pytest.mark.parametrize("damage", ["cut", "changed", "leads out", "other"])
def test_a_damaged_backup_restores_nothing(whole, tmp_path, damage):
    whole.ada.make("one")
    command(whole, whole.lab.path, "--backup", file := tmp_path / "lab.zip")
    if damage in ("cut", "changed"):
        content = file.read_bytes()
        file.write_bytes(content[:-40] if damage == "cut" else content[:80] + b"damage" + content[86:])
    else:
        with zipfile.ZipFile(file, "a" if damage == "leads out" else "w") as archive:
            archive.writestr("one/lab/../../../x", "")
    assert "not a whole file" in command(whole, tmp_path / "new", "--restore", file).output
    assert not (tmp_path / "new").exists()
