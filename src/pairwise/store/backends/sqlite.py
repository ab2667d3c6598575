"""The store as a file."""

import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from pairwise.store.backends.file_locks import lock_advice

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

BEGIN = "BEGIN IMMEDIATE"
"""Takes the write lock at once: SQLite does not wait for one that is needed midway."""

_LOCK_SECONDS = 60


def engine_for(url: sa.URL) -> sa.Engine:
    in_memory = url.database in (None, "", ":memory:")
    if not in_memory:
        Path(url.database or "").parent.mkdir(parents=True, exist_ok=True)
    engine = sa.create_engine(
        url,
        connect_args={"timeout": _LOCK_SECONDS, "check_same_thread": False},
        hide_parameters=True,
        **({"poolclass": sa.StaticPool} if in_memory else {"pool_size": 20, "max_overflow": -1}),
    )
    sa.event.listen(engine, "connect", _configure)
    return engine


def lock(connection: sa.Connection, name: str) -> None:
    """`BEGIN` has locked the whole file."""


def append(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, object]]
) -> None:
    connection.execute(table.insert(), rows)


def size(connection: sa.Connection, tables: Iterable[str]) -> int:
    if not (file := connection.engine.url.database):
        return 0
    return sum(path.stat().st_size for path in (Path(file), Path(f"{file}-wal")) if path.exists())


def compact(connection: sa.Connection, tables: Iterable[str]) -> None:
    connection.exec_driver_sql("VACUUM")
    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")  # The new pages are in the log.


def is_outage(error: BaseException) -> bool:
    """Waiting mends nothing that can go wrong with a file. A lock has been waited for."""
    return False


def is_pooled(connection: sa.Connection) -> bool:
    return False


def advice(error: BaseException, url: sa.URL) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return "Check that its disk has room."
    if name.startswith("SQLITE_BUSY"):
        return lock_advice(Path(url.database or ""), _LOCK_SECONDS)
    return "Check `--store` and the disk."


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # `Database.write` begins transactions itself.
    connection.execute("PRAGMA foreign_keys = ON")
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")  # Readers never wait for a writer.
            return
        except sqlite3.OperationalError as error:
            # Of two processes that make the file at once, one is refused without any wait.
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
