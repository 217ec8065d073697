"""Statements that nearly every request runs. SQLAlchemy writes their SQL once, and then they go straight to the driver.

Its own way with a statement and its objects takes ten times as long as the database does.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from types import SimpleNamespace
from typing import Any, Generic, TypeVar, cast

from sqlalchemy import Delete, Dialect, Insert, PoolProxiedConnection, Select, Update
from sqlalchemy.exc import DBAPIError

from experiment.storage.database import db

Row = TypeVar("Row")
Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete
Conversions = dict[str, Callable[[Any], Any]]


class Prepared(Generic[Row]):
    """Runs in the session's transaction, if there is one, after a flush. Its objects do not see what this writes.

    Values go by the names of the `bindparam`s. An insert or an update also takes one for each of `columns`.
    A row is a plain copy with an attribute for each column, so changing it stores nothing.
    """

    def __init__(self, statement: Statement, *columns: str) -> None:
        self._statement, self._columns = statement, columns
        self._compiled: dict[str, _Compiled] = {}

    def all(self, **values: Any) -> list[Row]:
        engine = db.engine
        if engine.dialect.name != "sqlite" or (db.session.registry.has() and db.session().in_transaction()):
            return cast(list[Row], self._in_session(_Compiled.fetch, values))
        # SQLite's driver reads without a transaction, which would cost more than the query.
        with closing(engine.raw_connection()) as driver:
            return cast(list[Row], self._for(engine.dialect).fetch(driver, values))

    def first(self, **values: Any) -> Row | None:
        return next(iter(self.all(**values)), None)

    def run(self, **values: Any) -> int:
        """Return how many rows it changed."""
        return self.run_each([values])

    def run_each(self, rows: Sequence[Mapping[str, Any]]) -> int:
        return int(self._in_session(_Compiled.change, rows)) if rows else 0

    def _for(self, dialect: Dialect) -> "_Compiled":
        if dialect.name not in self._compiled:
            self._compiled[dialect.name] = _Compiled(self._statement, self._columns, dialect)
        return self._compiled[dialect.name]

    def _in_session(self, method: Callable[["_Compiled", Any, Any], Any], values: Any) -> Any:
        session = db.session()
        session.flush()
        connection = session.connection()
        try:
            return method(self._for(connection.dialect), connection.connection, values)
        except DBAPIError as error:
            if error.connection_invalidated:
                connection.invalidate(error)
            raise


class _Compiled:
    """A statement in one database's SQL, with the conversions of its values, such as JSON and times, to and fro."""

    def __init__(self, statement: Statement, columns: Sequence[str], dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=list(columns))
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._sql, self._order, self._dialect = compiled.string, compiled.positiontup, dialect
        # A column that has a default in the model must be given too, since only SQLAlchemy would fill that in.
        self._constants = {name: bind.value for name, bind in binds.items() if bind.value is not None}
        self._to_database = {
            name: bind.type.dialect_impl(dialect).bind_processor(dialect) for name, bind in binds.items()
        }
        self._selected = dict(statement.selected_columns.items()) if isinstance(statement, Select) else {}
        self._from_database: Conversions | None = None

    def fetch(self, driver: PoolProxiedConnection, values: Mapping[str, Any]) -> list[SimpleNamespace]:
        try:
            cursor = driver.cursor()
            cursor.execute(self._sql, self._parameters(values))
            found = cursor.fetchall()
        except self._dialect.loaded_dbapi.Error as error:
            raise self._as_usual(error, driver) from error
        if self._from_database is None:
            self._from_database = self._conversions(column[1] for column in cursor.description)
        rows = [dict(zip(self._selected, cells, strict=True)) for cells in found]
        for name, convert in self._from_database.items():
            for row in rows:
                row[name] = convert(row[name])
        return [SimpleNamespace(**row) for row in rows]

    def change(self, driver: PoolProxiedConnection, rows: Sequence[Mapping[str, Any]]) -> int:
        try:
            cursor = driver.cursor()
            cursor.executemany(self._sql, [self._parameters(row) for row in rows])
        except self._dialect.loaded_dbapi.Error as error:
            raise self._as_usual(error, driver) from error
        return cursor.rowcount

    def _as_usual(self, error: Exception, driver: PoolProxiedConnection) -> Exception:
        """The error that SQLAlchemy would have raised."""
        lost, failure = self._dialect.is_disconnect(cast(Any, error), driver, None), self._dialect.loaded_dbapi.Error
        return DBAPIError.instance(self._sql, None, error, failure, connection_invalidated=lost)

    def _parameters(self, values: Mapping[str, Any]) -> Any:
        given = {**self._constants, **values}
        sent = {name: convert(given[name]) if convert else given[name] for name, convert in self._to_database.items()}
        return sent if self._order is None else [sent[name] for name in self._order]

    def _conversions(self, drivers_types: Iterable[Any]) -> Conversions:
        return {
            name: convert
            for (name, column), kind in zip(self._selected.items(), drivers_types, strict=True)
            if (convert := column.type.dialect_impl(self._dialect).result_processor(self._dialect, kind))
        }
