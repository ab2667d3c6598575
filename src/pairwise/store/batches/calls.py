"""Every call to a judge, and the verdict cache that trusted batches' calls make up."""

import hashlib
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import sqlalchemy as sa

from pairwise.records.judging.calls import Call, PairId
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import Spend
from pairwise.store.backends.text import escaped
from pairwise.store.batches.lease import POSTGRES_CLAIM, Lease
from pairwise.store.batches.totals import ADD_ON_CONFLICT, SUMS, add_totals, totals_of
from pairwise.store.database import Database, Row, append, dump
from pairwise.store.schema import batches, calls, judge_uses, totals

_PAGE = 2000
_PER_TASK = 1 << 20
_TOTALS = totals.select().where(totals.c.batch == sa.bindparam("batch"))
_BETWEEN = sa.select(calls.c.id, calls.c.batch).where(
    calls.c.pair.between(sa.bindparam("low"), sa.bindparam("high"))
)


class Calls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, lease: Lease, made: Sequence[Call]) -> None:
        """Append calls. A unique index keeps any question from counting twice."""
        if made and self._database.shared:
            self._add_in_one_round_trip(lease, made)
        elif made:
            lease.write(partial(insert_calls, batch=lease.batch, made=made))

    def of(
        self, batch: str, *, judge: str | None = None, task: str | None = None
    ) -> Iterator[Call]:
        """A batch's calls in the order of their arrival."""
        if task is None:
            mine = [] if judge is None else [calls.c.judge == judge]
            rows = self._paged(batch, calls.c.body, *mine)
            return (Call.model_validate_json(row.body) for row in rows)
        first = _task_number(batch, task)
        found = self._numbered(batch, first, first + _PER_TASK - 1)
        return (c for c in found if c.pair and c.pair.task == task and judge in (None, c.judge))

    def of_pair(self, batch: str, pair: PairId) -> list[Call]:
        """Both orders from every judge, failed attempts included, in the order of arrival."""
        number = pair_number(batch, pair)
        return [call for call in self._numbered(batch, number, number) if call.pair == pair]

    def of_pairs(self, batch: str, pairs: Sequence[PairId]) -> list[Call]:
        """As `of_pair`, for a page of pairs."""
        numbers, wanted = [pair_number(batch, pair) for pair in pairs], set(pairs)
        query = sa.select(calls.c.id, calls.c.batch, calls.c.body).where(calls.c.pair.in_(numbers))
        rows = sorted(self._database.rows(query) if pairs else (), key=lambda row: row.id)
        found = (Call.model_validate_json(row.body) for row in rows if row.batch == batch)
        return [call for call in found if call.pair in wanted]

    def latest(self, batch: str, limit: int) -> list[Call]:
        """The newest first."""
        query = sa.select(calls.c.body).where(calls.c.batch == batch)
        return self._database.records(Call, query.order_by(calls.c.id.desc()).limit(limit))

    def checks(
        self, batch: str, *, purpose: str | None = None, judge: str | None = None
    ) -> Iterator[Call]:
        """The calls of any purpose but "pair", in the order of arrival."""
        query = sa.select(calls.c.id).where(calls.c.check_of == batch)
        for column, value in (calls.c.purpose, purpose), (calls.c.judge, judge):
            if value is not None:
                query = query.where(column == value)
        return self._in_order(self._database.values(query))

    def cache(self, judge: str, version: str, baseline: str) -> dict[str, int]:
        """By packet, the calls of trusted batches with this judge version and baseline."""
        reusable = calls.c.judge == judge, calls.c.packet.is_not(None)
        found: dict[str, int] = {}
        for batch in self.trusted(judge, version, baseline):
            found.update((row[1], row[0]) for row in self._paged(batch, calls.c.packet, *reusable))
        return found

    def trusted(self, judge: str, version: str, baseline: str) -> list[str]:
        """The batches that make up that cache, the oldest first."""
        query = (
            sa.select(batches.c.id)
            .join(judge_uses)
            .where(judge_uses.c.name == judge, judge_uses.c.version == version)
            .where(judge_uses.c.baseline == baseline, batches.c.status == "trusted")
        )
        return self._database.values(query.order_by(batches.c.created))

    def withdraw_copies(self, lease: Lease, judge: str, *, keep_from: Container[str]) -> None:
        """Remove the verdicts that were copied from other batches than these."""
        copied = calls.c.judge == judge, calls.c.settles.is_not(None), calls.c.packet.is_(None)
        rows = self._paged(lease.batch, calls.c.body, *copied)
        found = ((row.id, Call.model_validate_json(row.body)) for row in rows)
        outdated = ((at, c) for at, c in found if c.reused_from and c.reused_from not in keep_from)
        while chunk := dict(islice(outdated, _PAGE)):
            lease.write(partial(_delete_copies, batch=lease.batch, copies=chunk))

    def void(self, lease: Lease, judge: str, why: Callable[[Call], Failure | None]) -> None:
        """Turn paid verdicts into the failures that `why` gives. Their cost and text stay."""
        paid = calls.c.judge == judge, calls.c.packet.is_not(None)
        rows = self._paged(lease.batch, calls.c.body, *paid)
        found = ((row.id, Call.model_validate_json(row.body)) for row in rows)
        voided = ((at, call, failure) for at, call in found if (failure := why(call)))
        while chunk := list(islice(voided, _PAGE)):
            lease.write(partial(_void, batch=lease.batch, voided=chunk))

    def by_id(self, ids: Sequence[int]) -> dict[int, tuple[str, Call]]:
        """Calls, each with its batch."""
        query = sa.select(calls.c.id, calls.c.batch, calls.c.body).where(calls.c.id.in_(ids))
        rows = self._database.rows(query)
        return {row.id: (row.batch, Call.model_validate_json(row.body)) for row in rows}

    def verdict_count(self, batch: str, judge: str) -> int:
        """How many of the tournament's questions a judge has answered."""
        rows = self._database.rows(_TOTALS, {"batch": batch})
        return sum(row.verdicts for row in rows if row.judge == judge)

    def spend(self, batch: str) -> Spend:
        """What a batch has paid for, over all its attempts."""
        rows = self._database.rows(_TOTALS, {"batch": batch})
        return Spend.model_validate(
            {name: sum(getattr(row, name) for row in rows) for name in Spend.model_fields}
        )

    def _add_in_one_round_trip(self, lease: Lease, made: Sequence[Call]) -> None:
        from pairwise.store.backends.postgres import insert_packed, packed

        rows, sums = [_row(lease.batch, call) for call in made], totals_of(lease.batch, made)
        claimed = "WHERE EXISTS (SELECT FROM claim)"
        statement = (
            f"WITH claim AS ({POSTGRES_CLAIM} RETURNING 1), "
            f"added AS ({insert_packed(calls, rows[0], 'calls')} {claimed}) "
            f"{insert_packed(totals, sums[0], 'totals')} {claimed} {ADD_ON_CONFLICT}"
        )
        values = {"of": escaped(lease.batch), "calls": packed(rows), "totals": packed(sums)}

        def attempt(claim: dict[str, object]) -> bool:
            with self._database.read() as connection:
                return connection.exec_driver_sql(statement, claim | values).rowcount > 0

        lease.once(attempt)

    def _paged(
        self, batch: str, column: sa.Column[str], *conditions: sa.ColumnElement[bool]
    ) -> Iterator[Row]:
        query = sa.select(calls.c.id, column).where(calls.c.batch == batch, *conditions)
        page = query.where(calls.c.id > sa.bindparam("last")).order_by(calls.c.id).limit(_PAGE)
        last = 0
        while True:
            rows = self._database.rows(page, {"last": last})
            yield from rows
            if len(rows) < _PAGE:
                return
            last = rows[-1].id

    def _numbered(self, batch: str, low: int, high: int) -> Iterator[Call]:
        rows = self._database.rows(_BETWEEN, {"low": low, "high": high})
        return self._in_order(row.id for row in rows if row.batch == batch)

    def _in_order(self, ids: Iterable[int]) -> Iterator[Call]:
        remaining = iter(sorted(ids))
        while chunk := list(islice(remaining, 500)):
            found = self.by_id(chunk)
            yield from (found[at][1] for at in chunk)


