"""The tables of the human queue. Every change here needs a migration."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Table

from pairwise.store.schema import Serial, Text, metadata

audits = Table(
    "audits",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("body", Text, nullable=False),
)
"""The newest audit of each batch."""

items = Table(
    "queue_items",
    metadata,
    Column("position", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("key", Text, nullable=False, unique=True),
    Column("batch", Text, ForeignKey("batches.id")),
    Column("collection", Text),
    Column("judge", Text, index=True),
    Column("kind", Text, nullable=False),
    Column("random", Boolean, nullable=False),
    Column("body", Text, nullable=False),
    Column("content", Text, ForeignKey("blobs.digest"), nullable=False, index=True),
    Index("ix_queue_items_batch", "batch", "position"),
    Index("ix_queue_items_collection", "collection", "position"),
)

labels = Table(
    "labels",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("item", Text, ForeignKey("queue_items.id"), nullable=False),
    Column("reviewer", Text, nullable=False),
    Column("body", Text, nullable=False),
    Index("ix_labels_item", "item", "reviewer"),
)

promotions = Table(
    "promotions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("item", Text, ForeignKey("queue_items.id"), nullable=False),
    Column("target", Text, nullable=False),
    Column("criterion", Text, nullable=False),  # Empty for a pair.
    Column("label", Text, nullable=False),  # The promotion's `revision` or, without one, its label.
    Column("body", Text, nullable=False),
    Index("ix_promotions_item", "item", "target", "criterion", "label", unique=True),
)
