"""Quarantines, and the one decision that each takes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pairwise.errors import ConflictError
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.calls import Call
from pairwise.records.judging.plans import Setup
from pairwise.records.results.batch import Result
from pairwise.records.review.quarantines import Provisional, Quarantine
from pairwise.records.versions.history import Decision
from pairwise.store.batches.batches import insert_batch, result_columns
from pairwise.store.batches.lease import locked_status
from pairwise.store.batches.outputs import copy_outputs
from pairwise.store.database import Database, dump
from pairwise.store.schema import batches, calls, decisions, judge_uses, quarantines

_DONE = {"release": "released it", "reject": "rejected it", "rejudge": "had it judged again"}


class Held(NamedTuple):
    """What is kept of a quarantine. No ranking in it is part of the batch's result."""

    view: Quarantine
    provisional: Provisional | None
    if_released: Result

    def insert(self, connection: sa.Connection) -> None:
        batch = self.view.batch
        row = {name: record and dump(record) for name, record in self._asdict().items()}
        connection.execute(quarantines.delete().where(quarantines.c.batch == batch))
        connection.execute(quarantines.insert(), {"batch": batch, **row})


class Successor(NamedTuple):
    """A batch that judges another's outputs again."""

    result: Result
    setup: Setup
    inputs: Inputs
    decisions: Sequence[Decision]


class Quarantines:
    def __init__(self, database: Database) -> None:
        self._database = database

    def view(self, batch: str) -> Quarantine | None:
        """The batch's latest quarantine, as it was when it happened."""
        body = self._column(batch, quarantines.c.view)
        return Quarantine.model_validate_json(body) if body else None

    def provisional(self, batch: str) -> Provisional | None:
        body = self._column(batch, quarantines.c.provisional)
        return Provisional.model_validate_json(body) if body else None

    def if_released(self, batch: str) -> Result | None:
        body = self._column(batch, quarantines.c.if_released)
        return Result.model_validate_json(body) if body else None

    def undecided(self, batch: str, number: int | None) -> Quarantine:
        """The quarantine that is open to a decision. `number` is the one that the reviewer saw."""
        view = self.view(batch)
        with self._database.read() as connection:
            status = connection.scalar(sa.select(batches.c.status).where(batches.c.id == batch))
            _check_open(connection, batch, str(status), number or (view.number if view else 1))
        if view is None:
            raise ConflictError(f"Batch {batch} was quarantined just now.\nLook at it first.")
        return view

    def release(self, view: Quarantine, decision: Decision) -> None:
        query = sa.select(quarantines.c.if_released).where(quarantines.c.batch == view.batch)
        with self._database.write() as connection:
            _check_open(connection, view.batch, locked_status(connection, view.batch), view.number)
            result = Result.model_validate_json(connection.execute(query).scalar_one())
            _decide(connection, decision, result)

    def reject(
        self, view: Quarantine, decision: Decision, result: Result, new: Successor | None = None
    ) -> None:
        with self._database.write() as connection:
            _check_open(connection, view.batch, locked_status(connection, view.batch), view.number)
            _decide(connection, decision, result)
            if new:
                insert_batch(connection, new.result, new.setup, new.inputs, ())
                insert_decisions(connection, new.result.batch, new.decisions)
                copy_outputs(connection, view.batch, new.result.batch)

    def course(self, batch: str, judge: str, purpose: str) -> Iterator[str | Call | None]:
        """In the order of arrival: a verdict's key, None for a failure, or a call of `purpose`."""
        whole = sa.case((calls.c.purpose == purpose, calls.c.body))
        query = sa.select(calls.c.settles, whole).where(
            _paid_for(batch, judge), calls.c.purpose.in_(("pair", purpose))
        )
        for key, body in self._database.rows(query.order_by(calls.c.id)):
            yield Call.model_validate_json(body) if body else key

    def first_verdicts(
        self, batch: str, judge: str, version: str, count: int
    ) -> list[tuple[str, int]]:
        """The packets and call ids of a version's first verdicts on real pairs."""
        same = judge_uses.c.batch == batch, judge_uses.c.name == judge
        query = sa.select(calls.c.packet, calls.c.id).where(
            _paid_for(batch, judge),
            calls.c.purpose == "pair",
            calls.c.settles.is_not(None),
            sa.exists().where(*same, judge_uses.c.version == version),
        )
        rows = self._database.rows(query.order_by(calls.c.id).limit(count))
        return [(row.packet, row.id) for row in rows]

    def _column(self, batch: str, column: sa.Column[str]) -> str | None:
        rows = self._database.rows(sa.select(column).where(quarantines.c.batch == batch))
        return rows[0][0] if rows else None


def insert_decisions(connection: sa.Connection, batch: str, decided: Sequence[Decision]) -> None:
    for decision in decided:
        connection.execute(decisions.insert(), {"batch": batch, "body": dump(decision)})


def _paid_for(batch: str, judge: str) -> sa.ColumnElement[bool]:
    copied = sa.and_(calls.c.settles.is_not(None), calls.c.packet.is_(None))
    return sa.and_(calls.c.batch == batch, calls.c.judge == judge, ~copied)


def _check_open(connection: sa.Connection, batch: str, status: str, number: int) -> None:
    query = sa.select(decisions.c.body).where(decisions.c.batch == batch).order_by(decisions.c.id)
    every = map(Decision.model_validate_json, connection.scalars(query))
    decided = [decision for decision in every if decision.kind in _DONE]
    if status == "quarantined" and len(decided) + 1 == number:
        return
    if not decided:
        state = "has had only one quarantine" if status == "quarantined" else f"is {status}"
        raise ConflictError(
            f"Batch {batch} {state}, so there is nothing of that kind to decide.\n"
            f"See it with `pairwise show {batch}`."
        )
    last = decided[-1]
    since = " It has been quarantined again since." * (status == "quarantined")
    raise ConflictError(
        f"Batch {batch} is already decided: {last.who} {_DONE[last.kind]} on "
        f"{last.at:%Y-%m-%d at %H:%M} UTC ({last.reason[:200]}).{since}\n"
        f"Your decision was not recorded. See `pairwise review show {batch}`."
    )


def _decide(connection: sa.Connection, decision: Decision, result: Result) -> None:
    this = batches.c.id == result.batch
    connection.execute(batches.update().where(this).values(result_columns(result)))
    insert_decisions(connection, result.batch, [decision])
