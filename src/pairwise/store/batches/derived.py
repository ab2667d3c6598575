"""What takes long to work out from a batch, kept under the stamps of what it came from.

All of it only saves time: a value that is missing, outdated or unreadable is worked out again.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import sqlalchemy as sa
from pydantic import TypeAdapter

from pairwise.errors import StoreError
from pairwise.records.base import digest
from pairwise.store.database import Database, insert_new
from pairwise.store.schema import batches, derived, stamps

T = TypeVar("T")

_CHUNK = 500
_WANTED: sa.BindParameter[str] = sa.bindparam("batches", expanding=True)
_STAMP = stamps.select().where(stamps.c.batch == sa.bindparam("batch"))
_STAMPS = stamps.select().where(stamps.c.batch.in_(_WANTED))
_VALUES = derived.select().where(
    derived.c.kind == sa.bindparam("kind"), derived.c.batch.in_(_WANTED)
)


class Stamps(NamedTuple):
    """Read them before the data that they stand for."""

    outcomes: str = ""
    """New at each stop of the batch, and so whenever its outputs or outcomes are."""
    review: str = ""
    """New with each label, audit or item of the queue."""


@dataclass(frozen=True)
class Kind(Generic[T]):
    """A kind of value, of which each batch has one."""

    name: str
    dump: Callable[[T], bytes | None]
    """None for a value that is as quick to make as to read."""
    load: Callable[[bytes], T]
    """Raises `ValueError` for what it cannot read."""
    size: Callable[[T], int] = lambda _: 0
    """In memory."""
    newest: int | None = None
    """The store has it for only so many batches."""


def json_kind(name: str, shape: Any) -> Kind[Any]:
    adapter = cache(partial(TypeAdapter, shape))
    return Kind(name, lambda it: adapter().dump_json(it), lambda it: adapter().validate_json(it))


class Derived:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stamps(self, batch: str) -> Stamps:
        rows = self._database.rows(_STAMP, {"batch": batch})
        return Stamps(*rows[0][1:]) if rows else Stamps()

    def stamps_of(self, wanted: Sequence[str]) -> dict[str, Stamps]:
        found = dict.fromkeys(wanted, Stamps())
        for start in range(0, len(wanted), _CHUNK):
            rows = self._database.rows(_STAMPS, {"batches": wanted[start : start + _CHUNK]})
            found |= {batch: Stamps(*parts) for batch, *parts in rows}
        return found

    def get(self, kind: Kind[T], batch: str, stamp: object, make: Callable[[], T]) -> T:
        """From memory, or else from the store, or else made and kept in both.

        `stamp` is JSON-like, and differs whenever the value may.
        """

        def stored_or_made() -> T:
            return self._stored_or_made(kind, batch, stamp, self._read(kind, [batch]), make)

        return self._database.memory.get((kind.name, batch), stamp, stored_or_made, kind.size)

    def get_many(
        self, kind: Kind[T], wanted: Mapping[str, object], make: Callable[[str], T]
    ) -> dict[str, T]:
        """As `get` for each batch and its stamp, with one read of the store."""
        memory = self._database.memory
        stored = self._read(kind, [b for b in wanted if not memory.has((kind.name, b), wanted[b])])
        return {
            batch: memory.get(
                (kind.name, batch),
                stamp,
                partial(self._stored_or_made, kind, batch, stamp, stored, partial(make, batch)),
                kind.size,
            )
            for batch, stamp in wanted.items()
        }

    def _read(self, kind: Kind[T], wanted: Sequence[str]) -> dict[tuple[str, str], bytes]:
        found: dict[tuple[str, str], bytes] = {}
        for start in range(0, len(wanted), _CHUNK):
            values = {"kind": kind.name, "batches": wanted[start : start + _CHUNK]}
            found |= {(r.batch, r.stamp): r.body for r in self._database.rows(_VALUES, values)}
        return found

    def _stored_or_made(
        self,
        kind: Kind[T],
        batch: str,
        stamp: object,
        stored: Mapping[tuple[str, str], bytes],
        make: Callable[[], T],
    ) -> T:
        key = digest(_release(), stamp)
        with suppress(KeyError, ValueError):
            return kind.load(stored[batch, key])
        value = make()
        if (body := kind.dump(value)) is not None:
            with suppress(StoreError):  # A store that cannot be written to is only slower.
                self._write(kind, batch, key, body)
        return value

    def _write(self, kind: Kind[T], batch: str, stamp: str, body: bytes) -> None:
        of_kind = derived.delete().where(derived.c.kind == kind.name)
        row = {"batch": batch, "kind": kind.name, "stamp": stamp, "body": body}
        with self._database.write() as connection:
            connection.execute(of_kind.where(derived.c.batch == batch))
            insert_new(connection, derived, [row])
            if kind.newest:
                having = sa.select(derived.c.batch).where(derived.c.kind == kind.name)
                having = having.join(batches, batches.c.id == derived.c.batch)
                older = connection.scalars(having.order_by(batches.c.created.desc())).all()
                connection.execute(of_kind.where(derived.c.batch.in_(older[kind.newest :])))


def renew_stamps(
    connection: sa.Connection, changed: Iterable[str | None], part: Literal["outcomes", "review"]
) -> None:
    """Call it last in the transaction that makes the change, since it locks the batches' stamps."""
    for batch in sorted(set(filter(None, changed))):
        insert_new(connection, stamps, [{"batch": batch, **Stamps()._asdict()}])
        connection.execute(stamps.update().filter_by(batch=batch), {part: secrets.token_hex(8)})


@cache
def _release() -> str:
    """Another release may work a value out in another way."""
    return version("pairwise-judge")