def insert_calls(connection: sa.Connection, batch: str, made: Iterable[Call]) -> None:
    remaining = iter(made)
    while chunk := list(islice(remaining, _PAGE)):
        append(connection, calls, [_row(batch, call) for call in chunk])
        add_totals(connection, totals_of(batch, chunk))


def _delete_copies(connection: sa.Connection, batch: str, copies: dict[int, Call]) -> None:
    connection.execute(calls.delete().where(calls.c.id.in_(copies)))
    sums = totals_of(batch, copies.values())
    add_totals(connection, [row | {"verdicts": -row["verdicts"]} for row in sums])


def _void(connection: sa.Connection, batch: str, voided: list[tuple[int, Call, Failure]]) -> None:
    for at, call, failure in voided:
        row = _row(batch, call.model_copy(update={"reply": failure}))
        connection.execute(calls.update().where(calls.c.id == at).values(row))
    sums = totals_of(batch, (call for _, call, _ in voided))
    add_totals(
        connection, [r | dict.fromkeys(SUMS, 0) | {"verdicts": -r["verdicts"]} for r in sums]
    )


def pair_number(batch: str, pair: PairId) -> int:
    """A hash in which one task's pairs are neighbours, so one small index finds either."""
    within = zlib.crc32(escaped(f"{pair.trial} {pair.left} {pair.right}").encode())
    return _task_number(batch, pair.task) + within % _PER_TASK


def _task_number(batch: str, task: str) -> int:
    hashed = hashlib.blake2b(escaped(f"{batch} {task}").encode(), digest_size=5)
    return int.from_bytes(hashed.digest()) * _PER_TASK


def _row(batch: str, call: Call) -> dict[str, object]:
    settles = None if isinstance(call.reply, Failure) else call.key
    return {
        "batch": batch,
        "judge": call.judge,
        "purpose": call.purpose,
        "check_of": None if call.purpose == "pair" else batch,
        "pair": pair_number(batch, call.pair) if call.pair else None,
        "settles": settles,
        "packet": call.packet if settles and call.sent else None,
        "body": dump(call, exclude_none=True),
    }
