"""Candidates' outputs, with what verifiers found."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from pairwise.records.inputs.tasks import Output
from pairwise.records.settings.verifiers import Finding
from pairwise.store.batches.lease import Lease
from pairwise.store.batches.row_sets import RowSet, digest_of
from pairwise.store.batches.totals import add_totals, paid_for_outputs
from pairwise.store.database import Database, Row, append, blob_digest, dump, put_blobs
from pairwise.store.schema import MAX_INTEGER, Text, batches, blobs, outputs, row_sets

_FINDINGS = TypeAdapter(tuple[Finding, ...])
_CHUNK = 500
_KEY = "candidate", "task", "trial"


class _Row(NamedTuple):
    """What two batches can have in common."""

    candidate: str
    task: str
    trial: int
    digest: str
    reuse_key: str | None
    findings: str


_COLUMNS = [outputs.c[name] for name in _Row._fields]


def _of_batch(*conditions: sa.ColumnElement[bool]) -> sa.Subquery:
    """The rows of the parameter `batch`: its own, and those that it borrows and did not pay for."""
    batch = sa.bindparam("batch", type_=Text)
    own = sa.select(*_COLUMNS, outputs.c.paid).where(outputs.c.batch == batch, *conditions)
    borrowed = sa.select(*_COLUMNS, sa.literal(0.0)).where(
        row_sets.c.batch == batch,
        row_sets.c.part == "outputs",
        row_sets.c.owner != batch,
        outputs.c.batch == row_sets.c.owner,
        outputs.c.candidate == row_sets.c.candidate,
        *conditions,
    )
    return sa.union_all(own, borrowed).subquery()


_ALL = _of_batch()
_OF_TASK = _of_batch(outputs.c.task == sa.bindparam("task"))
_KEYED = _of_batch(*(outputs.c[name] == sa.bindparam(name) for name in _KEY))
_ONE = sa.select(_KEYED, blobs.c.body).where(blobs.c.digest == _KEYED.c.digest)
_AMONG = _of_batch(
    outputs.c.candidate.in_(sa.bindparam("candidates", expanding=True)),
    outputs.c.task.in_(sa.bindparam("tasks", expanding=True)),
)
_FINDINGS_AMONG = sa.select(*(_AMONG.c[name] for name in (*_KEY, "findings")))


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
            lease.write(partial(_add, batch=lease.batch, stored=chunk))

    def add_reused(self, lease: Lease, stored: Sequence[StoredOutput]) -> None:
        """One candidate's outputs that earlier batches paid for, and so may have as a whole."""
        if not stored:
            return
        name, borrowed = stored[0].candidate, False
        had = sa.select(_ALL.c.task).where(_ALL.c.candidate == name).limit(1)
        digest = _digest(_row(item, blob_digest(dump(item.output))) for item in stored)

        def borrow(connection: sa.Connection) -> None:
            nonlocal borrowed
            if not connection.execute(had, {"batch": lease.batch}).first():
                borrowed = RowSet(lease.batch, "outputs", name).borrow(connection, digest)

        lease.write(borrow)
        if not borrowed:
            self.add(lease, stored)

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

        def work(connection: sa.Connection) -> None:
            _stop_sharing(connection, lease.batch, stored)
            connection.execute(statement, rows)

        if rows:
            lease.write(work)

    def of(self, batch: str, *, task: str | None = None) -> Iterator[StoredOutput]:
        """A batch's outputs, or those for one of its tasks."""
        query = (_ALL if task is None else _OF_TASK).select()
        found = self._database.rows(query, {"batch": batch, "task": task})
        # Sorted here, since each database has its own order for text.
        rows = sorted(found, key=lambda row: (row.candidate, row.task, row.trial))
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
        among = {"batch": batch, "candidates": list(candidates), "tasks": list(tasks)}
        rows = self._database.rows(_FINDINGS_AMONG, among) if tasks else ()
        return {row[:3]: _FINDINGS.validate_json(row.findings) for row in rows}

    def reusable(self, keys: Sequence[str]) -> dict[str, Output]:
        """The newest output under each key."""
        lent = row_sets.c.owner, row_sets.c.candidate
        last = sa.select(*lent, sa.func.max(batches.c.created)).group_by(*lent)
        last = last.where(batches.c.id == row_sets.c.batch, row_sets.c.part == "outputs")
        last_borrowed = {row[:2]: row[2] for row in self._database.rows(last)}
        query = (
            sa.select(outputs.c.batch, outputs.c.candidate, outputs.c.reuse_key)
            .add_columns(batches.c.created, blobs.c.body)
            .select_from(outputs.join(blobs))
            .join(batches, batches.c.id == outputs.c.batch)
        )
        found: dict[str, Output] = {}
        for start in range(0, len(keys), _CHUNK):
            wanted = query.where(outputs.c.reuse_key.in_(keys[start : start + _CHUNK]))
            rows = sorted(
                self._database.rows(wanted),
                key=lambda row: max(row.created, last_borrowed.get(row[:2], 0)),
            )
            newest = {row.reuse_key: row.body for row in rows}
            found |= {key: Output.model_validate_json(body) for key, body in newest.items()}
        return found


