"""All the batches of one tournament, read at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pairwise.records.base import dump
from pairwise.records.judging.plans import Setup
from pairwise.records.results.batch import Result
from pairwise.records.results.history import HistoryLine
from pairwise.records.settings.gates import GateVerdict
from pairwise.store.batches.deleted import IN_HISTORY, LIVE
from pairwise.store.batches.lease import STATE, status_of
from pairwise.store.batches.short_names import SHORT_NAME
from pairwise.store.database import Database
from pairwise.store.review.queue_tables import items, labels
from pairwise.store.schema import baselines, batches, calibrations, decisions, leases

_CHUNK = 50
_NEWEST_FIRST = batches.c.created.desc(), batches.c.id.desc()


class StoredBatch(NamedTuple):
    result: Result
    """As it was last written, under today's status, and without decisions."""
    setup: Setup
    gate_verdict: GateVerdict | None
    labels: int


class TournamentHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        """Of the tournaments, the one that ran last first."""
        query = sa.select(batches.c.name).where(IN_HISTORY).group_by(batches.c.name)
        newest = sa.func.max(sa.case((LIVE, batches.c.created), else_=0))
        return list(self._database.values(query.order_by(newest.desc(), batches.c.name)))

    def of(
        self, name: str, *, last: int | None, until: str | None
    ) -> Iterator[StoredBatch | HistoryLine]:
        """The `last` few up to the batch `until`, the oldest first. A deleted one is a line."""
        query = sa.select(batches.c.id).where(batches.c.name == name, IN_HISTORY)
        ids = list(self._database.values(query.order_by(*_NEWEST_FIRST)))
        return self.among(ids[ids.index(until) if until in ids else 0 :][:last][::-1])

    def among(self, ids: Sequence[str]) -> Iterator[StoredBatch | HistoryLine]:
        """`ids` has the oldest first."""
        labelled = self.label_counts()
        columns = batches.c.id, batches.c.result, batches.c.setup, batches.c.gate_verdict
        whole = sa.select(*STATE, *columns, batches.c.history_line, SHORT_NAME)
        whole = whole.select_from(batches.outerjoin(leases)).where(IN_HISTORY)
        for start in range(0, len(ids), _CHUNK):
            chunk = whole.where(batches.c.id.in_(ids[start : start + _CHUNK]))
            for row in reversed(self._database.rows(chunk.order_by(*_NEWEST_FIRST))):
                if row.history_line:
                    yield HistoryLine.model_validate_json(row.history_line)
                    continue
                now = {"status": status_of(row), "short_name": row.short_name}
                yield StoredBatch(
                    Result.model_validate_json(row.result).model_copy(update=now),
                    Setup.model_validate_json(row.setup),
                    GateVerdict.model_validate_json(kept) if (kept := row.gate_verdict) else None,
                    labelled.get(row.id, 0),
                )

    def deleted(self, name: str) -> set[str]:
        return set(self._database.values(sa.select(batches.c.id).filter_by(name=name).where(~LIVE)))

    def label_counts(self) -> dict[str, int]:
        counts = sa.select(items.c.batch, sa.func.count()).join_from(labels, items)
        return {row[0]: row[1] for row in self._database.rows(counts.group_by(items.c.batch))}

    def credentials_stamp(self) -> object:
        """Changes whenever a judge's approval or calibration may have."""
        tables = decisions, baselines, calibrations
        newest = (sa.select(sa.func.max(table.c.id)).scalar_subquery() for table in tables)
        return tuple(self._database.rows(sa.select(*newest))[0])

    def gate_verdict(self, batch: str) -> GateVerdict | None:
        query = sa.select(batches.c.gate_verdict).filter_by(id=batch)
        return self._database.record(GateVerdict, query.where(batches.c.gate_verdict.is_not(None)))

    def keep_gate_verdict(self, batch: str, verdict: GateVerdict) -> None:
        update = batches.update().where(batches.c.id == batch)
        with self._database.write() as connection:
            connection.execute(update.values(gate_verdict=dump(verdict)))
