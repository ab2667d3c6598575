"""Rows that batches have in common, which only one of them holds.

A nightly batch often has the tasks, a candidate's outputs or the outcomes of the one before. It
then borrows that batch's rows. Whoever is about to change a set first leaves it, so no other batch
ever sees the change.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

import sqlalchemy as sa

from pairwise.store.database import BLOBS_LOCK, lock
from pairwise.store.schema import Text, row_sets

Part = Literal["tasks", "outputs", "outcomes"]
_CHUNK = 5000


class Copy(NamedTuple):
    """`target` needs rows of its own, equal to those of `source`."""

    source: str
    target: str


class RowSet(NamedTuple):
    batch: str
    part: Part
    candidate: str = ""
    """Whose outputs."""

    def borrow(self, connection: sa.Connection, digest: str) -> bool:
        """Use another batch's rows with this digest. False if there are none."""
        lock_part(connection, self.part)
        same = sa.select(row_sets.c.owner).filter_by(
            digest=digest, part=self.part, candidate=self.candidate
        )
        if owner := connection.scalar(same.limit(1)):
            self._enter(connection, owner, digest)
        return bool(owner)

    def offer(self, connection: sa.Connection, digest: str) -> None:
        """Let others borrow the batch's own rows, which are all there."""
        self._enter(connection, self.batch, digest)

    def leave(self, connection: sa.Connection) -> Copy | None:
        """Stop borrowing or lending. The caller makes the copy, in the same transaction."""
        mine = sa.select(row_sets.c.owner).filter_by(**self._asdict())
        if not connection.scalar(mine):
            return None
        lock_part(connection, self.part)
        owner = connection.execute(mine).scalar_one()  # It may have changed during the wait.
        connection.execute(row_sets.delete().filter_by(**self._asdict()))
        if owner != self.batch:
            return Copy(owner, self.batch)
        lent = {"owner": owner, "part": self.part, "candidate": self.candidate}
        if heir := connection.scalar(sa.select(sa.func.max(row_sets.c.batch)).filter_by(**lent)):
            connection.execute(row_sets.update().filter_by(**lent).values(owner=heir))
            return Copy(self.batch, heir)
        return None

    def _enter(self, connection: sa.Connection, owner: str, digest: str) -> None:
        connection.execute(row_sets.insert(), {**self._asdict(), "owner": owner, "digest": digest})


def lock_part(connection: sa.Connection, part: Part) -> None:
    """Outcomes have a lock of their own, so that no batch's end waits for a large new batch."""
    lock(connection, "shared outcomes" if part == "outcomes" else BLOBS_LOCK)


def owner_of(part: Literal["tasks", "outcomes"]) -> sa.ColumnElement[str]:
    """The batch that holds these rows for the parameter `batch`."""
    batch = sa.bindparam("batch", type_=Text)
    owner = sa.select(row_sets.c.owner).where(row_sets.c.batch == batch, row_sets.c.part == part)
    return sa.func.coalesce(owner.scalar_subquery(), batch)


def digest_of(rows: Sequence[Sequence[object]]) -> str:
    hashed = hashlib.sha256()
    for start in range(0, len(rows), _CHUNK):
        hashed.update(json.dumps(rows[start : start + _CHUNK]).encode())
    return hashed.hexdigest()
