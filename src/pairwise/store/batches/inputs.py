"""A batch's frozen inputs, kept so that one task or the anchors can be read without the rest."""

from collections.abc import Sequence

import sqlalchemy as sa
from pydantic import TypeAdapter

from pairwise.errors import InputError
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.inputs.tasks import Task
from pairwise.store.backends.text import escaped
from pairwise.store.batches.row_sets import RowSet, digest_of, owner_of
from pairwise.store.database import Database, append, dump, put_blobs
from pairwise.store.schema import batches, blobs, tasks

_CHUNK = 500
_KEY_BYTES = 2600
"""What fits into an entry of a PostgreSQL index, with a margin."""
_TASKS = sa.select(blobs.c.body).join(tasks).where(tasks.c.batch == owner_of("tasks"))
_TASK = _TASKS.where(tasks.c.id == sa.bindparam("task"))


def put_inputs(connection: sa.Connection, inputs: Inputs) -> dict[str, str]:
    """Store all but the tasks and outputs, and return the batch's columns that lead there."""
    rest = dump(inputs.model_copy(update={"outputs": {}, "tasks": (), "anchors": ()}))
    anchors = f"[{','.join(map(dump, inputs.anchors))}]"
    return dict(zip(("inputs", "anchors"), put_blobs(connection, [rest, anchors]), strict=True))


def insert_tasks(connection: sa.Connection, batch: str, inputs: Inputs) -> None:
    if connection.dialect.name != "sqlite":
        _check_keys(batch, [c.name for c in inputs.tournament.candidates], inputs.tasks)
    rows: list[tuple[str, str]] = []
    for start in range(0, len(inputs.tasks), _CHUNK):
        chunk = inputs.tasks[start : start + _CHUNK]
        digests = put_blobs(connection, list(map(dump, chunk)))
        rows += zip((task.id for task in chunk), digests, strict=True)
    whole, digest = RowSet(batch, "tasks"), digest_of(rows)
    if whole.borrow(connection, digest):
        return
    for start in range(0, len(rows), _CHUNK):
        own = [
            {"batch": batch, "id": task, "position": position, "digest": blob}
            for position, (task, blob) in enumerate(rows[start : start + _CHUNK], start)
        ]
        append(connection, tasks, own)
    whole.offer(connection, digest)


def read_inputs(database: Database, batch: str) -> Inputs:
    rest = Inputs.model_validate_json(_blob(database, batch, batches.c.inputs))
    frozen = read_tasks(database, batch)
    return rest.model_copy(update={"tasks": frozen, "anchors": read_anchors(database, batch)})


def read_tasks(database: Database, batch: str) -> tuple[Task, ...]:
    rows = database.rows(_TASKS.order_by(tasks.c.position), {"batch": batch})
    return tuple(Task.model_validate_json(row.body) for row in rows)


def read_anchors(database: Database, batch: str) -> tuple[Anchor, ...]:
    return TypeAdapter(tuple[Anchor, ...]).validate_json(_blob(database, batch, batches.c.anchors))


def read_task(database: Database, batch: str, task: str) -> Task | None:
    rows = database.rows(_TASK, {"batch": batch, "task": task})
    return Task.model_validate_json(rows[0].body) if rows else None


def _blob(database: Database, batch: str, column: sa.Column[str]) -> str:
    query = sa.select(blobs.c.body).join(batches, column == blobs.c.digest)
    (body,) = database.values(query.where(batches.c.id == batch))
    return str(body)


def _check_keys(batch: str, names: Sequence[str], frozen: Sequence[Task]) -> None:
    """Refuse now what would otherwise fail only with the outcomes, when all is paid for."""
    room = _KEY_BYTES - _size(batch) - sum(sorted(map(_size, names))[-2:])
    for task in frozen:
        if _size(task.id) > room:
            raise InputError(
                f'The task id that begins "{task.id[:40]}" has {_size(task.id):,} bytes, and '
                f"PostgreSQL has room for {room:,}.\nGive the tasks shorter ids."
            )


def _size(text: str) -> int:
    return len(escaped(text).encode())
