"""How the rest of the store meets a deleted batch.

It keeps its row in `batches`, emptied, so that its id and short name are never given again and the
rows that other batches use can stay under its id. It has no row in `leases`.
"""

import secrets
from datetime import UTC, datetime

import sqlalchemy as sa

from pairwise.errors import NotFoundError
from pairwise.store.batches.row_sets import lock_part
from pairwise.store.database import Row, lock
from pairwise.store.schema import batches, calls, metadata, row_sets, short_names

LIVE = batches.c.deleted.is_(None)
IN_HISTORY = LIVE | batches.c.history_line.is_not(None)
_SET_ASIDE = " deleted "  # No id has a space.


def was_deleted(name: str, row: Row) -> NotFoundError:
    return NotFoundError(
        f"Batch {name} was deleted by {row.deleted_by} on "
        f"{datetime.fromtimestamp(row.deleted, UTC):%Y-%m-%d}.\n"
        "`pairwise batches` lists those that are left."
    )


def is_deleted(connection: sa.Connection, batch: str) -> bool:
    """No import can bring it back until this transaction ends."""
    lock(connection, f"import {batch}")
    return bool(connection.scalar(sa.select(sa.exists().where(batches.c.id == batch, ~LIVE))))


def set_aside(connection: sa.Connection, batch: str) -> None:
    """Move what is left of a deleted batch to another id, so that its export can be imported."""
    lock_part(connection, "outputs")
    lock_part(connection, "outcomes")
    this, aside = batches.c.id == batch, f"{batch}{_SET_ASIDE}{secrets.token_hex(4)}"
    row = connection.execute(batches.select().where(this)).mappings().one()
    connection.execute(batches.insert(), {**row, "id": aside, "history_line": None})
    tables = (t for t in metadata.tables.values() if "batch" in t.c and t is not short_names)
    for column in row_sets.c.owner, calls.c.check_of, *(table.c.batch for table in tables):
        connection.execute(column.table.update().where(column == batch).values({column: aside}))
    connection.execute(batches.delete().where(this))


def original_id(batch: str) -> str:
    """What a batch was called before it was set aside."""
    return batch.partition(_SET_ASIDE)[0]
