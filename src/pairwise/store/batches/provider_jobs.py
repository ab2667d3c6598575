"""Provider jobs, and their requests until each reply is stored as a call or an output.

A request is "sent" in a job, "answered" once the job's results are here, and then deleted. One
that must go into another job is "open", and one that is out of tries has "failed".
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import sqlalchemy as sa

from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.jobs import ProviderJob
from pairwise.store.batches.lease import STATE, Lease, status_of
from pairwise.store.database import Database, append, dump
from pairwise.store.schema import batches, job_requests, leases, provider_jobs

_CHUNK = 500
_PAID_FOR = job_requests.c.state.in_(("sent", "answered"))
_SET = job_requests.update().where(
    job_requests.c.batch == sa.bindparam("of"), job_requests.c.id == sa.bindparam("request")
)
_OF_BATCH = provider_jobs.select().filter_by(batch=sa.bindparam("batch"))


class JobRequest(NamedTuple):
    id: str
    job: str
    state: Literal["sent", "answered", "open", "failed"]
    tries: int
    """Those that have failed."""
    cost: float
    """What it holds of the budget: its worst case and then, once it is answered, its price."""
    reply: str | None = None

    @property
    def exchange(self) -> Exchange:
        return Exchange.model_validate_json(self.reply or "")


class ProviderJobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, batch: str) -> tuple[ProviderJob, ...]:
        """The oldest first."""
        rows = self._database.rows(_OF_BATCH, {"batch": batch})
        jobs = (ProviderJob.model_validate_json(r.body).but(cancelled=r.cancelled) for r in rows)
        return tuple(sorted(jobs, key=lambda job: job.created))

    def add(self, lease: Lease, job: ProviderJob, requests: Sequence[JobRequest]) -> None:
        """Record the intent to create a job. This also reserves its cost."""

        def work(connection: sa.Connection) -> None:
            row = {"batch": lease.batch, "id": job.id, "cancelled": False, **_columns(job)}
            connection.execute(provider_jobs.insert(), row)
            for start in range(0, len(requests), _CHUNK):
                chunk = requests[start : start + _CHUNK]
                _delete(connection, lease.batch, [each.id for each in chunk])
                rows = [{"batch": lease.batch, **each._asdict()} for each in chunk]
                append(connection, job_requests, rows)

        lease.write(work)

    def update(self, lease: Lease, job: ProviderJob) -> None:
        """Once a job is no longer open, its requests without a reply can go into another."""

        def work(connection: sa.Connection) -> None:
            this = provider_jobs.update().filter_by(batch=lease.batch, id=job.id)
            connection.execute(this.values(_columns(job)))
            if not job.is_open:
                left = job_requests.update().filter_by(batch=lease.batch, job=job.id, state="sent")
                connection.execute(left.values(state="open"))

        lease.write(work)

    def mark_cancelled(self, batch: str) -> None:
        """Needs no lease, since `cancel` comes from outside the driver."""
        with self._database.write() as connection:
            still_open = provider_jobs.update().filter_by(batch=batch, open=True)
            connection.execute(still_open.values(cancelled=True))

    def stop_was_asked(self, batch: str) -> bool:
        """Tells `cancel` from Ctrl-C and from a takeover, which leave the jobs running."""
        return any(self._database.values(sa.select(leases.c.stop).filter_by(batch=batch)))

    def unattended(self) -> list[str]:
        """The batches that have open jobs and no driver, and that nobody has cancelled."""
        waiting = sa.select(provider_jobs.c.batch).filter_by(open=True, cancelled=False)
        query = sa.select(batches.c.id, *STATE).select_from(batches.join(leases))
        rows = self._database.rows(query.where(batches.c.id.in_(waiting)))
        return [row.id for row in rows if status_of(row) == "incomplete" and not row.stop]

    def costs(self, batch: str, job: str) -> dict[str, float]:
        """A job's requests, each with what it holds of the budget."""
        query = sa.select(job_requests.c.id, job_requests.c.cost).filter_by(batch=batch, job=job)
        return {row.id: row.cost for row in self._database.rows(query)}

    def requests(self, batch: str, ids: Sequence[str]) -> dict[str, JobRequest]:
        query = sa.select(*(job_requests.c[name] for name in JobRequest._fields))
        rows = self._database.rows(query.filter_by(batch=batch).where(job_requests.c.id.in_(ids)))
        return {row.id: JobRequest(*row) for row in rows}

    def unread(self, batch: str) -> dict[str, tuple[int, float]]:
        """By job, the requests that are sent or answered, and their cost."""
        sums = job_requests.c.job, sa.func.count(), sa.func.sum(job_requests.c.cost)
        query = sa.select(*sums).where(job_requests.c.batch == batch, _PAID_FOR)
        rows = self._database.rows(query.group_by(job_requests.c.job))
        return {job: (count, cost) for job, count, cost in rows}

    def answer(self, lease: Lease, replies: Mapping[str, tuple[Exchange, float]]) -> None:
        """Store replies, each with its cost."""
        rows = [
            {"of": lease.batch, "request": id, "state": "answered", "reply": dump(r), "cost": cost}
            for id, (r, cost) in replies.items()
        ]
        if rows:
            lease.write(lambda connection: connection.execute(_SET, rows))

    def mark_read(self, lease: Lease, done: Sequence[str], failed: Sequence[JobRequest]) -> None:
        """For replies that are stored as calls or outputs now."""
        rows = [
            {"of": lease.batch, "request": r.id, "state": r.state, "tries": r.tries} for r in failed
        ]

        def work(connection: sa.Connection) -> None:
            _delete(connection, lease.batch, done)
            if rows:
                connection.execute(_SET, rows)

        lease.write(work)

    def forget_requests(self, lease: Lease, *, all_read: bool) -> None:
        """Let a later resume try the failed ones anew."""
        mine = job_requests.delete().filter_by(batch=lease.batch)
        lease.write(
            lambda connection: connection.execute(mine if all_read else mine.where(~_PAID_FOR))
        )


def _columns(job: ProviderJob) -> dict[str, object]:
    return {"open": job.is_open, "body": dump(job)}


def _delete(connection: sa.Connection, batch: str, ids: Sequence[str]) -> None:
    mine = job_requests.delete().filter_by(batch=batch)
    connection.execute(mine.where(job_requests.c.id.in_(ids)))
