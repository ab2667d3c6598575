"""One place for what is worked out from a batch, in place of one for each kind."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    def batch() -> sa.Column[str]:
        key = sa.ForeignKey("leases.batch", ondelete="CASCADE")
        return sa.Column("batch", sa.Text, key, primary_key=True)

    op.create_table(
        "stamps",
        batch(),
        sa.Column("outcomes", sa.Text, nullable=False),
        sa.Column("review", sa.Text, nullable=False),
    )
    op.create_table(
        "derived",
        batch(),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("stamp", sa.Text, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.drop_table("revisions")
    op.drop_column("batches", "gate_verdict")
