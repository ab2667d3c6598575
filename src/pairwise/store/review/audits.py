"""Audits, and the pairs that they route."""

from collections.abc import Sequence

import sqlalchemy as sa

from pairwise.records.review.audits import Audit
from pairwise.records.review.queue import Case, Item
from pairwise.store.batches.derived import renew_stamps
from pairwise.store.database import Database, dump
from pairwise.store.review.queue_rows import CHUNK, insert_items
from pairwise.store.review.queue_tables import audits, items


class Audits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, audit: Audit, routed: Sequence[tuple[Item, Case]]) -> Audit:
        """Store an audit and queue what it routed. Returns it with `newly_queued` filled in."""
        own, of_batch = audits.c.batch == audit.batch, items.c.batch == audit.batch
        with self._database.write() as connection:
            self._database.lock(connection, f"audit {audit.batch}")
            before = connection.scalar(sa.select(audits.c.body).where(own))
            if before and Audit.model_validate_json(before).judged != audit.judged:
                # A draw from the pairs judged before a resume is no draw from those judged now.
                pairs = items.update().where(of_batch, items.c.kind == "pair")
                connection.execute(pairs.values(random=False))
            audit = audit.model_copy(update={"newly_queued": insert_items(connection, routed)})
            drawn = [item.key for item, _ in routed if item.random]
            for start in range(0, len(drawn), CHUNK):
                chunk = items.c.key.in_(drawn[start : start + CHUNK])
                connection.execute(items.update().where(chunk).values(random=True))
            connection.execute(audits.delete().where(own))
            connection.execute(audits.insert(), {"batch": audit.batch, "body": dump(audit)})
            renew_stamps(connection, [audit.batch], "review")
        return audit

    def of(self, batch: str) -> Audit | None:
        return self._database.record(Audit, sa.select(audits.c.body).where(audits.c.batch == batch))
