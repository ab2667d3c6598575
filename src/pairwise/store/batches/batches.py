"""Batches: their frozen inputs, their state and their results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, get_args

import sqlalchemy as sa

from pairwise.errors import ConflictError, NotFoundError
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.inputs.tasks import Task
from pairwise.records.judging.checks import JudgeHealth
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.plans import Plan, Setup
from pairwise.records.results.batch import Result
from pairwise.records.versions.history import BatchSummary, Decision, KeptBaseline, Status
from pairwise.store.batches.deleted import LIVE, was_deleted
from pairwise.store.batches.derived import renew_stamps
from pairwise.store.batches.inputs import (
    insert_tasks,
    put_inputs,
    read_anchors,
    read_inputs,
    read_task,
    read_tasks,
)
from pairwise.store.batches.lease import (
    NOW,
    STATE,
    Lease,
    locked_state,
    locked_status,
    set_state,
    status_of,
)
from pairwise.store.batches.outcomes import Outcomes, replacing
from pairwise.store.batches.outputs import StoredOutput, insert_outputs, sharing
from pairwise.store.batches.provider_jobs import ProviderJobs
from pairwise.store.batches.short_names import SHORT_NAME, give_short_name, is_named
from pairwise.store.database import Database, Row, dump
from pairwise.store.judges.versions import record_uses
from pairwise.store.schema import batches, decisions, failed_checks, leases

QUEUE_SECONDS = 900.0
"""How long a queued batch waits for its driver. Ray gives a job as long to start."""

_UNDER_WAY = "queued", "running"
_WITH_STATE = sa.select(*STATE).select_from(batches.join(leases))
_NEWEST_FIRST = batches.c.created.desc(), batches.c.id.desc()
# Building a statement takes longer than running it, so those of every request are built once.
_LATEST = sa.select(batches.c.id).where(LIVE).order_by(*_NEWEST_FIRST).limit(1)
_NAMED = _LATEST.where(is_named(sa.bindparam("name")))
_DECISIONS = (
    sa.select(decisions.c.body).filter_by(batch=sa.bindparam("batch")).order_by(decisions.c.id)
)
_PLANNED = batches.c.plan.is_not(None).label("planned")
_SUMMARIES = _WITH_STATE.add_columns(
    batches.c.id, batches.c.name, batches.c.created, batches.c.headline, SHORT_NAME
).order_by(*_NEWEST_FIRST)
_COUNTS = sa.select(batches.c.status, sa.func.count()).where(LIVE).group_by(batches.c.status)
_UNSURE = _WITH_STATE.where(batches.c.status.in_(_UNDER_WAY))


class Batches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, result: Result, setup: Setup, inputs: Inputs, stored: Iterable[StoredOutput]
    ) -> None:
        """Freeze a batch, whole or not at all. `stored` stands in for `inputs.outputs`."""
        with self._database.write() as connection:
            insert_batch(connection, result, setup, inputs, stored)

    def find(self, wanted: str) -> str:
        """The id of a batch, from that id, its short name or the word `latest`."""
        if found := self._database.values(
            _LATEST if wanted == "latest" else _NAMED, {"name": wanted}
        ):
            return str(found[0])
        raise self._missing(wanted)

    def exists(self, batch: str) -> bool:
        """Whether the id is taken, if only by a deleted batch."""
        return bool(self._database.rows(sa.select(batches.c.id).where(batches.c.id == batch)))

    def status(self, batch: str) -> Status:
        return status_of(self._row(batch))

    def summaries(
        self, *, limit: int | None = None, after: str | None = None, status: Status | None = None
    ) -> list[BatchSummary]:
        """The newest first. `after` is the last batch of the page before."""
        query = _SUMMARIES
        if after is not None:
            place = self._row(after, batches.c.created).created, after
            query = query.where(sa.tuple_(batches.c.created, batches.c.id) < place)
        rows: list[Row] = []
        if status not in _UNDER_WAY:
            stored = query if status is None else query.where(batches.c.status == status)
            rows += self._database.rows(stored.limit(limit))
        if status in (*_UNDER_WAY, "incomplete"):  # Only the lease tells these apart.
            unsure = self._database.rows(query.where(batches.c.status.in_(_UNDER_WAY)))
            rows += (row for row in unsure if status_of(row) == status)
            rows.sort(key=lambda row: row.created, reverse=True)
        return list(map(_summary, rows[:limit]))

    def counts(self) -> dict[Status, int]:
        """How many batches have each status."""
        counts = dict.fromkeys(get_args(Status), 0)
        counts.update((s, n) for s, n in self._database.rows(_COUNTS) if s not in _UNDER_WAY)
        for row in self._database.rows(_UNSURE):
            counts[status_of(row)] += 1
        return counts

    def setup(self, batch: str) -> Setup:
        return self._database.parsed(Setup, batch, self._row(batch, batches.c.setup).setup)

    def inputs(self, batch: str) -> Inputs:
        """The frozen inputs, without the outputs, which `Store.outputs` has."""
        return read_inputs(self._database, batch)

    def anchors(self, batch: str) -> tuple[Anchor, ...]:
        return read_anchors(self._database, batch)

    def tasks(self, batch: str) -> tuple[Task, ...]:
        return read_tasks(self._database, batch)

    def task(self, batch: str, task: str) -> Task | None:
        return read_task(self._database, batch, task)

    def plan(self, batch: str) -> Plan | None:
        plan = self._row(batch, batches.c.plan).plan
        return Plan.model_validate_json(plan) if plan else None

    def committed(self, batch: str) -> tuple[int, float]:
        """The calls and dollars that count against the budget, those in flight included."""
        row = self._row(batch, leases.c.committed_calls, leases.c.committed_cost)
        return row.committed_calls, row.committed_cost

    def result(self, batch: str) -> Result:
        """The result that was last written, under today's status and with every decision."""
        row = self._row(batch, batches.c.result, SHORT_NAME)
        result, status = self._database.parsed(Result, batch, row.result), status_of(row)
        now: dict[str, object] = {"status": status, "decisions": self.decisions(batch)}
        now["short_name"] = row.short_name
        now["jobs"] = ProviderJobs(self._database).of(batch) or result.jobs  # Imported.
        if row.status in _UNDER_WAY:
            now["reasons"] = () if status == row.status else (_why_stopped(row),)
        return result.model_copy(update=now)

    def decisions(self, batch: str) -> tuple[Decision, ...]:
        return tuple(self._database.records(Decision, _DECISIONS, {"batch": batch}))

    def outcomes(self, batch: str) -> list[Outcome]:
        """Every scheduled pair, as of the batch's last stop."""
        return Outcomes(self._database).of(batch)

    def enqueue(
        self, batch: str, setup: Setup | None = None, decided: Sequence[Decision] = ()
    ) -> None:
        """Mark an incomplete batch as waiting for a driver. Of two who ask, one is refused.

        `setup` and `decided` are stored at once, and so hold even if no driver comes.
        """
        with self._database.write() as connection:
            if (status := locked_status(connection, batch)) != "incomplete":
                raise ConflictError(f"Batch {batch} is {status}, so it cannot be resumed.")
            waiting = {"holder": None, "stop": False, "until": NOW + QUEUE_SECONDS}
            set_state(connection, batch, "queued", **waiting)
            if setup:
                _amend(connection, batch, setup, decided)

    def reopen(self, batch: str, decision: Decision) -> None:
        """Withdraw the ranking of a batch that stopped early, and leave it incomplete."""
        this = batches.c.id == batch
        with self._database.write() as connection:
            status = locked_status(connection, batch)
            body = connection.execute(sa.select(batches.c.result).where(this)).scalar_one()
            if not (result := Result.model_validate_json(body)).stopped_early:
                raise ConflictError(f"Batch {batch} is {status}, so it cannot be resumed.")
            values = result_columns(result.reopened())
            connection.execute(batches.update().where(this).values(values))
            connection.execute(decisions.insert(), {"batch": batch, "body": dump(decision)})

    def keep_queued(self, batch: str) -> bool:
        """Say that a driver is still to come, however late. False if the batch has moved on."""
        with self._database.write() as connection:
            state = locked_state(connection, batch)
            if waiting := state.status == "queued" and not state.stop:
                set_state(connection, batch, "queued", until=NOW + QUEUE_SECONDS)
        return bool(waiting)

    def abandon(self, batch: str, reason: str) -> None:
        """Say why no driver will come, or why it went without a word. Others stay as they are."""
        this = batches.c.id == batch
        with self._database.write() as connection:
            state = locked_state(connection, batch)
            deserted = state.status == "running" and status_of(state) == "incomplete"
            if deserted or state.status == "queued":
                body = connection.execute(sa.select(batches.c.result).where(this)).scalar_one()
                ending = {"status": "incomplete", "reasons": (reason,)}
                result = Result.model_validate_json(body).model_copy(update=ending)
                connection.execute(batches.update().where(this).values(result_columns(result)))

    def request_stop(self, batch: str, decision: Decision | None = None) -> bool:
        """Ask the driver to stop, wherever it is. False if there is none, and none is due."""
        with self._database.write() as connection:
            under_way = locked_status(connection, batch) in _UNDER_WAY
            # A driver that only seems dead may yet come back, so it is asked all the same.
            connection.execute(leases.update().where(leases.c.batch == batch).values(stop=True))
            if under_way and decision:
                connection.execute(decisions.insert(), {"batch": batch, "body": dump(decision)})
        return under_way

    def driver_state(self, batch: str) -> tuple[bool, bool, bool]:
        """Whether it was asked to stop, has written anything since it began, and has a plan."""
        row = self._row(batch, leases.c.writes, _PLANNED)
        return row.stop, row.writes > 1, bool(row.planned)  # The first write is `amend`.

    def short_name(self, batch: str) -> str:
        return self._row(batch, SHORT_NAME).short_name or batch

    def amend(self, lease: Lease, setup: Setup, decided: Sequence[Decision]) -> None:
        """Take over what `resume` changed."""
        lease.write(lambda connection: _amend(connection, lease.batch, setup, decided))

    def set_plan(self, lease: Lease, plan: Plan) -> None:
        lease.write(lambda connection: connection.execute(_update(lease).values(plan=dump(plan))))

    def set_committed(self, lease: Lease, calls: int, cost: float) -> None:
        lease.write(committed_calls=calls, committed_cost=cost)

    def keep_failed_check(self, lease: Lease, judge: str, health: JudgeHealth) -> None:
        """Until `finish` stores the quarantine, so that no crash gives the judge another try."""
        row = {"batch": lease.batch, "judge": judge, "body": dump(health)}
        lease.write(lambda connection: connection.execute(failed_checks.insert(), row))

    def failed_check(self, batch: str, judge: str) -> JudgeHealth | None:
        query = sa.select(failed_checks.c.body).filter_by(batch=batch, judge=judge)
        bodies = self._database.values(query)
        return JudgeHealth.model_validate_json(bodies[0]) if bodies else None

    def finish(
        self,
        lease: Lease,
        result: Result,
        settled: Sequence[Outcome],
        baselines: Mapping[str, KeptBaseline],
        also: Callable[[sa.Connection], object] | None = None,
        before_ending: Callable[[Result], object] | None = None,
    ) -> None:
        """Write how an attempt ended. `baselines`: the one each judge was held to, or set.

        `before_ending` runs once the outcomes are stored, and `also` in the transaction that then
        sets the status. An attempt that came to no pair leaves the outcomes of the one before.
        """

        def end(connection: sa.Connection) -> None:
            connection.execute(_update(lease).values(result_columns(result)))
            record_uses(connection, result, baselines)
            if result.status == "quarantined":
                connection.execute(failed_checks.delete().filter_by(batch=lease.batch))
            if also:
                also(connection)

        for step in replacing(lease.batch, settled) if settled else ():
            lease.write(step)
        for step in sharing(self._database, lease.batch) if result.status != "incomplete" else ():
            lease.write(step)
        lease.write(lambda connection: renew_stamps(connection, [lease.batch], "outcomes"))
        if before_ending:
            before_ending(result)
        lease.write(end)  # Last, so that no batch has ended with only some of its outcomes.

    def _row(self, batch: str, *columns: sa.ColumnElement[Any]) -> Row:
        if rows := self._database.rows(_with_state(columns), {"batch": batch}):
            return rows[0]
        raise self._missing(batch)

    def _missing(self, wanted: str) -> NotFoundError:
        gone = sa.select(batches.c.deleted, batches.c.deleted_by).where(is_named(wanted), ~LIVE)
        if rows := self._database.rows(gone):
            return was_deleted(wanted, rows[0])
        what = "no batches" if wanted == "latest" else f'no batch "{wanted}"'
        return NotFoundError(
            f"The store {self._database.label} has {what}.\n"
            "`pairwise batches` lists a store's batches, and `--store` chooses the store."
        )