def insert_outputs(connection: sa.Connection, batch: str, stored: Iterable[StoredOutput]) -> None:
    """The first outputs of a batch."""
    by_candidate: defaultdict[str, list[tuple[_Row, float]]] = defaultdict(list)
    remaining = iter(stored)
    while chunk := list(islice(remaining, _CHUNK)):
        for row, paid in _with_blobs(connection, chunk):
            by_candidate[row.candidate].append((row, paid))
    for name, rows in by_candidate.items():
        whole, digest = RowSet(batch, "outputs", name), _digest(row for row, _ in rows)
        if any(paid for _, paid in rows) or not whole.borrow(connection, digest):
            for start in range(0, len(rows), _CHUNK):
                _append(connection, batch, rows[start : start + _CHUNK])
            whole.offer(connection, digest)


def sharing(database: Database, batch: str) -> Iterator[Callable[[sa.Connection], None]]:
    """For a batch that has ended, steps that share the outputs that it produced or verified."""
    shared = sa.select(row_sets.c.candidate).filter_by(batch=batch, part="outputs")
    own = sa.select(outputs.c.candidate).filter_by(batch=batch).distinct()
    for name in sorted({*database.values(own)} - {*database.values(shared)}):
        yield partial(_share, batch=batch, candidate=name)


def copy_outputs(
    connection: sa.Connection, source: str, target: str, candidate: str | None = None
) -> None:
    """Their content is stored once, so this copies only references."""
    rows = sa.select(sa.literal(target, Text), sa.literal(0.0), *_ALL.c[*_Row._fields])
    rows = rows if candidate is None else rows.where(_ALL.c.candidate == candidate)
    copy = outputs.insert().from_select(["batch", "paid", *_Row._fields], rows.params(batch=source))
    connection.execute(copy)


def _share(connection: sa.Connection, batch: str, candidate: str) -> None:
    mine = {"batch": batch, "candidate": candidate}
    rows = connection.execute(sa.select(*_COLUMNS, outputs.c.paid).filter_by(**mine)).all()
    whole, digest = RowSet(batch, "outputs", candidate), _digest(_Row(*r[:-1]) for r in rows)
    if not any(row.paid for row in rows) and whole.borrow(connection, digest):
        connection.execute(outputs.delete().filter_by(**mine))
    else:
        whole.offer(connection, digest)


def _stop_sharing(connection: sa.Connection, batch: str, changing: Iterable[StoredOutput]) -> None:
    for name in sorted({item.candidate for item in changing}):
        if needed := RowSet(batch, "outputs", name).leave(connection):
            copy_outputs(connection, needed.source, needed.target, name)


def _add(connection: sa.Connection, batch: str, stored: Sequence[StoredOutput]) -> None:
    _stop_sharing(connection, batch, stored)
    _append(connection, batch, _with_blobs(connection, stored))


def _with_blobs(
    connection: sa.Connection, stored: Sequence[StoredOutput]
) -> list[tuple[_Row, float]]:
    digests = put_blobs(connection, [dump(item.output) for item in stored])
    return [(_row(item, digest), item.paid) for item, digest in zip(stored, digests, strict=True)]


def _append(connection: sa.Connection, batch: str, rows: Sequence[tuple[_Row, float]]) -> None:
    append(connection, outputs, [{"batch": batch, "paid": paid, **r._asdict()} for r, paid in rows])
    if total := sum(paid for _, paid in rows):
        add_totals(connection, [paid_for_outputs(batch, total)])


def _row(item: StoredOutput, digest: str) -> _Row:
    output = item.output
    return _Row(
        item.candidate, output.task_id, output.trial, digest, item.reuse_key, _findings(item)
    )


def _digest(rows: Iterable[_Row]) -> str:
    return digest_of(sorted(rows, key=lambda row: (row.task, row.trial)))


def _findings(item: StoredOutput) -> str:
    return f"[{','.join(map(dump, item.findings))}]"


def _stored(row: Row, body: str) -> StoredOutput:
    output, findings = Output.model_validate_json(body), _FINDINGS.validate_json(row.findings)
    return StoredOutput(row.candidate, output, findings, row.reuse_key, row.paid)
