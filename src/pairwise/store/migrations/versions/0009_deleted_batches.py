"""What stays of a deleted batch, and the indexes that tell whether a blob is still in use."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("batches", sa.Column("deleted", sa.Double))
    op.add_column("batches", sa.Column("deleted_by", sa.Text))
    op.add_column("batches", sa.Column("history_line", sa.Text))
    for table, column in (
        ("batches", "inputs"),
        ("batches", "anchors"),
        ("tasks", "digest"),
        ("outputs", "digest"),
        ("queue_items", "content"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])
