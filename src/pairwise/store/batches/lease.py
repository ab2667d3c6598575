"""The right to write to one batch. Only one driver holds it, and every write checks it."""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import cast

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from pairwise.errors import ConflictError, NotFoundError, StoppedError, StoreError
from pairwise.records.versions.history import Status
from pairwise.store.batches.lease_holders import has_ended, new_holder, retire
from pairwise.store.database import Database, OutageError, Row
from pairwise.store.schema import batches, leases

LEASE_SECONDS = 30.0
"""A driver that has been silent for this long counts as dead."""
RENEW_SECONDS = 2.0


class _Now(sa.FunctionElement[float]):
    """Seconds since 1970 by the database's clock, which is the one that all hosts share."""

    type = sa.Double()
    inherit_cache = True


@compiles(_Now)
def _now(_: _Now, compiler: sa.sql.compiler.SQLCompiler, **__: object) -> str:
    if compiler.dialect.name == "sqlite":
        return "((julianday('now') - 2440587.5) * 86400)"
    return "date_part('epoch', clock_timestamp())"


NOW = _Now()
STATE = batches.c.status, leases.c.holder, leases.c.stop, (leases.c.until - NOW).label("remaining")
"""What `status_of` needs, from `batches.join(leases)`."""

_OURS = leases.update().where(
    leases.c.batch == sa.bindparam("of"), leases.c.holder == sa.bindparam("by")
)
_RENEW = _OURS.values(until=NOW + sa.bindparam("seconds", type_=sa.Double))
_CLAIM = _RENEW.where(
    leases.c.writes >= sa.bindparam("confirmed"), leases.c.writes < sa.bindparam("number")
).values(writes=sa.bindparam("number"))
POSTGRES_CLAIM = (
    "UPDATE leases SET writes = %(number)s, "
    "until = date_part('epoch', clock_timestamp()) + %(seconds)s "
    "WHERE batch = %(of)s AND holder = %(by)s AND writes >= %(confirmed)s AND writes < %(number)s"
)
"""`_CLAIM`, for a write that is all one statement."""


class Lease:
    """Held from `take` until `release`, and renewed in the background meanwhile.

    Writes are numbered, and the store keeps the number of the last. So a write can be sent again
    when its answer was lost, and still happens once.
    """

    def __init__(self, database: Database, batch: str) -> None:
        self.batch = batch
        self.stop_requested = threading.Event()
        """Set when someone asks through the store, or when another driver has taken over."""
        self._stops = [self.stop_requested]
        self._database = database
        self._holder = ""
        self._number = self._confirmed = 0
        self._writing = threading.Lock()
        self._released = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def take(self, *, launched: bool = False) -> None:
        """Mark the batch as running. Refused if it has ended, or while another driver lives."""
        self._holder = new_holder()
        try:
            with self._database.write() as connection:
                _refuse(self.batch, locked_state(connection, self.batch), launched)
                taken = {"holder": self._holder, "until": NOW + LEASE_SECONDS}
                set_state(connection, self.batch, "running", stop=False, writes=0, **taken)
        except BaseException:
            retire(self._holder)
            raise
        self._database.driven.add(self)
        self._keeper.start()

    def also_set(self, stop: threading.Event) -> None:
        """Have `stop` set along with `stop_requested`."""
        self._stops.append(stop)
        if self.stop_requested.is_set():
            stop.set()

    def write(
        self, work: Callable[[sa.Connection], object] | None = None, **columns: object
    ) -> None:
        """Do `work` and set `columns` of the lease's row, once, and only if the lease is ours."""

        def attempt(claim: dict[str, object]) -> bool:
            with self._database.write() as connection:
                claimed = bool(connection.execute(_CLAIM, claim | columns).rowcount)
                if claimed and work:
                    work(connection)
            return claimed

        self.once(attempt)

    def once(self, attempt: Callable[[dict[str, object]], bool]) -> None:
        """`attempt` gets the claim's parameters, writes only if that holds, and says if it did."""
        with self._writing:
            self._number += 1
            claim = self._names() | {"number": self._number, "confirmed": self._confirmed}
            if not self._database.patiently(lambda: attempt(claim)):
                self._check_written()
            self._confirmed = self._number

    def release(self) -> None:
        """Let go. A batch that is still marked as running then shows as incomplete."""
        self._released.set()
        self._database.driven.discard(self)
        retire(self._holder)
        with suppress(StoreError), self._database.write() as connection:
            connection.execute(_OURS.values(holder=None), {"of": self.batch, "by": self._holder})
        self._keeper.join(1)

    def _names(self) -> dict[str, object]:
        return {"of": self.batch, "by": self._holder, "seconds": LEASE_SECONDS}

    def _check_written(self) -> None:
        """A claim that fails is no error if an earlier try at the same write went through."""
        rows = self._database.rows(leases.select().where(leases.c.batch == self.batch))
        if not rows:
            raise StoppedError(f"Batch {self.batch} was deleted while this driver was silent.")
        if (row := rows[0]).holder != self._holder:
            raise StoppedError(
                f"Another driver has taken over batch {self.batch}, so this one has stopped.\n"
                f"Follow it with `pairwise show {self.batch}`."
            )
        if row.writes != self._number:
            raise StoreError(
                f"The store {self._database.label} has lost writes that it had confirmed, as after "
                "a failover or a restore.\nResuming makes those calls again."
            )

    def _keep(self) -> None:
        wait = RENEW_SECONDS
        while not self._released.wait(wait):
            try:
                with self._database.read() as connection:  # One statement holds no lock for long.
                    renew = _RENEW.returning(leases.c.stop)
                    stops = connection.scalars(renew, self._names()).all()
            except StoreError as error:  # The driver meets it in its own next write.
                wait = RENEW_SECONDS / (4 if isinstance(error, OutageError) else 1)
                continue
            wait = RENEW_SECONDS
            if not (stops == [False] or self._released.is_set()):
                for stop in self._stops:
                    stop.set()


