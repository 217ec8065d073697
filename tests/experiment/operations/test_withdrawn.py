"""People who withdrew, in older copies of the study: backups that are restored, and the copy that an upgrade makes."""

import hmac
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from experiment.coding.steering import delete_coder
from experiment.operations import withdrawal
from experiment.operations.erasing import finish_erasing
from experiment.settings import DATABASE_FILE, Settings
from experiment.storage.coding_models import Coder, Item, Label
from experiment.storage.models import Answer, Event, Participant, Site, Unpaid, Upload
from experiment.web.app import create_app
from tests.experiment.operations.test_backups import backed_up, files_in
from tests.experiment.operations.test_withdrawal import on_disk, withdraw
from tests.lab import PASSWORD, Lab
from tests.released import RELEASES
from tests.server import run
from tests.studies import only


@pytest.fixture
def elsewhere(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere")


@pytest.fixture
def earlier(make_lab, tmp_path_factory):
    """A study, and its backup from before two of its three people withdrew."""
    lab = make_lab(only("images"))
    leaving = [lab.visitor("secret-ann").go_to("rating-2"), lab.visitor("owed").go_to("finished")]
    lab.visitor("bob").go_to("finished")
    path = backed_up(lab, tmp_path_factory.mktemp("backups") / "monday.zip")
    for visitor in leaving:
        withdraw(visitor)
    return lab, path


def restore(path, folder, *options):
    settings = Settings(data=folder / "new", admin_password=PASSWORD, secret_key="-")
    result = run(settings, "restore", path, *options)
    assert result.exit_code == 0, result.output
    return Lab(create_app(settings), folder), result.output


@pytest.mark.parametrize("survivor", ["folder", "folder without database", "moved folder", "backup", "named backup"])
def test_a_restore_leaves_out_those_who_withdrew_wherever_a_record_survives(earlier, elsewhere, survivor):
    (old, path), options = earlier, []
    expected, files = files_in(old.export()), old.stored_files()
    if survivor == "folder without database":
        for file in old.settings.data.glob(f"{DATABASE_FILE}*"):
            file.unlink()
    elif survivor == "backup":
        backed_up(old, path.with_name("tuesday.zip"))
    elif survivor == "named backup":
        options = ["--withdrawals-from", backed_up(old, elsewhere / "tuesday")]
    if survivor == "moved folder":
        shutil.move(old.settings.data, elsewhere / "broken")
    elif "backup" in survivor:
        shutil.rmtree(old.settings.data)

    new, output = restore(path, elsewhere, *options)
    assert "Left out 2 who withdrew" in output
    assert (files_in(new.export()), new.stored_files()) == (expected, files)
    assert [row.recruiter_id for row in new.rows(Unpaid)] == ["owed"]
    assert b"secret-ann" not in on_disk(new)
    assert new.visitor("secret-ann").arrive().notice == "withdrawn"


def test_without_a_record_the_restore_says_that_they_are_back(earlier, elsewhere):
    old, path = earlier
    shutil.rmtree(old.settings.data)
    shutil.copy(RELEASES / "0003" / "backup.zip", path.with_name("another-study.zip"))
    path.with_name("no-backup.zip").write_bytes(b"PK")
    refused = run(Settings(data=elsewhere / "new"), "restore", path, "--withdrawals-from", RELEASES / "0003/backup.zip")
    assert (refused.exit_code, "neither a data folder of this study" in refused.output) == (1, True)
    new, output = restore(path, elsewhere)
    assert len(new.rows(Participant)) == 3
    for text in (output, new.rows(Event)[-1].what):
        assert "anyone who withdrew after the backup was made is back" in text


def test_an_id_that_was_deleted_on_payment_does_not_come_back(earlier, tmp_path_factory):
    old, path = earlier
    later = backed_up(old, path.with_name("tuesday.zip"))
    old.experimenter().post({"sure": "on", "ids": "owed"}, path="/console/recruiting/paid/1")
    for backup in (path, later):
        assert restore(backup, tmp_path_factory.mktemp("place"))[0].rows(Unpaid) == []


def released(release, folder):
    return Settings(data=shutil.copytree(RELEASES / release / "data", folder / "old"), secret_key="-")


def ask(path, query):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(query).fetchall()


def withdraw_as_0003_did(settings):
    """Returns their id."""
    with closing(sqlite3.connect(settings.data / DATABASE_FILE)) as database, database:
        database.execute("PRAGMA foreign_keys = ON")
        [(key,)] = database.execute("SELECT hash_key FROM site")
        [(number, person)] = database.execute("SELECT min(id), recruiter_key FROM participant WHERE waves_finished")
        digest = hmac.new(key.encode(), person.encode(), "sha256").hexdigest()
        database.execute("INSERT INTO absence VALUES (?, 'withdrawn', 1)", [digest])
        database.execute("DELETE FROM participant WHERE id = ?", [number])
    return person


@pytest.mark.parametrize("release", ["0002", "0003"])
def test_a_withdrawal_reaches_the_copy_that_an_upgrade_made_and_a_released_backup(release, elsewhere):
    lab = Lab(create_app(released(release, elsewhere)), elsewhere)
    coded = {item.key[:64] for item in lab.rows(Item)}
    owner = next(upload.participant_id for upload in lab.rows(Upload) if upload.hash in coded)
    person, coder = next(row for row in lab.rows(Participant) if row.id == owner), lab.rows(Coder)[0]
    copy, items = lab.settings.data / f"before-upgrade-{release}.sqlite", len(lab.rows(Item))
    assert person.token.encode() in copy.read_bytes()
    with lab.inside():
        withdrawal.withdraw(person.token, paid=True)
        delete_coder(coder.job, coder.pseudonym)
        finish_erasing()
    assert len(lab.rows(Item)) < items
    assert person.token.encode() not in on_disk(lab)
    assert person.pseudonym.encode() not in copy.read_bytes()
    assert ask(copy, "PRAGMA integrity_check") == [("ok",)]
    assert json.loads(ask(copy, "SELECT withdrawn FROM site")[0][0]) == lab.rows(Site)[0].withdrawn

    new, output = restore(RELEASES / release / "backup.zip", elsewhere)
    assert "Left out 2" in output
    for model in (Participant, Coder, Item, Label):
        ids = [row.id for row in lab.rows(model)]
        assert [number for (number,) in ask(copy, f"SELECT id FROM {model.__tablename__} ORDER BY id")] == ids
        assert [row.id for row in new.rows(model)] == ids


def test_a_withdrawal_under_an_earlier_release_reaches_its_copy_and_backup_too(elsewhere):
    settings = released("0003", elsewhere)
    copy = shutil.copy(settings.data / DATABASE_FILE, settings.data / "before-upgrade-0002.sqlite")
    person = withdraw_as_0003_did(settings)
    new, _ = restore(RELEASES / "0003" / "backup.zip", elsewhere)
    assert person not in [row.recruiter_key for row in new.rows(Participant)]
    assert new.rows(Unpaid) == []
    assert "1 finisher withdrew before an upgrade" in new.experimenter().get("/console/recruiting").text
    create_app(settings)
    assert (person,) not in ask(copy, "SELECT recruiter_key FROM participant")


@pytest.mark.parametrize("table", ["participant", "answer"])
def test_a_database_that_was_left_while_a_table_was_rebuilt_opens_whole(table, elsewhere, tmp_path):
    """The twin and its triggers are as 9084f4b makes them."""
    whole, settings = Lab(create_app(released("0003", tmp_path)), tmp_path), released("0003", elsewhere)
    path = settings.data / DATABASE_FILE
    [(sql,)] = ask(path, f"SELECT sql FROM sqlite_master WHERE name = '{table}'")
    ask(path, f"CREATE TABLE scrubbing_twin ({sql.partition('(')[2]}")
    ask(path, f"INSERT INTO scrubbing_twin SELECT * FROM {table} LIMIT 5")
    for event in ("INSERT", "UPDATE", "DELETE"):
        action = f"INSERT INTO scrubbing_twin SELECT * FROM {table} WHERE 0;"
        ask(path, f'CREATE TRIGGER scrubbing_twin_{event} AFTER {event} ON "{table}" BEGIN {action} END')
    ask(path, """UPDATE site SET erasing = '["pgone"]'""")

    lab = Lab(create_app(settings), elsewhere)
    assert files_in(lab.export()) == files_in(whole.export())
    assert (lab.rows(Site)[0].erasing, len(lab.rows(Answer)) > 5) == ([], True)
    for file in settings.data.glob("*.sqlite"):
        assert ask(file, "SELECT name FROM sqlite_master WHERE name LIKE '%twin%'") == []
