import hashlib
import json
import shutil
import sqlite3
import tomllib
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
from sqlalchemy import inspect, text

from experiment.design import checks
from experiment.design.loading import parse_study, read_study
from experiment.settings import DATABASE_FILE, PASSWORD_FILE, SECRET_KEY_FILE, Settings, SetupError
from experiment.spec import StudyError, wording
from experiment.spec.secrets import Secrets
from experiment.spec.shareable import without_codes
from experiment.storage import schema
from experiment.storage.models import Event, StudyVersion
from experiment.web.app import create_app
from tests import services
from tests.lab import Lab, read_csv
from tests.released import RELEASES
from tests.server import Server, run, wait_until_up

# SQLite can do this only by replacing the table that nearly every other one refers to.
NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9999", {previous!r}

def upgrade():
    with op.batch_alter_table("participant") as table:
        table.add_column(sa.Column("added", sa.Integer()))
        table.alter_column("flags", nullable=True)
    {then}
"""
on_sqlite = pytest.mark.skipif(services.available(), reason="this is about SQLite's own file")


@pytest.fixture
def install_next_version(tmp_path, monkeypatch):
    def install(then="pass"):
        folder = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
        source = NEXT_MIGRATION.format(previous=schema.known_schemas()[0], then=then)
        (folder / "versions" / "9999_next.py").write_text(source)
        monkeypatch.setattr(schema, "MIGRATIONS", folder)

    return install


def columns(lab):
    with lab.inside() as session:
        return [column["name"] for column in inspect(session.connection()).get_columns("participant")]


def test_an_upgrade_keeps_every_answer_and_people_carry_on(make_lab, install_next_version):
    old = make_lab()
    old.visitor("bob").go_to("finished")
    ann = old.visitor("ann").go_to("iat-3")
    before = old.table("ratings"), old.table("iat_trials")
    install_next_version()
    new = make_lab()
    assert "added" in columns(new)
    assert (new.table("ratings"), new.table("iat_trials")) == before
    assert old.app.test_client().get("/healthz").json == {"status": "unavailable", "failing": ["database"]}

    again = new.visitor("ann")
    again.client.cookies = ann.client.cookies
    again.get("/study")
    assert again.page.step == "iat-3-1"
    again.get("/withdraw")
    again.post(path="/withdraw")
    with new.inside() as session:
        assert session.scalar(text("SELECT count(*) FROM answer WHERE step = 'rating'")) == 2, (
            "a deletion must still cascade"
        )


@on_sqlite
def test_sqlite_is_copied_before_an_upgrade_and_at_no_other_start(make_lab, install_next_version):
    make_lab().visitor().go_to("finished")
    data, old_schema = make_lab().settings.data, schema.known_schemas()[0]
    assert list(data.glob("before-*")) == []
    install_next_version()
    make_lab()
    (copy,) = data.glob("before-*")
    assert copy.name == f"before-upgrade-{old_schema}.sqlite"
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute("SELECT version_num FROM alembic_version").fetchall() == [(old_schema,)]
        assert old.execute("SELECT count(*) FROM answer WHERE step = 'rating'").fetchall() == [(2,)]


def test_an_upgrade_that_fails_changes_nothing(make_lab, install_next_version):
    old = make_lab()
    old.visitor().go_to("finished")
    before = old.table("ratings")
    install_next_version(then="1 / 0")
    with pytest.raises(ZeroDivisionError):
        make_lab()
    assert "added" not in columns(old)
    assert old.table("ratings") == before


def test_a_backup_leaves_the_schema_alone_and_a_restore_upgrades_it(lab, install_next_version, tmp_path):
    lab.visitor().go_to("finished")
    install_next_version()
    assert run(lab.settings, "backup", tmp_path / "old.zip").exit_code == 0
    assert "added" not in columns(lab)
    new = Settings(data=tmp_path / "new")
    assert run(new, "restore", tmp_path / "old.zip").exit_code == 0
    restored = Lab(create_app(new), tmp_path)
    assert "added" in columns(restored)
    assert restored.table("ratings") == lab.table("ratings")


def test_a_newer_schema_is_refused_in_a_database_and_in_a_backup(make_lab, install_next_version, monkeypatch, tmp_path):
    install_next_version()
    settings = make_lab().settings
    run(settings, "backup", tmp_path / "newer.zip")
    monkeypatch.undo()
    with pytest.raises(SetupError, match="newer biaslab: it has schema 9999"):
        make_lab()
    for where, *command in (
        (settings, "export", "--out", tmp_path / "export"),
        (settings, "backup", tmp_path / "another.zip"),
        (Settings(data=tmp_path / "new"), "restore", tmp_path / "newer.zip"),
    ):
        result = run(where, *command)
        assert (result.exit_code, "Upgrade biaslab" in result.output) == (1, True)
    assert list((tmp_path / "new").iterdir()) == []


def test_servers_that_start_together_set_the_study_up_once(fresh_settings, tmp_path):
    with ExitStack() as stack:
        # On PostgreSQL they are as if on three machines, with no folder in common.
        folders = [tmp_path / name if fresh_settings.database_url else fresh_settings.data for name in "abc"]
        settings = replace(fresh_settings, secret_key="the same key")
        servers = [Server(replace(settings, data=folder)) for folder in folders]
        for server in servers:
            server.launch()
            stack.callback(server.kill)
        for server in servers:
            wait_until_up(server.url, server.process)
    lab = Lab(create_app(settings), tmp_path)
    assert (len(lab.rows(StudyVersion)), lab.rows(Event)) == (1, [])


def test_todays_schema_has_its_study_among_the_releases():
    assert (RELEASES / schema.known_schemas()[0]).is_dir(), "add it with: python -m tests.released"
    assert [path for path in RELEASES.rglob("*") if path.name in (SECRET_KEY_FILE, PASSWORD_FILE)] == []


@pytest.mark.parametrize("source", ["data", "backup.zip"])
@pytest.mark.parametrize("release", sorted(path.name for path in RELEASES.glob("[0-9]*")))
def test_a_study_of_each_released_schema_opens_whole(release, source, fresh_settings, tmp_path):
    fresh_settings = replace(fresh_settings, secret_key="-")  # as when the release was made
    if source == "data":
        settings = replace(fresh_settings, database_url=None, uploads_url=None)
        shutil.copytree(RELEASES / release / "data", settings.data)
        assert (settings.data / DATABASE_FILE).exists()
    else:
        settings = fresh_settings
        assert run(settings, "restore", RELEASES / release / source).exit_code == 0
    lab = Lab(create_app(settings), tmp_path)
    then, now = RELEASES / release / "export", lab.export()

    # A later export may have more files, columns and keys, but all that was there must be the same.
    assert len(list(then.glob("*.csv"))) >= 4
    for table in then.glob("*.csv"):
        for old, new in zip(read_csv(table), read_csv(now / table.name), strict=True):
            if (release, table.name) == ("0003", "participants.csv"):  # these were of another task than `d`
                old |= {"d_follow_up": "", "follow_up_hours": ""}
            assert old.items() <= new.items()
    old, new = (json.loads((folder / "export.json").read_text()) | {"biaslab": "any"} for folder in (then, now))
    assert set(old.pop("files", ())) <= set(new["files"])
    assert old.pop("flags", {}).keys() <= new["flags"].keys()
    old.pop("study_text_hashes", None)
    assert new["study_text_hashes"] == [hashlib.sha256((now / "study.toml").read_bytes()).hexdigest()]
    assert {key: new[key] for key in old} == old
    old, new = (tomllib.loads((folder / "study.toml").read_text(encoding="utf-8")) for folder in (then, now))
    assert without_codes(old, Secrets(())) == new
    for path in then.rglob("*.jpg"):
        assert (now / path.relative_to(then)).read_bytes() == path.read_bytes()

    assert lab.experimenter().get("/console/participants").status_code == 200
    assert "CODE-finished" in lab.visitor("newcomer").go_to("finished").page.html


@pytest.mark.parametrize("release", sorted(path.name for path in RELEASES.glob("[0-9]*")))
def test_a_released_study_resolves_to_what_its_file_says(release, tmp_path):
    shutil.copytree(RELEASES / release / "data", tmp_path / "data")
    lab = Lab(create_app(Settings(data=tmp_path / "data", secret_key="-")), tmp_path)
    study, stored = lab.study, lab.rows(StudyVersion)[-1]
    parsed = parse_study(stored.source, stored.resolved)
    assert study.model_dump(exclude={"text"}) == parsed.model_dump(exclude={"text"})
    assert study.text.keys() == parsed.text.keys()


def test_new_default_wording_and_stricter_rules_do_not_reach_a_running_study(make_lab, monkeypatch):
    path = make_lab().settings.study
    monkeypatch.setitem(wording.DEFAULTS, "consent_agree", "A NEW DEFAULT")
    with monkeypatch.context() as stricter:
        stricter.setattr(checks, "_OWN_PAGES", ("rating",))
        with pytest.raises(StudyError):
            read_study(path)
        assert "I agree to take part" in make_lab(study=path).visitor().go_to("consent").page.html
    reworded = make_lab({"title": "A better title"})
    assert "I agree to take part" in reworded.visitor().go_to("consent").page.html
    assert [change.partition(":")[0] for change in reworded.rows(StudyVersion)[-1].changes] == ["title"]
