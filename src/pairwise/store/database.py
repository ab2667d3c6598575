"""Open the database, bring it up to date, and turn its errors into ours."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.exc import ArgumentError, DBAPIError

from pairwise.errors import InputError, MissingExtraError, StoreError
from pairwise.records.base import dump
from pairwise.store import schema
from pairwise.store.backends import sqlite
from pairwise.store.location import Location, label_of, url_of
from pairwise.store.memory import Memory

__all__ = ["Database", "Row", "append", "blob_digest", "dump", "insert_new", "lock", "put_blobs"]

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
Row = sa.Row[*tuple[Any, ...]]

OUTAGE_SECONDS = 60.0
"""How long a driver waits for a server that has gone away."""

BLOBS_LOCK = "blobs"
"""Held by whoever adds, removes or shares rows that lead to blobs."""

_MIGRATING = threading.Lock()  # Alembic keeps its context in a global.
_log = logging.getLogger(__name__)


class OutageError(StoreError):
    """The server is gone, perhaps only for a moment. A write may or may not have happened."""


class Database:
    """A SQLite file or a PostgreSQL database. Threads may share it."""

    def __init__(self, location: Location, *, create: bool) -> None:
        """Without `create`, a store that is not there reads as empty, and stays away."""
        url = url_of(location)
        self.label = label_of(location)
        self.shared = url.get_backend_name() != "sqlite"
        self.driven: set[object] = set()
        """The leases that are held. While there is one, an outage is waited out."""
        self.memory = Memory()
        self._gone_since: float | None = None
        if not (create or self.shared or Path(url.database or "").exists()):
            self._open_empty()
            return
        try:
            self._engine = _backend(url.get_backend_name()).engine_for(url)
        except OSError as error:
            raise StoreError(f"Cannot create the store {self.label}: {error}.") from None
        except (ArgumentError, ValueError):
            raise InputError(f"The store {self.label} has a wrong option after its `?`.") from None
        try:
            self._bring_up_to_date(create)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement stands alone."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise self._failure(error) from None

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction. To read and then write what others may change, `lock` first."""
        with self.read() as connection, _transaction(connection):
            yield connection

    def lock(self, connection: sa.Connection, name: str) -> None:
        """Wait for other transactions that hold `name`, and hold it until this one ends."""
        lock(connection, name)

    def rows(
        self, query: sa.Executable, values: Mapping[str, object] | None = None
    ) -> Sequence[Row]:
        """A whole read, which a driver makes again after an outage."""

        def fetch() -> Sequence[Row]:
            with self.read() as connection:
                # Behind a pooler, only a transaction can carry the planner's settings.
                pooled = _backend(connection.dialect.name).is_pooled(connection)
                with _transaction(connection) if pooled else nullcontext():
                    return connection.execute(query, values).all()

        return self.patiently(fetch)

    def values(self, query: sa.Executable, given: Mapping[str, object] | None = None) -> list[Any]:
        """The first column of `rows`."""
        return [row[0] for row in self.rows(query, given)]

    def records(
        self, kind: type[M], query: sa.Executable, given: Mapping[str, object] | None = None
    ) -> list[M]:
        """The first column of `rows`, read as JSON."""
        return list(map(kind.model_validate_json, self.values(query, given)))

    def record(
        self, kind: type[M], query: sa.Executable, given: Mapping[str, object] | None = None
    ) -> M | None:
        return next(iter(self.records(kind, query, given)), None)

    def parsed(self, kind: type[M], batch: str, body: str) -> M:
        """A large record, of which a batch has one. It is parsed again only if its text differs."""
        parse = partial(kind.model_validate_json, body)
        return self.memory.get((kind, batch), body, parse, lambda _: 12 * len(body))

    def patiently(self, attempt: Callable[[], T]) -> T:
        """Do what is safe to do twice. A driver tries until `OUTAGE_SECONDS` have passed."""
        while True:
            try:
                done = attempt()
            except OutageError as error:
                if not self.driven:
                    raise
                if (since := self._gone_since) is None:
                    since = self._gone_since = time.monotonic()
                    cause = str(error).partition("\n")[0]
                    _log.warning("%s Waiting up to %g s for it.", cause, OUTAGE_SECONDS)
                if (waited := time.monotonic() - since) >= OUTAGE_SECONDS:
                    raise
                time.sleep(min(0.05 + waited / 4, 1))
            else:
                self._gone_since = None
                return done

    def size(self) -> int:
        """Bytes on the disk."""
        with self.read() as connection:
            return int(_backend(connection.dialect.name).size(connection, schema.metadata.tables))

    def compact(self) -> None:
        """Write the tables anew, without their free space. Others wait meanwhile."""
        with self.read() as connection:
            _backend(connection.dialect.name).compact(connection, schema.metadata.tables)

    def close(self) -> None:
        self._engine.dispose()

    def _failure(self, error: DBAPIError) -> StoreError:
        backend, cause = _backend(self._engine.name), error.orig or error
        # Later lines are hints, or quote the row.
        text = " ".join(str(cause).strip().partition("\n")[0].split()).rstrip(".")
        text = text.rpartition("failed: ")[2] if text.startswith("connection") else text
        kind = StoreError
        if backend.is_outage(cause):
            kind = OutageError
            self._engine.dispose()  # The idle connections lead to the same place.
        return kind(
            f"The store {self.label} failed: {text.removeprefix('FATAL: ')}.\n"
            f"{backend.advice(cause, self._engine.url)}"
        )

    def _open_empty(self) -> None:
        self._engine = sqlite.engine_for(sa.URL.create("sqlite"))
        schema.metadata.create_all(self._engine)

    def _bring_up_to_date(self, create: bool) -> None:
        with self.read() as connection:
            revision = _revision(connection)
        if revision is None and not create:
            self.close()
            self._open_empty()
        elif revision != schema.REVISION:
            self._migrate()

    def _migrate(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        folder = str(Path(__file__).with_name("migrations"))
        settings.set_main_option("script_location", folder.replace("%", "%%"))
        with _MIGRATING, self.write() as connection:
            self.lock(connection, "migrations")
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise StoreError(
                    f"The store {self.label} is in format {_revision(connection)}, which this "
                    "release does not know.\nUpgrade pairwise, or choose another `--store`."
                ) from None


def _backend(name: str) -> ModuleType:
    """`sqlite` or `postgres`, which export the same names."""
    if name == "sqlite":
        return sqlite
    try:
        from pairwise.store.backends import postgres
    except ImportError:
        raise MissingExtraError("postgres", "A PostgreSQL store") from None
    return postgres


@contextmanager
def _transaction(connection: sa.Connection) -> Iterator[None]:
    with connection.begin():
        connection.exec_driver_sql(_backend(connection.dialect.name).BEGIN)
        yield


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def lock(connection: sa.Connection, name: str) -> None:
    _backend(connection.dialect.name).lock(connection, name)


def append(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, object]]
) -> None:
    """Insert many rows, all with the same keys."""
    if rows:
        _backend(connection.dialect.name).append(connection, table, rows)


def insert_new(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, object]]
) -> int:
    """Insert the rows whose key is not there yet, and count them."""
    if not rows:
        return 0
    statement = _backend(connection.dialect.name).insert(table).on_conflict_do_nothing()
    return len(connection.execute(statement.returning(*table.primary_key), rows).all())


def blob_digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def put_blobs(connection: sa.Connection, bodies: Sequence[str]) -> list[str]:
    """Store values by content, and return their digests."""
    digests = [blob_digest(body) for body in bodies]
    if bodies:
        # Two batches with the same outputs, in another order, would otherwise deadlock.
        lock(connection, BLOBS_LOCK)
    unique = dict(zip(digests, bodies, strict=True))
    insert_new(connection, schema.blobs, [{"digest": k, "body": v} for k, v in unique.items()])
    return digests
