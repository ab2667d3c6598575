"""The newest explanation of each two candidates in a batch, and the calls that were made for it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa

from pairwise.errors import ConflictError
from pairwise.records.results.explanations import Explanation, TraitCall
from pairwise.store.batches.lease import NOW, hold_batch
from pairwise.store.batches.lease_holders import has_ended, new_holder, retire
from pairwise.store.database import Database, Row, append, dump, insert_new, lock
from pairwise.store.schema import explanation_calls, explanations

CLAIM_SECONDS = 300
"""A process that has been silent for this long counts as dead. Starting workers is silent."""
_RENEW_SECONDS = 10
_ROWS = sa.select(explanations, (explanations.c.until - NOW).label("remaining"))
_OF_BATCH = _ROWS.where(explanations.c.batch == sa.bindparam("batch"))


class Claim:
    """The right to pay for one explanation, which one process has at a time."""

    def __init__(self, database: Database, row: Row, holder: str) -> None:
        self.committed: tuple[int, float] = row.committed_calls, row.committed_cost
        """The calls and dollars that count against the budget, those lost in a crash included."""
        self._database, self._batch, self._renewed = database, row.batch, time.monotonic()
        key = {"batch": row.batch, "first": row.first, "second": row.second}
        self._update = explanations.update().filter_by(**key, holder=holder)

    def add_calls(self, made: Sequence[TraitCall]) -> None:
        with self._database.write() as connection:
            insert_trait_calls(connection, self._batch, made)

    def commit(self, calls: int, cost: float) -> None:
        self._write(committed_calls=calls, committed_cost=cost)

    def renew(self) -> None:
        if time.monotonic() - self._renewed > _RENEW_SECONDS:
            self._renewed = time.monotonic()
            self._write(until=NOW + CLAIM_SECONDS)

    def finish(self, explanation: Explanation) -> None:
        self._write(body=dump(explanation), holder=None, until=0)

    def _write(self, **values: object) -> None:
        with self._database.write() as connection:
            if not connection.execute(self._update.values(values)).rowcount:
                raise ConflictError("Another process has taken over this explanation.")


class Explanations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, batch: str) -> tuple[Explanation, ...]:
        """The newest first."""
        rows = self._database.rows(_OF_BATCH, {"batch": batch})
        return tuple(sorted(map(_read, rows), key=lambda each: each.created, reverse=True))

    def calls(self, batch: str) -> list[TraitCall]:
        query = sa.select(explanation_calls.c.body).filter_by(batch=batch)
        return self._database.records(TraitCall, query.order_by(explanation_calls.c.id))

    @contextmanager
    def claim(self, begun: Explanation) -> Iterator[Claim]:
        """Store `begun`, and be the one process that goes on with it."""
        holder = new_holder()
        try:
            with self._database.write() as connection:
                row = _take(connection, begun, holder)
            yield Claim(self._database, row, holder)
        finally:
            retire(holder)

    def reserve(self, begun: Explanation, at_once: int) -> None:
        """Store `begun` for a process that is yet to start, unless `at_once` are under way."""
        with self._database.write() as connection:
            _take(connection, begun, None)
            rows = connection.execute(_ROWS.where(explanations.c.until > NOW))
            if sum(map(_is_under_way, rows)) > at_once:
                raise ConflictError(
                    f"The service makes at most {at_once} explanations at once.\nTry again later."
                )

    def abandon(self, stopped: Explanation) -> None:
        """Give up a reservation. If a process has taken it, nothing changes."""
        waiting = explanations.update().filter_by(**_key(stopped), holder=None)
        with self._database.write() as connection:
            connection.execute(
                waiting.where(explanations.c.until > 0).values(body=dump(stopped), until=0)
            )


def insert_explanations(connection: sa.Connection, found: Iterable[Explanation]) -> None:
    """Those of two candidates that have none yet."""
    rows = [
        _key(each)
        | {"body": dump(each), "holder": None, "until": 0}
        | {"committed_calls": each.spend.calls, "committed_cost": each.spend.cost}
        for each in found
    ]
    insert_new(connection, explanations, rows)


def insert_trait_calls(connection: sa.Connection, batch: str, made: Iterable[TraitCall]) -> None:
    append(connection, explanation_calls, [{"batch": batch, "body": dump(call)} for call in made])


def is_being_explained(connection: sa.Connection, batch: str) -> bool:
    rows = connection.execute(_ROWS.where(explanations.c.batch == batch)).all()
    return any(map(_is_under_way, rows))


def _take(connection: sa.Connection, begun: Explanation, holder: str | None) -> Row:
    hold_batch(connection, begun.batch)
    lock(connection, "explanations")
    insert_explanations(connection, [begun])
    row = connection.execute(_ROWS.filter_by(**_key(begun))).one()
    if _is_under_way(row) and (row.holder or not holder):
        raise ConflictError(
            f"{begun.candidate} and {begun.opponent} are being explained already.\n"
            "Wait for that to end. The batch's report then shows it."
        )
    taken = {"body": dump(begun), "holder": holder, "until": NOW + CLAIM_SECONDS}
    connection.execute(explanations.update().filter_by(**_key(begun)).values(taken))
    return row


def _key(explanation: Explanation) -> dict[str, object]:
    first, second = sorted((explanation.candidate, explanation.opponent))
    return {"batch": explanation.batch, "first": first, "second": second}


def _is_under_way(row: Row) -> bool:
    return row.remaining > 0 and not (row.holder and has_ended(row.holder))


def _read(row: Row) -> Explanation:
    found = Explanation.model_validate_json(row.body)
    if found.status != "running" or _is_under_way(row):
        return found
    ending = {"status": "incomplete", "stopped": "Its process ended without finishing it."}
    return found.model_copy(update=ending)
