"""Explanations of how two candidates differ, and the calls that were made for them."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "explanations",
        sa.Column("batch", sa.Text, sa.ForeignKey("batches.id"), primary_key=True),
        sa.Column("first", sa.Text, primary_key=True),
        sa.Column("second", sa.Text, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("until", sa.Double, nullable=False),
        sa.Column("committed_calls", sa.BigInteger, nullable=False),
        sa.Column("committed_cost", sa.Double, nullable=False),
    )
    op.create_table(
        "explanation_calls",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("batch", sa.Text, sa.ForeignKey("batches.id"), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("ix_explanation_calls_batch", "explanation_calls", ["batch"])
