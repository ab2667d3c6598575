"""A place for what a batch's gates found, so that a history need not work it out again."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("batches", sa.Column("gate_verdict", sa.Text))
