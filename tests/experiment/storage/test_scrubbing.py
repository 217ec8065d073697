import re
import sqlite3
from contextlib import closing, contextmanager
from itertools import count
from random import Random

import pytest
from flask import Flask

from experiment.settings import DATABASE_FILE
from experiment.storage import scrubbing
from experiment.storage.database import configure, db, turn_to_write

# Each sort of table and index that a study has.
SCHEMA = """
CREATE TABLE person (id INTEGER NOT NULL, name TEXT, "left" REAL, PRIMARY KEY (id), UNIQUE (name));
CREATE TABLE page (
    person_id INTEGER NOT NULL REFERENCES person (id) ON DELETE CASCADE, number INTEGER, hash TEXT, words TEXT,
    friend_id INTEGER REFERENCES person (id) ON DELETE SET NULL, PRIMARY KEY (person_id, number)
);
CREATE INDEX ix_page_hash ON page (hash);
CREATE UNIQUE INDEX ix_page_friend ON page (friend_id DESC, hash) WHERE friend_id IS NOT NULL;
CREATE TABLE gone (digest TEXT NOT NULL, PRIMARY KEY (digest)) WITHOUT ROWID;
ALTER TABLE person ADD COLUMN added INTEGER NOT NULL DEFAULT 7;
"""


class People:
    """Who write in a seeded order, to the file and to a model that is never scrubbed. Their texts bear their ids."""

    def __init__(self, path, seed):
        self.path, self.rng, self.ids, self.here = path, Random(seed), count(1), []
        self.file, self.model = (sqlite3.connect(name, isolation_level=None) for name in (path, ":memory:"))
        for pragma in ("journal_mode = WAL", "synchronous = OFF", "secure_delete = ON", "foreign_keys = ON"):
            self.run(f"PRAGMA {pragma}")
        for statement in SCHEMA.split(";"):
            self.run(statement)

    def run(self, statement, *values):
        for database in (self.file, self.model):
            database.execute(statement, values).fetchall()

    def write(self, times):
        rng = self.rng
        for _ in range(times):
            if not self.here or rng.random() < 0.05:
                self.here.append(person := next(self.ids))
                self.run("INSERT INTO person VALUES (?, ?, 1, 1)", person, f"{rng.random()}<#{person}#>")
                self.run("INSERT INTO gone VALUES (?)", str(rng.random()))
            person, friend, number = rng.choice(self.here), rng.choice(self.here), rng.randrange(30)
            words = f"<#{person}#>" * rng.choice([1, 5, 20, 60, 60, 900])
            self.run(
                "INSERT INTO page VALUES (?, ?, ?, ?, ?) ON CONFLICT (person_id, number) DO UPDATE SET words = ?",
                *(person, number, f"{rng.random()}<#{person}#>", words, friend, words),
            )
            self.run('UPDATE person SET "left" = ? WHERE id = ?', rng.random(), person)

    def withdraw(self, number):
        people = {self.here.pop(self.rng.randrange(len(self.here))) for _ in range(min(number, len(self.here)))}
        for person in people:
            self.run("DELETE FROM person WHERE id = ?", person)
        return people

    def on_disk(self):
        """This closes a handle on the file, and so drops SQLite's locks. No other process needs them here."""
        files = b"".join(path.read_bytes() for path in self.path.parent.iterdir())
        return {int(person) for person in re.findall(rb"<#(\d+)#>", files)}

    def check_rows(self):
        assert self.file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        for query in ("SELECT rowid, * FROM person", "SELECT rowid, * FROM page", "SELECT * FROM gone"):
            assert self.file.execute(query).fetchall() == self.model.execute(query).fetchall()

    def check_schema(self):
        query = "SELECT name, sql FROM sqlite_master"
        assert self.file.execute(query).fetchall() == self.model.execute(query).fetchall()


@pytest.fixture
def people(tmp_path, request):
    people, app = People(tmp_path / DATABASE_FILE, getattr(request, "param", 0)), Flask(__name__)
    app.config["SQLALCHEMY_DATABASE_URI"] = f"sqlite:///{people.path}"
    db.init_app(app)
    with app.app_context(), closing(people.file), closing(people.model):
        configure(db.engine)
        yield people
        db.engine.dispose()


def before_each_step(monkeypatch, action):
    @contextmanager
    def turn():
        action()
        with turn_to_write():
            yield

    monkeypatch.setattr(scrubbing, "turn_to_write", turn)


@pytest.mark.parametrize("people", range(3), indirect=True)
def test_what_outlasts_deletion_is_scrubbed_while_others_write(people, monkeypatch):
    withdrawn = set()
    while not people.on_disk() & withdrawn:
        assert len(withdrawn) < 500, "secure_delete alone is enough, so this shows nothing"
        people.write(2000)
        withdrawn |= people.withdraw(40)
        people.file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    before_each_step(monkeypatch, lambda: (people.write(30), people.withdraw(1)))
    assert scrubbing.scrub()
    assert not people.on_disk() & withdrawn
    assert people.on_disk() >= set(people.here)
    people.check_rows()
    people.check_schema()


def test_an_interruption_at_any_step_loses_nothing(people, monkeypatch):
    people.write(200)
    withdrawn = people.withdraw(3)

    def stop():
        if not next(steps_left):
            raise KeyboardInterrupt

    before_each_step(monkeypatch, stop)
    for steps in count(1):
        steps_left = count(steps, -1)
        try:
            assert scrubbing.scrub()
            break
        except KeyboardInterrupt:
            people.write(20)
            people.withdraw(1)
            people.check_rows()
    assert steps > 12
    assert not people.on_disk() & withdrawn
    people.check_rows()
    people.check_schema()


def test_a_table_that_is_altered_meanwhile_keeps_its_own_pages(people, monkeypatch):
    people.write(20)
    steps = count()

    def alter():
        if next(steps) == 3:
            people.run("ALTER TABLE person ADD COLUMN later TEXT")
            people.run("UPDATE person SET later = 'kept'")

    before_each_step(monkeypatch, alter)
    with pytest.raises(sqlite3.OperationalError, match="person was changed"):
        scrubbing.scrub()
    assert scrubbing.scrub()
    people.check_rows()


def test_a_reader_that_comes_meanwhile_keeps_its_view_and_the_log_stays_small(people, monkeypatch):
    people.write(2000)
    monkeypatch.setattr(scrubbing, "_MOST_LOG_PAGES", 20)
    monkeypatch.setattr(scrubbing, "_READER_TRIES", 1)
    steps = count()

    def begin_reading():
        if next(steps) == 1:
            people.file.execute("BEGIN")
            people.file.execute("SELECT * FROM page").fetchall()

    before_each_step(monkeypatch, begin_reading)
    assert not scrubbing.scrub()
    assert (
        people.path.with_name(f"{DATABASE_FILE}-wal").stat().st_size < people.path.stat().st_size / 2
    )  # a whole run writes twice its size
    people.check_rows()
