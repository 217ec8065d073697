"""Alembic's entry point. All pending migrations are applied in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic import context
from sqlalchemy import Connection

from experiment.settings import SetupError


@contextmanager
def _without_cascades(connection: Connection) -> Iterator[None]:
    """Turn off SQLite's foreign keys: it alters a table by dropping it, which would cascade to other rows."""
    driver = connection.connection.dbapi_connection
    if connection.dialect.name != "sqlite" or driver is None:
        yield
        return
    driver.cursor().execute("PRAGMA foreign_keys = OFF")
    try:
        yield
    finally:
        driver.cursor().execute("PRAGMA foreign_keys = ON")


connection = context.config.attributes["connection"]
with _without_cascades(connection):
    context.configure(
        connection=connection.execution_options(writing=True),
        target_metadata=context.config.attributes.get("metadata"),
        render_as_batch=True,
        transactional_ddl=True,
    )
    with context.begin_transaction():
        context.run_migrations()
        if connection.dialect.name == "sqlite" and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise SetupError("The database would have rows that refer to missing ones, so it was left as it was.")
