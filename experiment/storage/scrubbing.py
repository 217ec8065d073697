"""Removing what deleted rows leave behind in SQLite's files, while the study goes on.

`secure_delete` overwrites a deleted row, and every page that is freed. But when SQLite rearranges a page, it leaves old
copies of rows and index entries in that page's unused middle, and they outlast the row. Only freeing every page is sure
to remove them. VACUUM does so, but stops all writers for seconds. So each table is rebuilt in short transactions:

1. An empty twin is made from the table's own definition, and triggers repeat in it whatever is written to the table.
2. The rows are copied.
3. The two exchange their pages, in one transaction.
4. The twin, which now has the old pages, is emptied and dropped.

The table itself is whole at every moment. After an interruption, the next run drops the twin and starts afresh.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from experiment.storage.database import WAIT_SECONDS, db, is_sqlite, turn_to_write

_TWIN = "scrubbing_twin"
_STEP_SECONDS = 0.012
_FIRST_STEP_ROWS = 50
_MOST_LOG_PAGES = 4_000
# Writers wait for as long as we wait for readers. So it is brief, and tried several times.
_READER_SECONDS, _READER_TRIES = 0.04, 15


class _ReaderInTheWay(Exception):
    """Beside a long reader, such as an export, the log cannot be emptied, and would grow by all that is rewritten."""


def scrub() -> bool:
    """Leave no trace of the rows that were deleted before the call. False if a reader is in the way.

    Only one may run at a time on a database.
    """
    if not is_sqlite():
        return True
    db.session.rollback()
    try:
        with closing(_connect()) as database:
            _empty_log(database)
            _drop_twin(database)
            tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND name NOT GLOB 'sqlite_*'"
            for (table,) in database.execute(tables).fetchall():
                schema = _make_twin(database, table)
                _fill_twin(database, table)
                _exchange_pages(database, table, schema)
                _drop_twin(database)
            _empty_log(database)
    except _ReaderInTheWay:
        return False
    return True


def _connect() -> sqlite3.Connection:
    database = sqlite3.connect(str(db.engine.url.database), timeout=WAIT_SECONDS, isolation_level=None)
    # The waits for the disk then come in `_keep_log_short`, when others may write. A power cut can only undo steps.
    for pragma in ("synchronous = NORMAL", "wal_autocheckpoint = 0", "secure_delete = ON", "foreign_keys = OFF"):
        database.execute(f"PRAGMA {pragma}")
    return database


def _make_twin(database: sqlite3.Connection, table: str) -> int:
    """Returns the number that SQLite raises at every change of the schema."""
    key, columns = _key(database, table), _columns(database, table)
    remove = f"DELETE FROM {_TWIN} WHERE ({', '.join(key)}) = ({', '.join(f'old.{name}' for name in key)});"
    add = f"INSERT INTO {_TWIN} ({', '.join(columns)}) VALUES ({', '.join(f'new.{name}' for name in columns)});"
    with _step(database):
        for name, sql, _ in _trees(database, table):
            if sql:  # None for the index of a constraint, which comes with its table
                head, bracket, definition = sql.partition("(")
                index = f"{'UNIQUE ' * head.startswith('CREATE UNIQUE')}INDEX {_twin_name(name, table)} ON"
                database.execute(f"CREATE {'TABLE' if name == table else index} {_TWIN} {bracket}{definition}")
        for event, action in {"INSERT": add, "UPDATE": remove + add, "DELETE": remove}.items():
            database.execute(f'CREATE TRIGGER {_TWIN}_{event} AFTER {event} ON "{table}" BEGIN {action} END')
        return _schema_version(database)


def _fill_twin(database: sqlite3.Connection, table: str) -> None:
    key, columns = ", ".join(_key(database, table)), ", ".join(_columns(database, table))
    start = database.execute(f'SELECT {key} FROM "{table}" ORDER BY {key} LIMIT 1').fetchone()
    steps = _Steps()
    while start:
        rest = f'FROM "{table}" WHERE ({key}) >= ({", ".join("?" * len(start))}) ORDER BY {key}'
        with steps.next(database) as rows:
            database.execute(f"INSERT OR IGNORE INTO {_TWIN} ({columns}) SELECT {columns} {rest} LIMIT {rows}", start)
            start = database.execute(f"SELECT {key} {rest} LIMIT 1 OFFSET {rows}", start).fetchone()


def _exchange_pages(database: sqlite3.Connection, table: str, schema: int) -> None:
    """By their root pages. Renaming would not do: an index cannot be renamed, and foreign keys follow a table."""
    [(same,)] = database.execute(f'SELECT (SELECT count(*) FROM "{table}") = (SELECT count(*) FROM {_TWIN})')
    # A connection of its own, since only the others notice the change.
    with closing(_connect()) as editor, _step(editor):
        if not same or _schema_version(editor) != schema:
            raise sqlite3.OperationalError(f"{table} was changed in a way that its copy did not follow")
        _drop_triggers(editor)  # which also makes them read the schema again
        twins = {name: root for name, _, root in _trees(editor, _TWIN)}
        editor.execute("PRAGMA writable_schema = ON")
        for name, _, root in _trees(editor, table):
            twin = _twin_name(name, table)
            editor.executemany(
                "UPDATE sqlite_master SET rootpage = ? WHERE name = ?", [(twins[twin], name), (root, twin)]
            )


def _drop_twin(database: sqlite3.Connection) -> None:
    if not _trees(database, _TWIN):
        return
    key, steps, left = ", ".join(_key(database, _TWIN)), _Steps(), True
    while left:
        with steps.next(database) as rows:
            _drop_triggers(database)
            first = f"SELECT {key} FROM {_TWIN} ORDER BY {key} LIMIT {rows}"
            left = database.execute(f"DELETE FROM {_TWIN} WHERE ({key}) IN ({first})").rowcount == rows
            if not left:
                database.execute(f"DROP TABLE {_TWIN}")


def _drop_triggers(database: sqlite3.Connection) -> None:
    for event in ("INSERT", "UPDATE", "DELETE"):
        database.execute(f"DROP TRIGGER IF EXISTS {_TWIN}_{event}")


def _schema_version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA schema_version").fetchall()[0][0])


def _trees(database: sqlite3.Connection, table: str) -> list[tuple[str, str | None, int]]:
    """The name, definition and root page of a table, and then of each of its indexes."""
    query = "SELECT name, sql, rootpage FROM sqlite_master WHERE tbl_name = ? AND rootpage ORDER BY type = 'index'"
    return database.execute(query, [table]).fetchall()


def _twin_name(name: str, table: str) -> str:
    if name.startswith("sqlite_autoindex_"):
        return f"sqlite_autoindex_{_TWIN}_{name.rpartition('_')[2]}"
    return _TWIN if name == table else f"{_TWIN}_{name}"


def _key(database: sqlite3.Connection, table: str) -> list[str]:
    """The columns by which a table is stored."""
    if "WITHOUT ROWID" not in str(_trees(database, table)[0][1]):
        return ["rowid"]
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])]


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    names = [f'"{name}"' for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
    return ["rowid", *names] if _key(database, table) == ["rowid"] else names


class _Steps:
    """Transactions that each take as many rows as fit into `_STEP_SECONDS`, judged by the one before."""

    def __init__(self) -> None:
        self._rows, self._is_first = _FIRST_STEP_ROWS, True

    @contextmanager
    def next(self, database: sqlite3.Connection) -> Iterator[int]:
        if not self._is_first:
            _keep_log_short(database)
        self._is_first = False
        with _step(database):
            start = time.perf_counter()
            yield self._rows
            database.commit()
            seconds = time.perf_counter() - start
        self._rows = max(1, round(self._rows * _STEP_SECONDS / max(seconds, _STEP_SECONDS / 2)))


@contextmanager
def _step(database: sqlite3.Connection) -> Iterator[None]:
    """A write transaction, after which the others have the database for at least as long."""
    with turn_to_write(), database:
        start = time.perf_counter()
        database.execute("BEGIN IMMEDIATE")
        yield
    time.sleep(time.perf_counter() - start)


def _keep_log_short(database: sqlite3.Connection) -> None:
    [(_, log_pages, _)] = database.execute("PRAGMA wal_checkpoint(PASSIVE)")
    if log_pages > _MOST_LOG_PAGES:
        _empty_log(database)


def _empty_log(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA busy_timeout = {1000 * _READER_SECONDS:.0f}")
    for _ in range(_READER_TRIES):
        database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()  # most of the work, which stops nobody
        with turn_to_write():
            [(blocked, _, _)] = database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if not blocked:
            database.execute(f"PRAGMA busy_timeout = {1000 * WAIT_SECONDS}")
            return
        time.sleep(_READER_SECONDS)
    raise _ReaderInTheWay
