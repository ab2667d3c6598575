"""All the batches of one tournament, read at once."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pairwise.records.judging.plans import Setup
from pairwise.records.results.batch import Result
from pairwise.records.results.history import HistoryLine
from pairwise.records.versions.history import Status
from pairwise.store.batches.deleted import IN_HISTORY, LIVE
from pairwise.store.batches.lease import STATE, status_of
from pairwise.store.batches.short_names import SHORT_NAME
from pairwise.store.database import Database
from pairwise.store.schema import baselines, batches, calibrations, decisions, leases

_CHUNK = 50
_NEWEST_FIRST = batches.c.created.desc(), batches.c.id.desc()
_OF_NAME = (
    sa.select(batches.c.id, LIVE.label("live"), *STATE)
    .select_from(batches.outerjoin(leases))
    .where(batches.c.name == sa.bindparam("name"), IN_HISTORY)
    .order_by(*_NEWEST_FIRST)
)
_RECHECK_SECONDS = 600
_CREDENTIALS = sa.select(
    *(
        sa.select(sa.func.max(table.c.id)).scalar_subquery()
        for table in (decisions, baselines, calibrations)
    )
)
_CRITERIA = sa.select(sa.func.max(calibrations.c.id)).where(calibrations.c.criterion != "")


class StoredBatch(NamedTuple):
    result: Result
    """As it was last written, under today's status, and without decisions."""
    setup: Setup


class TournamentHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        """Of the tournaments, the one that ran last first."""
        query = sa.select(batches.c.name).where(IN_HISTORY).group_by(batches.c.name)
        newest = sa.func.max(sa.case((LIVE, batches.c.created), else_=0))
        return list(self._database.values(query.order_by(newest.desc(), batches.c.name)))

    def statuses(
        self, name: str, *, last: int | None, until: str | None
    ) -> dict[str, Status | None]:
        """Of the `last` few up to the batch `until`, the oldest first. None for a deleted one."""
        rows = self._database.rows(_OF_NAME, {"name": name})
        start = next((at for at, row in enumerate(rows) if row.id == until), 0)
        return {row.id: status_of(row) if row.live else None for row in rows[start:][:last][::-1]}

    def among(self, ids: Sequence[str]) -> Iterator[StoredBatch | HistoryLine]:
        """`ids` has the oldest first. A deleted batch is a line."""
        columns = batches.c.id, batches.c.result, batches.c.setup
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
                )

    def deleted(self, name: str) -> set[str]:
        return set(self._database.values(sa.select(batches.c.id).filter_by(name=name).where(~LIVE)))

    def credentials_stamp(self) -> object:
        """Changes whenever a judge's approval or calibration may have, or has grown too old."""
        return *self._database.rows(_CREDENTIALS)[0], time.time() // _RECHECK_SECONDS

    def criteria_stamp(self) -> int | None:
        """Changes with each calibration of a criterion."""
        return self._database.values(_CRITERIA)[0]  # type: ignore[no-any-return]
