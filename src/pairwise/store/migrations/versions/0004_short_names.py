"""Short names of batches. Those in the store get theirs in the order of their creation."""

from collections import Counter

import sqlalchemy as sa
from alembic import op

from pairwise.store.batches.short_names import slug_of

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    names = op.create_table(
        "short_names",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("tournament", sa.Text, nullable=False),
        sa.Column("batch", sa.Text, nullable=False),
    )
    op.create_index("ix_short_names_tournament", "short_names", ["tournament"])
    op.create_index("ix_short_names_batch", "short_names", ["batch"], unique=True)
    counts, rows = Counter[str](), []
    stored = op.get_bind().execute(sa.text("SELECT id, name FROM batches ORDER BY created, id"))
    for batch, tournament in stored.all():
        counts[slug := slug_of(tournament)] += 1
        rows.append({"name": f"{slug}#{counts[slug]}", "tournament": slug, "batch": batch})
    op.bulk_insert(names, rows)
