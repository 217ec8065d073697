"""PostgreSQL connections with timeouts. This is imported only if DATABASE_URL names such a database."""

from typing import Any

import psycopg
from flask import has_request_context
from sqlalchemy import URL, Engine, event

REPLY_SECONDS = 10

# Defaults, which DATABASE_URL's own query overrides.
_CLIENT = {
    "connect_timeout": "3",
    "keepalives_idle": "10",
    "keepalives_interval": "3",
    "keepalives_count": "3",
    "tcp_user_timeout": "20000",
    "client_encoding": "utf8",
    "application_name": "biaslab",
}
# A machine that vanishes inside a transaction would otherwise keep its locks, and stop the others, for two hours.
_SERVER = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3; "
    "SET tcp_user_timeout = 20000; SET lock_timeout = '8s'"
)


class _Connection(psycopg.Connection[Any]):
    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        """Wait for a reply, with a deadline inside a request, since a frozen server still acknowledges packets."""
        if timeout is not None or not has_request_context():
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, REPLY_SECONDS)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                self.close()
            raise


def with_defaults(url: URL) -> URL:
    return url.set(drivername="postgresql+psycopg", query={**_CLIENT, **url.query})


def configure(engine: Engine, schema: str | None) -> None:
    """Set up an engine's connections. With a `schema`, the study sees only the tables in it."""

    @event.listens_for(engine, "do_connect")
    def _connect(_dialect: Any, _record: Any, arguments: list[Any], options: dict[str, Any]) -> _Connection:
        connection = _Connection.connect(*arguments, **options, autocommit=True)
        connection.execute(_SERVER)
        if schema:
            connection.execute("SELECT set_config('search_path', quote_ident(%s), false)", [schema])
        connection.autocommit = False
        return connection