def status_of(row: Row) -> Status:
    """A batch's status, given its `STATE`."""
    if row.status == "running" and (not row.holder or row.remaining <= 0 or has_ended(row.holder)):
        return "incomplete"
    if row.status == "queued" and (row.stop or row.remaining <= 0):
        return "incomplete"
    return cast(Status, row.status)


def locked_state(connection: sa.Connection, batch: str) -> Row:
    """A batch's `STATE`, which nobody else can change until this transaction ends."""
    this = leases.c.batch == batch
    # Two statements, since one that had to wait for the lock would see `batches` as it was before.
    if not connection.scalar(sa.select(leases.c.batch).where(this).with_for_update()):
        raise NotFoundError(f'The store has no batch "{batch}".')
    return connection.execute(sa.select(*STATE).select_from(batches.join(leases)).where(this)).one()


def hold_batch(connection: sa.Connection, batch: str) -> None:
    """Keep it from being deleted until this transaction ends. Its driver is not held up."""
    query = sa.select(leases.c.batch).filter_by(batch=batch)
    if not connection.scalar(query.with_for_update(read=True, key_share=True)):
        raise NotFoundError(f'The store has no batch "{batch}".')


def locked_status(connection: sa.Connection, batch: str) -> Status:
    return status_of(locked_state(connection, batch))


def set_state(connection: sa.Connection, batch: str, status: Status, **lease: object) -> None:
    connection.execute(leases.update().where(leases.c.batch == batch).values(lease))
    connection.execute(batches.update().where(batches.c.id == batch).values(status=status))


def _refuse(batch: str, state: Row, launched: bool) -> None:
    status = status_of(state)
    if launched and state.stop and status == "incomplete":
        raise StoppedError(f"Batch {batch} was cancelled before its driver came.")
    if status == "running":
        raise ConflictError(
            f"Batch {batch} is running, on {state.holder.rsplit(' ', 3)[0]}.\nIf its driver has "
            f"died, it can be resumed in {math.ceil(state.remaining)} s."
        )
    if status not in ("queued", "incomplete"):
        raise ConflictError(
            f"Batch {batch} is {status}, so it cannot be resumed.\n"
            f"See it with `pairwise show {batch}`."
        )
