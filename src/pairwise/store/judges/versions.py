"""Judges over time: versions, baselines, freezes, and how each fared in each batch."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from pairwise.records.judging.calls import Call
from pairwise.records.results.batch import Result
from pairwise.records.versions.history import Decision, JudgeUse, JudgeVersion, KeptBaseline
from pairwise.records.versions.overlaps import Overlap
from pairwise.store.batches.deleted import IN_HISTORY, LIVE
from pairwise.store.batches.lease import STATE, status_of
from pairwise.store.database import Database, dump, insert_new, lock
from pairwise.store.schema import (
    baselines,
    batches,
    decisions,
    judge_uses,
    judge_versions,
    leases,
    overlaps,
    sitting_calls,
)

_JUDGE: sa.BindParameter[str] = sa.bindparam("judge")
_VERSIONS = sa.select(judge_versions.c.body)
_DECISIONS = sa.select(decisions.c.body).filter_by(judge=_JUDGE).order_by(decisions.c.id)
_OVERLAPS = sa.select(overlaps.c.body).filter_by(judge=_JUDGE).order_by(overlaps.c.id)
_BASELINE = (
    sa.select(baselines.c.body).filter_by(judge=_JUDGE).order_by(baselines.c.id.desc()).limit(1)
)
_APPROVED = _BASELINE.where(baselines.c.approved)
_USES = {
    with_deleted: sa.select(judge_uses, batches.c.created, batches.c.deleted, *STATE)
    .select_from(judge_uses.join(batches).outerjoin(leases))
    .where(judge_uses.c.name == _JUDGE, IN_HISTORY if with_deleted else LIVE)
    .order_by(batches.c.created)
    for with_deleted in (False, True)
}


class Judges:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_version(self, version: JudgeVersion) -> None:
        """Remember a version, unless it is known."""
        row = {"name": version.name, "version": version.version, "body": dump(version)}
        with self._database.write() as connection:
            insert_new(connection, judge_versions, [row])

    def versions(self) -> list[JudgeVersion]:
        """The versions of all judges, the oldest first."""
        bodies = self._database.values(_VERSIONS)
        return sorted(map(JudgeVersion.model_validate_json, bodies), key=lambda v: v.first_seen)

    def approved(self, judge: str) -> KeptBaseline | None:
        """The baseline of the newest approval."""
        return self._database.record(KeptBaseline, _APPROVED, {"judge": judge})

    def draft(self, judge: str, version: str) -> KeptBaseline | None:
        """The baseline that this version's first passing batch set."""
        query = _BASELINE.where(baselines.c.version == version)
        return self._database.record(KeptBaseline, query, {"judge": judge})

    def approve(self, judge: str, kept: KeptBaseline) -> None:
        """Move the baseline. The ones before it stay on record."""
        assert kept.approval
        with self._database.write() as connection:
            connection.execute(baselines.insert(), _baseline_row(judge, kept))
            _decide(connection, judge, kept.approval)

    def decide(self, judge: str, decision: Decision) -> None:
        with self._database.write() as connection:
            _decide(connection, judge, decision)

    def decisions(self, judge: str) -> list[Decision]:
        """The oldest first."""
        return self._database.records(Decision, _DECISIONS, {"judge": judge})

    def uses(self, judge: str, *, with_deleted: bool = False) -> list[JudgeUse]:
        """The judge's batches, the oldest first."""
        with self._database.read() as connection:
            return [
                JudgeUse(
                    batch=row.batch,
                    created=datetime.fromtimestamp(row.created, UTC),
                    status=status_of(row),
                    name=row.name,
                    version=row.version,
                    accuracy=row.accuracy,
                    mean_confidence=row.mean_confidence,
                    deleted=row.deleted is not None,
                )
                for row in connection.execute(_USES[with_deleted], {"judge": judge}).all()
            ]

    def checked_since(self, judge: str, start: datetime) -> list[tuple[str, str | None]]:
        """The judge's batches whose checks ended, newest first, with their baselines' keys.

        A deleted batch has no key, since nothing can rest on its checks.
        """
        query = (
            sa.select(judge_uses.c.batch, sa.case((LIVE, judge_uses.c.baseline)).label("baseline"))
            .join(batches)
            .where(judge_uses.c.name == judge, batches.c.created >= start.timestamp())
            .where(batches.c.status.not_in(("queued", "running", "incomplete")))
        )
        rows = self._database.rows(query.order_by(batches.c.created.desc()))
        return [(row.batch, row.baseline) for row in rows]

    def add_overlap(self, overlap: Overlap) -> None:
        row = {"judge": overlap.judge, "body": dump(overlap)}
        with self._database.write() as connection:
            connection.execute(overlaps.insert(), row)

    def overlaps(self, judge: str) -> list[Overlap]:
        """The oldest first."""
        return self._database.records(Overlap, _OVERLAPS, {"judge": judge})

    def add_calls(self, sitting: str, made: Sequence[Call]) -> None:
        """Append calls that were made outside any batch."""
        rows = [{"sitting": sitting, "body": dump(c, exclude_none=True)} for c in made]
        if rows:
            with self._database.write() as connection:
                connection.execute(sitting_calls.insert(), rows)

    def calls(self, sitting: str) -> Iterator[Call]:
        """A sitting's calls, in the order of their arrival."""
        query = sa.select(sitting_calls.c.body).where(sitting_calls.c.sitting == sitting)
        with self._database.read() as connection:
            bodies = connection.scalars(query.order_by(sitting_calls.c.id))
            yield from map(Call.model_validate_json, bodies)


def record_uses(
    connection: sa.Connection, result: Result, held_to: Mapping[str, KeptBaseline]
) -> None:
    """Note how each judge fared, and keep the baseline of a version that has none yet."""
    if held_to:
        lock(connection, "baselines")  # Of two first batches that end at once, one sets it.
    connection.execute(judge_uses.delete().where(judge_uses.c.batch == result.batch))
    for judge in result.judges:
        kept, score = held_to.get(judge.name), judge.health and judge.health.anchors
        use = {
            "batch": result.batch,
            "name": judge.name,
            "version": judge.version,
            "baseline": kept and kept.key,
            "accuracy": score and score.accuracy,
            "mean_confidence": score and score.mean_confidence,
        }
        connection.execute(judge_uses.insert(), use)
        known = sa.exists().where(
            baselines.c.judge == judge.name, baselines.c.version == judge.version
        )
        if kept and not kept.approval and not connection.scalar(sa.select(known)):
            connection.execute(baselines.insert(), _baseline_row(judge.name, kept))


def _baseline_row(judge: str, kept: KeptBaseline) -> dict[str, object]:
    return {
        "judge": judge,
        "version": kept.baseline.version,
        "approved": kept.approval is not None,
        "body": dump(kept),
    }


def _decide(connection: sa.Connection, judge: str, decision: Decision) -> None:
    connection.execute(decisions.insert(), {"judge": judge, "body": dump(decision)})
