"""The queue's records as rows, and a batch's share of them for another store."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from pairwise.records.review.audits import Audit
from pairwise.records.review.promotions import Promotion, QueueDump
from pairwise.records.review.queue import Case, HumanLabel, Item
from pairwise.store.batches.lease import hold_batch
from pairwise.store.database import dump, insert_new, put_blobs
from pairwise.store.review.queue_tables import audits, items, labels, promotions
from pairwise.store.schema import blobs

CHUNK = 500
_COLUMNS = {"id", "key", "batch", "collection", "judge", "kind", "random"}


def insert_items(connection: sa.Connection, entries: Sequence[tuple[Item, Case]]) -> int:
    """Queue those that are not there yet, in this order, and count them."""
    for batch in {item.batch for item, _ in entries if item.batch}:
        hold_batch(connection, batch)
    added = 0
    for start in range(0, len(entries), CHUNK):
        chunk = entries[start : start + CHUNK]
        keys = items.c.key.in_([item.key for item, _ in chunk])
        known = set(connection.scalars(sa.select(items.c.key).where(keys)))
        new = [(item, case) for item, case in chunk if item.key not in known]
        digests = put_blobs(connection, [dump(case) for _, case in new])
        rows = [
            item.model_dump(include=_COLUMNS) | {"body": dump(item), "content": digest}
            for (item, _), digest in zip(new, digests, strict=True)
        ]
        added += insert_new(connection, items, rows)
    return added


def item_of(row: sa.Row[*tuple[Any, ...]]) -> Item:
    """The column has the last word on `random`, which a later audit can change."""
    item = Item.model_validate_json(row.body)
    return item if item.random == row.random else item.model_copy(update={"random": row.random})


def insert_labels(connection: sa.Connection, given: Sequence[HumanLabel]) -> None:
    rows = [{"item": g.item, "reviewer": g.reviewer, "body": dump(g)} for g in given]
    if rows:
        connection.execute(labels.insert(), rows)


def insert_promotions(connection: sa.Connection, made: Sequence[Promotion]) -> int:
    """Insert those whose revision is not there yet, and count them."""
    rows = [
        p.model_dump(include={"item", "target"})
        | {"criterion": p.criterion or "", "label": str(p.revision or p.label), "body": dump(p)}
        for p in made
    ]
    return insert_new(connection, promotions, rows)


def dump_queue(connection: sa.Connection, batch: str) -> QueueDump:
    def bodies(table: sa.Table) -> Sequence[str]:
        query = sa.select(table.c.body).join(items).where(items.c.batch == batch)
        return connection.scalars(query.order_by(table.c.id)).all()

    audit = connection.scalar(sa.select(audits.c.body).where(audits.c.batch == batch))
    queued = sa.select(items.c.body, items.c.random, blobs.c.body.label("texts")).join(blobs)
    rows = connection.execute(queued.where(items.c.batch == batch).order_by(items.c.position))
    return QueueDump(
        audit=Audit.model_validate_json(audit) if audit else None,
        items=tuple((item_of(row), Case.model_validate_json(row.texts)) for row in rows),
        labels=tuple(map(HumanLabel.model_validate_json, bodies(labels))),
        promotions=tuple(map(Promotion.model_validate_json, bodies(promotions))),
    )


def restore_queue(connection: sa.Connection, batch: str, held: QueueDump) -> None:
    """Within the transaction that creates `batch`. What is about another batch is left out."""
    if held.audit and held.audit.batch == batch:
        insert_new(connection, audits, [{"batch": batch, "body": dump(held.audit)}])
    insert_items(connection, [(item, case) for item, case in held.items if item.batch == batch])
    own = set(connection.scalars(sa.select(items.c.id).where(items.c.batch == batch)))
    insert_labels(connection, [label for label in held.labels if label.item in own])
    insert_promotions(connection, [made for made in held.promotions if made.item in own])
