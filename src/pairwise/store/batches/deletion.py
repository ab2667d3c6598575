"""Delete a batch that nothing needs. One short transaction does it, and `Leftovers` the rest."""

from collections.abc import Iterator

import sqlalchemy as sa

from pairwise.records.results.deletions import KeepReason
from pairwise.records.results.history import HistoryLine
from pairwise.records.versions.history import Decision, DecisionKind
from pairwise.store import schema
from pairwise.store.batches.deleted import LIVE
from pairwise.store.batches.explanations import is_being_explained
from pairwise.store.batches.lease import NOW, STATE, locked_state, status_of
from pairwise.store.batches.leftovers import delete_unused_blobs
from pairwise.store.batches.row_sets import lock_part
from pairwise.store.batches.short_names import SHORT_NAME, is_named
from pairwise.store.database import Database, dump, put_blobs
from pairwise.store.review.queue_tables import audits, items, labels, promotions
from pairwise.store.schema import batches, decisions, leases, provider_jobs, totals
from pairwise.store.service.launches import launches

SMALL_TABLES = (
    schema.row_sets,
    schema.failed_checks,
    schema.quarantines,
    schema.explanations,
    provider_jobs,
    totals,
    audits,
    schema.derived,
    schema.stamps,
    launches,
    leases,
)
"""Those with few rows for a batch, which go at once."""

_ON_EVIDENCE: dict[DecisionKind, str] = {
    "release": "released it",
    "reject": "rejected it",
    "rejudge": "had it judged again",
    "exclude": "excluded a candidate",
    "accept_failures": "accepted its failures",
}
"""The decisions that rest on what a batch holds. The others stay on record without it."""


class Deletions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def needs(self, wanted: list[str]) -> dict[str, tuple[KeepReason, ...]]:
        """Why each batch must be kept. Empty for one that need not be."""
        with self._database.read() as connection:
            successors = _successors(connection)
            return {batch: tuple(_needs(connection, batch, successors)) for batch in wanted}

    def share_of_store(self, chosen: set[str]) -> float:
        """Roughly, by calls and verdicts."""
        size = sa.func.sum(totals.c.calls + totals.c.verdicts)
        rows = self._database.rows(sa.select(totals.c.batch, size).group_by(totals.c.batch))
        return sum(int(n) for b, n in rows if b in chosen) / (sum(int(n) for _, n in rows) or 1)

    def delete(self, batch: str, who: str, line: HistoryLine | None) -> tuple[KeepReason, ...]:
        """Unless something has come to need it, which is then returned."""
        this = batches.c.id == batch
        with self._database.write() as connection:
            status = status_of(locked_state(connection, batch))
            if needs := tuple(_needs(connection, batch, _successors(connection))):
                return needs
            if line and line.past.status != status:
                return (KeepReason(kind="running", text="it has been resumed just now"),)
            (nothing,) = put_blobs(connection, [""])
            lock_part(connection, "outcomes")
            inputs = sa.select(batches.c.inputs, batches.c.anchors).where(this)
            # Labels are never deleted, so one that comes this instant undoes the whole transaction.
            queued = items.delete().filter_by(batch=batch).returning(items.c.content)
            unused = [*connection.execute(inputs).one(), *connection.scalars(queued)]
            for table in SMALL_TABLES:
                connection.execute(table.delete().filter_by(batch=batch))
            emptied = batches.update().where(this).values(inputs=nothing, anchors=nothing)
            emptied = emptied.values(headline="", setup="", result="", plan=None)
            emptied = emptied.values(status=status, deleted=NOW, deleted_by=who)
            connection.execute(emptied.values(history_line=line and dump(line)))
            delete_unused_blobs(connection, unused)
        return ()

    def line_of(self, wanted: str) -> HistoryLine | None:
        """That of a deleted batch, by its id or short name."""
        query = sa.select(batches.c.history_line).where(batches.c.history_line.is_not(None))
        return self._database.record(HistoryLine, query.where(is_named(wanted)))

    def forget(self, batch: str) -> None:
        """Take a deleted batch out of the history."""
        this = batches.update().where(batches.c.id == batch, ~LIVE)
        with self._database.write() as connection:
            connection.execute(this.values(history_line=None))


def _successors(connection: sa.Connection) -> dict[str, str]:
    """The batches that judge another again, each with that one's name."""
    query = sa.select(decisions.c.body, SHORT_NAME).join_from(decisions, batches)
    rows = connection.execute(query.where(batches.c.status == "rejected"))
    made = ((Decision.model_validate_json(body), name) for body, name in rows)
    return {decision.subject: name for decision, name in made if decision.kind == "rejudge"}


def _needs(
    connection: sa.Connection, batch: str, successors: dict[str, str]
) -> Iterator[KeepReason]:
    def counted(table: sa.Table, noun: str) -> str:
        query = sa.select(sa.func.count(table.c.item.distinct())).join_from(table, items)
        number = connection.execute(query.where(items.c.batch == batch)).scalar_one()
        return f"{number:,} {noun}{'s' * (number != 1)}" * bool(number)

    state = sa.select(*STATE).select_from(batches.join(leases)).where(batches.c.id == batch)
    for row in connection.execute(state).all():
        if (status := status_of(row)) in ("queued", "running"):
            yield KeepReason(kind="running", text=f"it is {status}")
    if connection.scalar(sa.select(provider_jobs.c.id).filter_by(batch=batch, open=True).limit(1)):
        text = "it has open provider jobs, which `resume` collects or `resume --abandon-jobs` drops"
        yield KeepReason(kind="provider_jobs", text=text)
    if is_being_explained(connection, batch):
        yield KeepReason(kind="explanation", text="`explain` is at work on it")
    if labelled := counted(labels, "item"):
        yield KeepReason(kind="labels", text=f"people labelled {labelled}")
    if promoted := counted(promotions, "item"):
        yield KeepReason(kind="anchors", text=f"{promoted} became anchors or golden rows")
    made = sa.select(decisions.c.body).filter_by(batch=batch).order_by(decisions.c.id)
    for decision in map(Decision.model_validate_json, connection.scalars(made).all()):
        if done := _ON_EVIDENCE.get(decision.kind):
            text = f"{decision.who} {done} on {decision.at:%Y-%m-%d}"
            yield KeepReason(kind="decision", text=text)
    if parent := successors.get(batch):
        yield KeepReason(kind="decision", text=f"a decision on {parent} names it as its successor")
