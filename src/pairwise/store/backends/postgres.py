"""The store on a PostgreSQL server."""

import json
import selectors
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DisconnectionError

from pairwise.store.backends.text import escaped

__all__ = [
    "BEGIN",
    "advice",
    "append",
    "compact",
    "engine_for",
    "insert",
    "is_outage",
    "is_pooled",
    "lock",
    "size",
]

T = TypeVar("T")

BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; "
    # The server takes its locks back from a client that was paused or cut off in a transaction.
    "SET LOCAL idle_in_transaction_session_timeout = '20s'; "
    # Until a new batch is in its statistics, the planner would fetch and sort all of its rows to
    # find the first few, where an index has them in order.
    "SET LOCAL enable_bitmapscan = off"
)

CONNECT_SECONDS = 10.0
SILENT_SECONDS = 30.0
"""A server that sends nothing for this long, while an answer is due, counts as gone."""

_DEFAULTS = {
    "connect_timeout": 5,  # For each of the host's addresses.
    "fallback_application_name": "pairwise",
    "keepalives_idle": 30,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
# By SQLSTATE: the connection, too many clients, a shutdown, a deadlock, our own idle timeout, and
# a primary that has become a standby.
_OUTAGES = "08", "53300", "57P", "40", "25P03", "25006"
# For one look at one socket, epoll takes four system calls and these take one.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class _Connection(psycopg.Connection[Any]):
    """Gives up on a silent server. TCP's own checks miss one that is frozen, or behind a proxy."""

    pooled = False
    patient = False

    def wait(self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        return super().wait(self._impatient(gen), *args, **options)

    def _impatient(self, steps: PQGen[T]) -> PQGen[T]:
        heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > SILENT_SECONDS and not self.patient:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"no answer for {SILENT_SECONDS:g} s")
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]


def engine_for(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url,
        isolation_level="AUTOCOMMIT",  # A read is one round trip. `Database.write` begins itself.
        hide_parameters=True,
        pool_size=20,
        max_overflow=-1,
        pool_use_lifo=True,
        use_native_hstore=False,
    )
    engine.dialect.supports_server_side_cursors = False  # They need a transaction.
    sa.event.listen(engine, "do_connect", _connect)
    sa.event.listen(engine, "checkout", _refuse_closed)
    return engine


def lock(connection: sa.Connection, name: str) -> None:
    query = sa.text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
    connection.execute(query, {"name": escaped(f"pairwise {name}")})


def append(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, object]]
) -> None:
    """One statement for all rows, which takes a fraction of the time of one for each."""
    connection.exec_driver_sql(insert_packed(table, rows[0], "rows"), {"rows": packed(rows)})


def insert_packed(table: sa.Table, columns: Iterable[str], parameter: str) -> str:
    """SQL that inserts the `packed` rows in a parameter, in their order."""
    names = ", ".join(f'"{name}"' for name in columns)
    source = f"json_populate_recordset(NULL::{table.name}, %({parameter})s::json)"
    return f"INSERT INTO {table.name} ({names}) SELECT {names} FROM {source}"


def packed(rows: Iterable[Mapping[str, object]]) -> str:
    safe = [{k: escaped(v) if isinstance(v, str) else v for k, v in row.items()} for row in rows]
    return json.dumps(safe, ensure_ascii=False)


def size(connection: sa.Connection, tables: Iterable[str]) -> int:
    query = (
        "SELECT sum(pg_total_relation_size(quote_ident(name))) FROM unnest(%(tables)s::text[]) name"
    )
    return int(connection.exec_driver_sql(query, {"tables": list(tables)}).scalar_one())


def compact(connection: sa.Connection, tables: Iterable[str]) -> None:
    """It gives up on a table that stays locked, as by a dump, since all would queue behind it."""
    session = connection.connection.driver_connection
    assert isinstance(session, _Connection)
    session.patient = True
    try:
        if not session.pooled:
            connection.exec_driver_sql("SET lock_timeout = '5s'")
        options = "FULL, SKIP_LOCKED" if session.pooled else "FULL"
        for table in tables:
            connection.exec_driver_sql(f'VACUUM ({options}) "{table}"')
    finally:
        connection.invalidate()  # With its settings.


def is_outage(error: BaseException) -> bool:
    """Whether the same request may succeed a little later."""
    state = getattr(error, "sqlstate", None)
    return state.startswith(_OUTAGES) if state else isinstance(error, psycopg.OperationalError)


def is_pooled(connection: sa.Connection) -> bool:
    """Whether a pooler such as PgBouncer may hand the session to others after each transaction."""
    return bool(connection.connection.pooled)


def advice(error: BaseException, url: sa.URL) -> str:
    text = str(error)
    if isinstance(error, psycopg.errors.DiskFull):
        return "Make room on the server's disk."
    if "password" in text:
        return "Check the user and the password, in the URL or in PGPASSWORD."
    if "database" in text and "does not exist" in text:
        return "Create it with `createdb`. pairwise makes the tables."
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        return "Connect as the database's owner, or grant this user the right."
    if is_outage(error):
        return "Check the URL, and that the server is up and can be reached from here."
    return "Check the URL and the server's log."


def _connect(_dialect: object, _record: object, args: Any, options: dict[str, Any]) -> _Connection:
    """In a thread, since libpq bounds neither looking up a name nor trying all its addresses."""
    made: Future[_Connection] = Future()

    def connect() -> None:
        try:
            settings: dict[str, Any] = _DEFAULTS | options | {"client_encoding": "utf8"}
            made.set_result(_Connection.connect(*args, **settings))
        except Exception as error:
            made.set_exception(error)

    threading.Thread(target=connect, daemon=True).start()
    try:
        connection = made.result(CONNECT_SECONDS)
    except TimeoutError:
        raise psycopg.OperationalError(f"no connection within {CONNECT_SECONDS:g} s") from None
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        connection.close()
        raise psycopg.NotSupportedError(
            f"its encoding is {encoding}, and it needs `createdb -E UTF8 -T template0`"
        )
    connection.autocommit = True
    # A pooler announces a process id of its own making. Behind one, nothing is left in the session.
    serving = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
    connection.pooled = serving != (connection.info.backend_pid,)
    if connection.pooled:
        connection.prepare_threshold = None
    else:
        connection.execute("SET enable_bitmapscan = off")  # As in `BEGIN`, for reads without one.
    return connection


def _refuse_closed(connection: _Connection, *_: object) -> None:
    """All that a server says to an idle connection is goodbye. Listening costs no round trip."""
    with _Selector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            raise DisconnectionError
