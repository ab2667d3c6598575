"""A reused verdict is a reference to the call that paid for it, and reads as a call of its own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pairwise.records.base import Record
from pairwise.records.judging.calls import UNPAID, Call, PairId, QuestionNames
from pairwise.records.judging.pairs import Grade, Verdict
from pairwise.store.batches.call_numbers import question_number
from pairwise.store.batches.deleted import original_id
from pairwise.store.database import Database, Row, append, dump
from pairwise.store.schema import GROUP_SIZE, calls, reuse_groups, reused_calls

Place = tuple[int, int]
"""In the order of arrival: the id of a batch's own call, and that of a reference after it, or 0."""


class _Differences(Record):
    """Where a reference is unlike the call that it leads to. Null is alike."""

    subject: str | None = None
    pair: PairId | None = None
    swapped: bool | None = None
    key: str | None = None
    reply: Verdict | Grade | None = None


class Reference(NamedTuple):
    call: int
    source: Call
    copy: Call


def _of_source(column: sa.Column[str]) -> sa.ScalarSelect[str]:
    """No join, for which PostgreSQL might read all of `calls`."""
    return sa.select(column).where(calls.c.id == reused_calls.c.call).scalar_subquery()


_ROWS = sa.select(
    reused_calls.c.id,
    reused_calls.c.differences,
    _of_source(calls.c.batch).label("source"),
    _of_source(calls.c.body).label("body"),
)
_IDS = reused_calls.c.id.between(sa.bindparam("low"), sa.bindparam("high"))
_IN_GROUP = _ROWS.where(_IDS).order_by(reused_calls.c.id)
_ITS_GROUP = reuse_groups.c.id == reused_calls.c.id // GROUP_SIZE
_PLACED = _ROWS.add_columns(
    sa.select(reuse_groups.c.after)
    .where(_ITS_GROUP, reuse_groups.c.batch == sa.bindparam("batch"))
    .scalar_subquery()
    .label("after")
)
_NEWEST = _PLACED.where(_IDS).order_by(reused_calls.c.id.desc())
_BETWEEN = _PLACED.where(reused_calls.c.number.between(sa.bindparam("low"), sa.bindparam("high")))
_AMONG = _PLACED.where(reused_calls.c.number.in_(sa.bindparam("numbers", expanding=True)))


class ReusedCalls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def groups(self, batch: str, judge: str | None) -> Iterator[tuple[int, Sequence[Row]]]:
        """In the order of arrival, each with the id of the own call before it."""
        query = sa.select(reuse_groups.c.id, reuse_groups.c.after).filter_by(batch=batch)
        query = query if judge is None else query.filter_by(judge=judge)
        for group, after in sorted(self._database.rows(query)):
            yield after, self._database.rows(_IN_GROUP, _ids_in(group))

    def of(self, batch: str, judge: str | None) -> Iterator[tuple[Place, Call]]:
        for after, rows in self.groups(batch, judge):
            yield from (((after, row[0]), call_of(row)) for row in rows)

    def latest(self, batch: str, limit: int) -> list[tuple[Place, Call]]:
        """The newest of the last write."""
        query = sa.select(sa.func.max(reuse_groups.c.id)).filter_by(batch=batch)
        (group,) = self._database.values(query)
        return (
            self._placed(_NEWEST.limit(limit), {"batch": batch, **_ids_in(group)}) if group else []
        )

    def between(self, batch: str, low: int, high: int) -> list[tuple[Place, Call]]:
        return self._placed(_BETWEEN, {"batch": batch, "low": low, "high": high})

    def among(self, batch: str, numbers: Sequence[int]) -> list[tuple[Place, Call]]:
        return self._placed(_AMONG, {"batch": batch, "numbers": numbers})

    def _placed(
        self, query: sa.Executable, values: Mapping[str, object]
    ) -> list[tuple[Place, Call]]:
        rows = self._database.rows(query, values)
        return [((row.after, row.id), call_of(row)) for row in rows if row.after is not None]


def _ids_in(group: int) -> dict[str, int]:
    return {"low": group * GROUP_SIZE, "high": (group + 1) * GROUP_SIZE - 1}


def call_of(row: Row) -> Call:
    """As `Call.reused` gives it, without the copy, which would take a third of a read's time."""
    _, differences, source, body, *_ = row
    fields = vars(call := Call.model_validate_json(body))
    fields.update(UNPAID, reused_from=original_id(source))
    if differences:
        fields.update(_read(differences))
    return call


def insert_references(connection: sa.Connection, batch: str, made: Sequence[Reference]) -> None:
    """Those of one judge."""
    last = sa.select(sa.func.max(calls.c.id)).where(calls.c.batch == batch)
    group = {"batch": batch, "judge": made[0].copy.judge, "after": connection.scalar(last) or 0}
    for start in range(0, len(made), GROUP_SIZE):
        add = reuse_groups.insert().returning(reuse_groups.c.id)
        first = connection.execute(add, group).scalar_one() * GROUP_SIZE
        rows = [
            {
                "id": at,
                "call": call,
                "number": question_number(batch, copy.key or "", copy.pair),
                "differences": _differences(source, copy),
            }
            for at, (call, source, copy) in enumerate(made[start : start + GROUP_SIZE], first)
        ]
        append(connection, reused_calls, rows)


def delete_references(connection: sa.Connection, group: int) -> None:
    connection.execute(reused_calls.delete().where(_IDS), _ids_in(group))


def keep_replies(connection: sa.Connection, changing: Mapping[int, Call]) -> None:
    """Give references the replies of these calls, which are about to lose them."""
    query = reused_calls.select().where(reused_calls.c.call.in_(changing))
    for row in connection.execute(query).all():
        kept = _written({"reply": changing[row.call].reply, **_read(row.differences)})
        connection.execute(reused_calls.update().filter_by(id=row.id).values(differences=kept))


def _differences(source: Call, copy: Call) -> str | None:
    """There are none unless a task or a candidate has another name now."""
    names = QuestionNames.__annotations__
    return _written({n: now for n in names if (now := getattr(copy, n)) != getattr(source, n)})


def _written(differences: Mapping[str, object]) -> str | None:
    return (
        dump(_Differences.model_validate(differences), exclude_none=True) if differences else None
    )


def _read(differences: str | None) -> dict[str, object]:
    if not differences:
        return {}
    found = vars(_Differences.model_validate_json(differences))
    return {name: value for name, value in found.items() if value is not None}
