"""Candidates' outputs, with what verifiers found."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from pairwise.records.inputs.tasks import Output
from pairwise.records.settings.verifiers import Finding
from pairwise.store.batches.lease import Lease
from pairwise.store.batches.totals import add_totals, paid_for_outputs
from pairwise.store.database import Database, Row, append, dump, put_blobs
from pairwise.store.schema import MAX_INTEGER, batches, blobs, outputs

_FINDINGS = TypeAdapter(tuple[Finding, ...])
_CHUNK = 500
_ONE = (
    sa.select(outputs, blobs.c.body)
    .join(blobs)
    .where(*(column == sa.bindparam(column.name) for column in outputs.primary_key))
)


class StoredOutput(NamedTuple):
    """One output in one batch."""

    candidate: str
    output: Output
    findings: tuple[Finding, ...]
    reuse_key: str | None = None
    """Lets a later batch find it, in place of running the candidate again."""
    paid: float = 0
    """US dollars that this batch spent on it."""


class Outputs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, lease: Lease, stored: Iterable[StoredOutput]) -> None:
        remaining = iter(stored)
        while chunk := list(islice(remaining, _CHUNK)):
            lease.write(partial(insert_outputs, batch=lease.batch, stored=chunk))

    def add_failed(self, lease: Lease, costs: Sequence[float | None]) -> None:
        """Book model candidates' calls that gave no output. None is a cost that is not known."""
        if any(cost != 0 for cost in costs):
            row = paid_for_outputs(lease.batch, sum(filter(None, costs)), costs.count(None))
            lease.write(partial(add_totals, rows=[row]))

    def set_findings(self, lease: Lease, stored: Sequence[StoredOutput]) -> None:
        statement = outputs.update().where(
            outputs.c.batch == lease.batch,
            outputs.c.candidate == sa.bindparam("of_candidate"),
            outputs.c.task == sa.bindparam("of_task"),
            outputs.c.trial == sa.bindparam("of_trial"),
        )
        rows = [
            {
                "of_candidate": item.candidate,
                "of_task": item.output.task_id,
                "of_trial": item.output.trial,
                "findings": _findings(item),
            }
            for item in stored
        ]
        if rows:
            lease.write(lambda connection: connection.execute(statement, rows))

    def of(self, batch: str, *, task: str | None = None) -> Iterator[StoredOutput]:
        """A batch's outputs, or those for one of its tasks."""
        query = sa.select(outputs).where(outputs.c.batch == batch)
        if task is not None:
            query = query.where(outputs.c.task == task)
        # Sorted here, since each database has its own order for text.
        rows = sorted(self._database.rows(query), key=lambda r: (r.candidate, r.task, r.trial))
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            wanted = blobs.select().where(blobs.c.digest.in_([row.digest for row in chunk]))
            bodies = {blob.digest: blob.body for blob in self._database.rows(wanted)}
            yield from (_stored(row, bodies[row.digest]) for row in chunk)

    def one(self, batch: str, candidate: str, task: str, trial: int) -> StoredOutput | None:
        if not 0 <= trial <= MAX_INTEGER:
            return None
        key = {"batch": batch, "candidate": candidate, "task": task, "trial": trial}
        rows = self._database.rows(_ONE, key)
        return _stored(rows[0], rows[0].body) if rows else None

    def findings(
        self, batch: str, tasks: Collection[str], candidates: Collection[str]
    ) -> dict[tuple[str, str, int], tuple[Finding, ...]]:
        """By candidate, task and trial. The outputs themselves are not read."""
        query = sa.select(outputs.c.candidate, outputs.c.task, outputs.c.trial, outputs.c.findings)
        query = query.where(outputs.c.batch == batch, outputs.c.candidate.in_(candidates))
        rows = self._database.rows(query.where(outputs.c.task.in_(tasks))) if tasks else ()
        return {row[:3]: _FINDINGS.validate_json(row.findings) for row in rows}

    def reusable(self, keys: Sequence[str]) -> dict[str, Output]:
        """The newest output under each key."""
        query = (
            sa.select(outputs.c.reuse_key, blobs.c.body)
            .select_from(outputs.join(blobs))
            .join(batches, batches.c.id == outputs.c.batch)
        )
        found: dict[str, Output] = {}
        for start in range(0, len(keys), _CHUNK):
            wanted = query.where(outputs.c.reuse_key.in_(keys[start : start + _CHUNK]))
            rows = self._database.rows(wanted.order_by(batches.c.created))
            newest = {row.reuse_key: row.body for row in rows}
            found |= {key: Output.model_validate_json(body) for key, body in newest.items()}
        return found


def insert_outputs(connection: sa.Connection, batch: str, stored: Iterable[StoredOutput]) -> None:
    remaining = iter(stored)
    while chunk := list(islice(remaining, _CHUNK)):
        digests = put_blobs(connection, [dump(item.output) for item in chunk])
        rows = [
            {
                "batch": batch,
                "candidate": item.candidate,
                "task": item.output.task_id,
                "trial": item.output.trial,
                "digest": digest,
                "reuse_key": item.reuse_key,
                "paid": item.paid,
                "findings": _findings(item),
            }
            for item, digest in zip(chunk, digests, strict=True)
        ]
        append(connection, outputs, rows)
        if paid := sum(item.paid for item in chunk):
            add_totals(connection, [paid_for_outputs(batch, paid)])


def _findings(item: StoredOutput) -> str:
    return f"[{','.join(map(dump, item.findings))}]"


def _stored(row: Row, body: str) -> StoredOutput:
    output, findings = Output.model_validate_json(body), _FINDINGS.validate_json(row.findings)
    return StoredOutput(row.candidate, output, findings, row.reuse_key, row.paid)
