"""A data folder with 6,000 participants of the bundled study, who are copies of a few that took it in full.

Their uploads are all labelled.
"""

import sqlite3
from contextlib import closing

import httpx

from experiment.settings import DATABASE_FILE, Settings
from experiment.simulation.browser import Browser
from experiment.simulation.rehearsal import rehearse
from experiment.storage.database import db
from experiment.web.app import create_app
from tests.lab import PASSWORD

PARTICIPANTS = 6_000
ORIGINALS = 16
_COPIED_TABLES = (
    "participant",
    "later_wave",
    "upload",
    "answer",
    "iat_block",
    "sitting",
    "piece",
    "coding_item",
    "coder",
    "label",
)
_IDS = ("id", "participant_id", "item_id", "coder_id")
_DISTINCT = ("pseudonym", "token", "recruiter_id", "recruiter_key", "submission_id", "hash", "digest", "key")
# More than any original's id.
_STRIDE = 10_000


def large_study(data):
    """Returns its settings. Copies share their originals' stored pictures, which are tiny."""
    settings = Settings(data=data, admin_password=PASSWORD)
    app = create_app(settings)
    rehearse(app, ORIGINALS, seed=1)
    with app.app_context():
        db.engine.dispose()
    with closing(sqlite3.connect(data / DATABASE_FILE)) as database, database:
        for table in _COPIED_TABLES:
            _multiply(database, table)
        database.execute("UPDATE site SET randomised = ?", [PARTICIPANTS])
    return settings


def _multiply(database, table):
    changed = {name: f"{name} + :copy * {_STRIDE}" for name in _IDS}
    changed |= {name: f"'c' || :copy || {name}" for name in _DISTINCT}
    names = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(name, f'"{name}"') for name in names)
    owner = "id" if "id" in names else "participant_id"
    database.executemany(
        f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {owner} < {_STRIDE}",
        ({"copy": copy} for copy in range(1, PARTICIPANTS // ORIGINALS)),
    )


def signed_in(url):
    """The experimenter's client."""
    browser = Browser(httpx.Client(base_url=url, timeout=120))
    browser.submit(browser.open("/console"), {"password": PASSWORD}, path="/console/sign-in")
    return browser.client
