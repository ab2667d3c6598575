"""The batches that the service has been asked to drive, and the keys of their submissions."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from pairwise.records.service.driver_orders import Changes
from pairwise.records.versions.history import Status
from pairwise.store.batches.lease import STATE, status_of
from pairwise.store.database import Database, dump, insert_new
from pairwise.store.schema import Text, batches, leases, metadata, provider_jobs

CLAIM_SECONDS = 30
"""A service that has been silent for this long while it started a batch counts as dead."""

submissions = sa.Table(
    "submissions",
    metadata,
    sa.Column("caller", Text, primary_key=True),
    sa.Column("key", Text, primary_key=True),
    sa.Column("digest", Text, nullable=False),
    sa.Column("batch", Text, nullable=False),
)

launches = sa.Table(
    "launches",
    metadata,
    sa.Column("batch", Text, primary_key=True),
    sa.Column("changes", Text, nullable=False),
    sa.Column("asked", sa.Double, nullable=False),
    sa.Column("claimed_until", sa.Double, nullable=False),
)
"""A row is written before its batch, so that no crash leaves a batch that nobody will start."""


class Keyed(NamedTuple):
    """What an idempotency key stands for."""

    digest: str
    batch: str


class Launch(NamedTuple):
    batch: str
    status: Status
    changes: Changes
    asked: float
    claimed: bool
    """A service is starting its driver."""
    has_jobs: bool
    """Its driver waits for provider jobs, and so holds no workers."""

    @property
    def busy(self) -> bool:
        working = self.status == "running" and not self.has_jobs
        return working or (self.status == "queued" and self.claimed)


class Launches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keyed(self, caller: str, key: str) -> Keyed | None:
        query = sa.select(submissions.c.digest, submissions.c.batch)
        rows = self._database.rows(query.filter_by(caller=caller, key=key))
        return Keyed(*rows[0]) if rows else None

    def take_key(self, caller: str, key: str, wanted: Keyed) -> Keyed:
        """`wanted`, or what the key stood for already."""
        with self._database.write() as connection:
            insert_new(connection, submissions, [{"caller": caller, "key": key} | wanted._asdict()])
        return self.keyed(caller, key) or wanted

    def add(self, batch: str, changes: Changes | None = None) -> None:
        """Put a batch at the end of the queue. Without `changes`, one that is in it stays put."""
        row = {"changes": dump(changes or Changes()), "asked": time.time(), "claimed_until": 0}
        with self._database.write() as connection:
            self._database.lock(connection, "launches")
            if changes:
                connection.execute(launches.delete().filter_by(batch=batch))
            insert_new(connection, launches, [row | {"batch": batch}])

    def queue(self) -> list[Launch]:
        """The first to be asked for comes first."""
        with self._database.read() as connection:
            return _queue(connection)

    def claim_next(self, at_once: int) -> Launch | None:
        """The batch whose turn it is, unless `at_once` are busy under any service of this store."""
        with self._database.write() as connection:
            self._database.lock(connection, "launches")
            queue = _queue(connection)
            waiting = (each for each in queue if each.status == "queued" and not each.claimed)
            if sum(each.busy for each in queue) >= at_once or not (first := next(waiting, None)):
                return None
            connection.execute(_claim(first))
            return first

    def keep_claim(self, launch: Launch) -> None:
        with self._database.write() as connection:
            connection.execute(_claim(launch))

    def remove(self, launch: Launch) -> None:
        """Does nothing if the batch has been asked for again meanwhile."""
        with self._database.write() as connection:
            connection.execute(launches.delete().filter_by(batch=launch.batch, asked=launch.asked))


def _claim(launch: Launch) -> sa.Update:
    this = launches.update().filter_by(batch=launch.batch, asked=launch.asked)
    return this.values(claimed_until=time.time() + CLAIM_SECONDS)


def _queue(connection: sa.Connection) -> list[Launch]:
    known = batches.join(leases).join(launches, launches.c.batch == batches.c.id)
    has_jobs = sa.exists().where(provider_jobs.c.batch == batches.c.id, provider_jobs.c.open)
    query = sa.select(launches, *STATE, has_jobs.label("has_jobs"))
    query = query.select_from(known).order_by(launches.c.asked)
    return [
        Launch(
            row.batch,
            status_of(row),
            Changes.model_validate_json(row.changes),
            row.asked,
            claimed=row.claimed_until > time.time(),
            has_jobs=row.has_jobs,
        )
        for row in connection.execute(query)
    ]
