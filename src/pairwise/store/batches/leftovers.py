"""Remove the rows of deleted batches, but for those that other batches use.

Each step is a short transaction that holds up no driver, and any later sweep goes on from wherever
this one was stopped.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

import sqlalchemy as sa

from pairwise.store import schema
from pairwise.store.batches.deleted import LIVE, is_deleted
from pairwise.store.batches.lease import NOW, STATE, status_of
from pairwise.store.batches.reused_calls import delete_references
from pairwise.store.batches.row_sets import Part
from pairwise.store.database import BLOBS_LOCK, Database, lock
from pairwise.store.review.queue_tables import items
from pairwise.store.schema import (
    GROUP_SIZE,
    batches,
    blobs,
    calls,
    judge_uses,
    leases,
    outputs,
    reuse_groups,
    reused_calls,
    row_sets,
    tasks,
)

_CHUNK = 2000
_PAUSE_SECONDS = 0.05
"""Between steps, while batches run. SQLite has no queue for its lock, so a writer needs a gap."""
_BLOB_USES = batches.c.inputs, batches.c.anchors, tasks.c.digest, outputs.c.digest, items.c.content
_UNUSED_BLOBS = blobs.delete().where(
    blobs.c.digest.in_(sa.bindparam("digests", expanding=True)),
    *(~sa.exists().where(column == blobs.c.digest) for column in _BLOB_USES),
)
_PARTS: dict[sa.Table, Part | None] = {
    tasks: "tasks",
    outputs: "outputs",
    schema.outcomes: "outcomes",
    schema.outcome_kinds: "outcomes",
    schema.job_requests: None,
    schema.explanation_calls: None,
    schema.derived: None,  # A service may have written one just after the batch went.
}
LARGE_TABLES = reuse_groups, calls, *_PARTS


class _ImportedAgainError(Exception):
    """The rows under this id are a live batch's now."""


class Leftovers:
    def __init__(self, database: Database) -> None:
        self._database, self._pause = database, 0.0

    def under_way(self) -> list[str]:
        """The batches that are queued or running."""
        query = sa.select(batches.c.id, *STATE).select_from(batches.join(leases))
        rows = self._database.rows(query.where(batches.c.status.in_(("queued", "running"))))
        return [row.id for row in rows if status_of(row) != "incomplete"]

    def verdicts_in_use(self, going: Collection[str]) -> int:
        """How many of these batches' calls outlast them."""
        reusing = set(self._database.values(sa.select(reuse_groups.c.batch).distinct()))
        leaving = reusing & {*going, *self._database.values(sa.select(batches.c.id).where(~LIVE))}
        staying, its = reusing - leaving, reuse_groups.c.batch
        # The shorter list, as a statement's parameters are limited.
        stays = its.in_(staying) if len(staying) < len(leaving) else its.not_in(leaving)
        own_group = reuse_groups.c.id == reused_calls.c.id // GROUP_SIZE
        by_kept = sa.select(stays).where(own_group).scalar_subquery()
        pages = (page for batch in going for page in self._calls(batch, by_kept))
        return sum(bool(used) for page in pages for _, used in page)

    def sweep(self) -> None:
        self._pause = _PAUSE_SECONDS * bool(self.under_way() and not self._database.shared)
        for table in LARGE_TABLES:  # References first, so that no deleted batch keeps a call.
            has_rows = sa.select(table.c.batch).where(table.c.batch == batches.c.id).limit(1)
            left = sa.select(batches.c.id).where(~LIVE, has_rows.scalar_subquery().is_not(None))
            for batch in self._database.values(left):
                try:
                    self._remove(table, batch)
                except _ImportedAgainError:
                    continue

    def _remove(self, table: sa.Table, batch: str) -> None:
        if table is reuse_groups:
            for group in self._database.values(sa.select(table.c.id).filter_by(batch=batch)):
                with self._step(batch) as connection:
                    # Only if it is still there, since SQLite gives the ids of deleted rows again.
                    if connection.execute(table.delete().filter_by(id=group, batch=batch)).rowcount:
                        delete_references(connection, group)
        elif table is calls:
            for page in self._calls(batch):
                if unused := [at for at, used in page if not used]:
                    with self._step(batch) as connection:
                        mine = sa.func.coalesce(calls.c.batch, "") == batch  # Not by its index.
                        these = calls.c.id.in_(unused), mine, ~_is_reused()
                        connection.execute(calls.delete().where(*these))
        else:
            self._remove_unless_lent(table, batch)

    def _remove_unless_lent(self, table: sa.Table, batch: str) -> None:
        """Rows that nobody borrows now stay so, since a deleted batch offers none."""
        lent = sa.select(row_sets.c.candidate).filter_by(owner=batch, part=_PARTS[table] or "")
        unlent = table.c.candidate.not_in(lent) if table is outputs else ~lent.exists()
        some = sa.select(*table.primary_key).where(table.c.batch == batch, unlent).limit(_CHUNK)
        delete = table.delete().where(sa.tuple_(*table.primary_key).in_(some))
        while self._database.rows(some.limit(1)):
            with self._step(batch) as connection:
                if "digest" in table.c:
                    lock(connection, BLOBS_LOCK)
                    freed = connection.scalars(delete.returning(table.c.digest)).all()
                    delete_unused_blobs(connection, freed)
                else:
                    connection.execute(delete)

    def _calls(self, batch: str, *by: sa.ColumnElement[bool]) -> Iterator[list[tuple[int, bool]]]:
        """Pages of a batch's calls, each with whether it is in use. `by` narrows the references."""
        cached = calls.c.judge.in_(self._judges_reading(batch)) & calls.c.packet.is_not(None)
        query = sa.select(calls.c.id, cached | _is_reused(*by)).where(calls.c.batch == batch)
        query, last = query.order_by(calls.c.id).limit(_CHUNK), 0
        while rows := self._database.rows(query.where(calls.c.id > last)):
            yield [(at, used) for at, used in rows]
            last = rows[-1].id

    def _judges_reading(self, batch: str) -> list[str]:
        """Those that count on this batch's verdicts, in a batch that began before it went."""
        if not (under_way := self.under_way()):
            return []
        uses = sa.select(judge_uses.c.name, judge_uses.c.version).join_from(judge_uses, batches)
        went = sa.select(sa.func.coalesce(batches.c.deleted, NOW)).filter_by(id=batch)
        began = batches.c.created < went.correlate(None).scalar_subquery()
        reading = self._database.rows(uses.where(batches.c.id.in_(under_way), began))
        its = uses.where(batches.c.id == batch, batches.c.status == "trusted")
        return [use.name for use in self._database.rows(its) if use in reading]

    @contextmanager
    def _step(self, batch: str) -> Iterator[sa.Connection]:
        with self._database.write() as connection:
            if not is_deleted(connection, batch):
                raise _ImportedAgainError
            yield connection
        time.sleep(self._pause)


def _is_reused(*by: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """No EXISTS, for which PostgreSQL might read every reference."""
    first = sa.select(reused_calls.c.call).where(reused_calls.c.call == calls.c.id, *by).limit(1)
    return first.scalar_subquery().is_not(None)


def delete_unused_blobs(connection: sa.Connection, digests: Iterable[str]) -> None:
    """The caller holds `BLOBS_LOCK`."""
    remaining = iter(set(digests))
    while chunk := list(islice(remaining, _CHUNK)):
        connection.execute(_UNUSED_BLOBS, {"digests": chunk})
