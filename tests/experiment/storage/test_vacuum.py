import _sqlite3
import ctypes
import re
import sqlite3
from contextlib import closing, contextmanager
from itertools import count
from random import Random

import pytest
from flask import Flask

from experiment.settings import DATABASE_FILE
from experiment.storage import vacuum
from experiment.storage.database import configure, db, write_lock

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
    """Who write in a seeded order, to the file and to a model that is never vacuumed. Their texts bear their ids."""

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
        query = "SELECT name, sql FROM sqlite_master ORDER BY name"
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


def before_each_lock(monkeypatch, action):
    @contextmanager
    def lock():
        action()
        with write_lock():
            yield

    monkeypatch.setattr(vacuum, "write_lock", lock)


@pytest.fixture
def defensive():
    """Make every new connection defensive, as macOS does. Python has a call for that only from 3.12."""
    try:
        library = ctypes.CDLL(_sqlite3.__file__)
        configure = library.sqlite3_db_config
    except (AttributeError, OSError):
        pytest.skip("this Python does not expose its SQLite library")
    configure.argtypes = ctypes.c_void_p, ctypes.c_int
    hook = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)(lambda handle, *_: configure(handle, 1010, 1, None))
    library.sqlite3_auto_extension(hook)
    try:
        with closing(sqlite3.connect(":memory:")) as probe, pytest.raises(sqlite3.OperationalError, match="not be mod"):
            probe.executescript("PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = 2")
        yield
    finally:
        library.sqlite3_cancel_auto_extension(hook)


def leave_traces(people):
    withdrawn = set()
    while not people.on_disk() & withdrawn:
        assert len(withdrawn) < 500, "secure_delete alone is enough, so this shows nothing"
        people.write(2000)
        withdrawn |= people.withdraw(40)
        people.file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    return withdrawn


@pytest.mark.parametrize("people", range(3), indirect=True)
def test_what_outlasts_deletion_goes_while_others_write(people, monkeypatch):
    withdrawn = leave_traces(people)
    before_each_lock(monkeypatch, lambda: (people.write(30), people.withdraw(1)))
    assert vacuum.vacuum()
    assert not people.on_disk() & withdrawn
    assert people.on_disk() >= set(people.here)
    people.check_rows()
    people.check_schema()


@pytest.mark.usefixtures("defensive")
def test_it_goes_in_defensive_mode_too(people):
    withdrawn = leave_traces(people)
    assert vacuum.vacuum()
    assert not people.on_disk() & withdrawn
    people.check_rows()


def test_nothing_is_checkpointed_outside_the_write_lock(people, monkeypatch):
    people.write(20)
    lines, connect = [], sqlite3.connect

    @contextmanager
    def lock():
        lines.append("(")
        yield
        lines.append(")")

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda sql: lines.extend(re.findall("^VACUUM|wal_checkpoint", sql)))
        return connection

    monkeypatch.setattr(vacuum, "write_lock", lock)
    monkeypatch.setattr(sqlite3, "connect", traced)
    assert vacuum.vacuum()
    assert "".join(lines) == "(wal_checkpoint)(VACUUM)(wal_checkpoint)"


def test_a_reader_that_comes_meanwhile_keeps_its_view_and_the_log_grows_only_once(people, monkeypatch):
    people.write(500)
    monkeypatch.setattr(vacuum, "_READER_TRIES", 1)
    locks, log = count(), people.path.with_name(f"{DATABASE_FILE}-wal")

    def begin_reading():
        if next(locks) == 1:
            people.file.execute("BEGIN")
            people.file.execute("SELECT * FROM page").fetchall()

    before_each_lock(monkeypatch, begin_reading)
    assert not vacuum.vacuum()
    size = log.stat().st_size
    assert not vacuum.vacuum()
    assert log.stat().st_size == size
    people.check_rows()