@lru_cache
def _with_state(columns: tuple[sa.ColumnElement[Any], ...]) -> sa.Executable:
    return _WITH_STATE.add_columns(*columns).where(batches.c.id == sa.bindparam("batch"))


def insert_batch(
    connection: sa.Connection,
    result: Result,
    setup: Setup,
    inputs: Inputs,
    stored: Iterable[StoredOutput],
) -> None:
    batch = result.batch
    row = {"id": batch, "name": result.name, "created": result.created.timestamp()}
    row |= {"setup": dump(setup), **put_inputs(connection, inputs), **result_columns(result)}
    connection.execute(batches.insert(), row)
    give_short_name(connection, batch, result.name)
    insert_tasks(connection, batch, inputs)
    insert_outputs(connection, batch, stored)
    record_uses(connection, result, {})
    unused = {"stop": False, "writes": 0, "committed_calls": 0, "committed_cost": 0}
    connection.execute(leases.insert().values(batch=batch, until=NOW + QUEUE_SECONDS, **unused))
    renew_stamps(connection, [batch], "outcomes")  # An imported batch may have been here before.


def result_columns(result: Result) -> dict[str, object]:
    return {"status": result.status, "headline": _headline(result), "result": dump(result)}


def _headline(result: Result) -> str:
    """Lists show its first sentence, so a regression is part of that."""
    if result.rankings is None:
        return " ".join(result.reasons[:1])
    summary = result.rankings.overall.summary
    if result.stopping and result.stopped_early:
        summary += f" It stopped early, after {result.stopping.overall.tasks:,} tasks."
    if not (worse := result.worse_on_tags):
        return summary
    name, rival, tag = worse[0].candidate, worse[0].against, worse[0].tag
    more = sum((each.candidate, each.against) == (name, rival) for each in worse) - 1
    where = f"{tag} and {more:,} more" if more else tag
    first, _, rest = summary.partition(". ")
    return f"{first.removesuffix('.')}; {name} is worse than {rival} on {where}. {rest}".rstrip()


def _amend(connection: sa.Connection, batch: str, setup: Setup, made: Sequence[Decision]) -> None:
    connection.execute(batches.update().where(batches.c.id == batch).values(setup=dump(setup)))
    for decision in made:
        connection.execute(decisions.insert(), {"batch": batch, "body": dump(decision)})


def _update(lease: Lease) -> sa.Update:
    return batches.update().where(batches.c.id == lease.batch)


def _summary(row: Row) -> BatchSummary:
    status = status_of(row)
    headline = "" if row.status in _UNDER_WAY else row.headline
    return BatchSummary(
        batch=row.id,
        short_name=row.short_name,
        name=row.name,
        status=status,
        created=datetime.fromtimestamp(row.created, UTC),
        headline=headline if status == row.status else _why_stopped(row),
    )


def _why_stopped(row: Row) -> str:
    if row.stop:
        return "It was cancelled."
    if row.status == "queued":
        return f"No driver came for it within {QUEUE_SECONDS / 60:g} minutes."
    return "Its driver ended without finishing it."
