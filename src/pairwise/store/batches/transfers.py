"""What it takes to move a batch between stores, besides the usual reads."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Protocol

import sqlalchemy as sa

from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.calls import Call
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.explanations import Explanation, TraitCall
from pairwise.records.review.batch_exports import ExportHead
from pairwise.records.review.promotions import QueueDump
from pairwise.records.versions.history import Decision
from pairwise.store.batches.batches import insert_batch
from pairwise.store.batches.calls import insert_calls
from pairwise.store.batches.deleted import is_deleted, set_aside
from pairwise.store.batches.explanations import insert_explanations, insert_trait_calls
from pairwise.store.batches.outcomes import insert_outcomes
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.batches.quarantines import Held, insert_decisions
from pairwise.store.database import Database, dump
from pairwise.store.review.queue_rows import dump_queue, restore_queue
from pairwise.store.schema import batches, leases


class Arrival(Protocol):
    """A batch that is read as it is stored. Each method is called once, in this order."""

    head: ExportHead

    def inputs(self) -> Inputs: ...
    def outputs(self) -> Iterable[StoredOutput]: ...
    def calls(self) -> Iterable[Call]: ...
    def outcomes(self) -> Iterable[Outcome]: ...
    def explanations(self) -> Iterable[Explanation]: ...
    def trait_calls(self) -> Iterable[TraitCall]: ...
    def queue(self) -> QueueDump: ...


class Transfers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def queue(self, batch: str) -> QueueDump:
        with self._database.read() as connection:
            return dump_queue(connection, batch)

    def restore(self, arrival: Arrival, decided: Sequence[Decision]) -> bool:
        """Store a batch, whole or not at all. False if there is one with its id.

        It is held to no baseline here, so it sets none, and no later batch finds its verdicts.
        """
        head, batch = arrival.head, arrival.head.result.batch
        this = batches.c.id == batch
        with self._database.write() as connection:
            if is_deleted(connection, batch):  # Its lock also keeps out another import.
                set_aside(connection, batch)
            elif connection.scalar(sa.select(sa.exists().where(this))):
                return False
            insert_batch(connection, head.result, head.setup, arrival.inputs(), arrival.outputs())
            insert_calls(connection, batch, arrival.calls())
            insert_outcomes(connection, batch, arrival.outcomes())
            insert_explanations(connection, arrival.explanations())
            insert_trait_calls(connection, batch, arrival.trait_calls())
            restore_queue(connection, batch, arrival.queue())
            insert_decisions(connection, batch, [*head.result.decisions, *decided])
            if head.quarantine:
                Held(**dict(head.quarantine)).insert(connection)
            # By a clock that was ahead, it would stay the `latest` while newer ones ran.
            created = min(head.result.created.timestamp(), datetime.now(UTC).timestamp())
            plan = head.plan and dump(head.plan)
            connection.execute(batches.update().where(this).values(plan=plan, created=created))
            calls, cost = head.committed
            lease = leases.update().where(leases.c.batch == batch)
            connection.execute(lease.values(committed_calls=calls, committed_cost=cost))
        return True

    def decide(self, batch: str, decision: Decision) -> None:
        with self._database.write() as connection:
            insert_decisions(connection, batch, [decision])
