"""Every call to a judge, and the verdict cache that trusted batches' calls make up."""

import heapq
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from operator import itemgetter

import sqlalchemy as sa

from pairwise.records.judging.calls import Call, PairId, QuestionNames
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import Spend
from pairwise.store.backends.text import escaped
from pairwise.store.batches.call_numbers import pair_number, question_number, task_numbers
from pairwise.store.batches.deleted import original_id
from pairwise.store.batches.lease import POSTGRES_CLAIM, Lease
from pairwise.store.batches.reused_calls import (
    Place,
    Reference,
    ReusedCalls,
    call_of,
    insert_references,
    keep_replies,
)
from pairwise.store.batches.totals import ADD_ON_CONFLICT, SUMS, add_totals, totals_of
from pairwise.store.database import Database, Row, append, dump
from pairwise.store.schema import batches, calls, judge_uses, reused_calls, totals

_PAGE = 2000
_CHUNK = 500
_TOTALS = totals.select().where(totals.c.batch == sa.bindparam("batch"))
_BETWEEN = sa.select(calls.c.id, calls.c.batch).where(
    calls.c.pair.between(sa.bindparam("low"), sa.bindparam("high"))
)
_AMONG = sa.select(calls.c.id, calls.c.batch, calls.c.body).where(
    calls.c.pair.in_(sa.bindparam("numbers", expanding=True))
)


class Calls:
    def __init__(self, database: Database) -> None:
        self._database, self._reused = database, ReusedCalls(database)

    def add(self, lease: Lease, made: Sequence[Call]) -> None:
        """Append calls. A unique index keeps any question from counting twice."""
        if made and self._database.shared:
            self._add_in_one_round_trip(lease, made)
        elif made:
            lease.write(partial(insert_calls, batch=lease.batch, made=made))

    def reuse(self, lease: Lease, wanted: Sequence[tuple[int, str, QuestionNames]]) -> list[Call]:
        """Answer questions with stored calls of one judge, each given by its id and its packet.

        A call that has been deleted or voided since the cache was read is left out.
        """
        found, made = self.by_id([at for at, _, _ in wanted]) if wanted else {}, []
        for at, packet, names in wanted:
            if at in found:
                batch, call = found[at]
                # SQLite gives the ids of deleted rows again.
                if call.packet == packet and not isinstance(call.reply, Failure):
                    made.append(Reference(at, call, call.reused(original_id(batch), names)))
        copies = [each.copy for each in made]

        def work(connection: sa.Connection) -> None:
            insert_references(connection, lease.batch, made)
            add_totals(connection, totals_of(lease.batch, copies))

        if made:
            lease.write(work)
        return copies

    def of(
        self, batch: str, *, judge: str | None = None, task: str | None = None
    ) -> Iterator[Call]:
        """A batch's calls in the order of their arrival, the reused ones among them."""
        if task is None:
            mine = [] if judge is None else [calls.c.judge == judge]
            own = map(_placed, self._paged(batch, calls.c.body, *mine))
            return _merged(own, self._reused.of(batch, judge))
        found = self._numbered(batch, *task_numbers(batch, task))
        return (c for c in found if c.pair and c.pair.task == task and judge in (None, c.judge))

    def of_pair(self, batch: str, pair: PairId) -> list[Call]:
        """Both orders from every judge, failed attempts included, in the order of arrival."""
        return self.of_pairs(batch, [pair])

    def of_pairs(self, batch: str, pairs: Sequence[PairId]) -> list[Call]:
        """As `of_pair`, for a page of pairs."""
        if not pairs:
            return []
        numbers, wanted = [pair_number(batch, pair) for pair in pairs], set(pairs)
        rows = self._database.rows(_AMONG, {"numbers": numbers})
        own = (_placed(row) for row in rows if row.batch == batch)
        found = _sorted(own, self._reused.among(batch, numbers))
        return [call for call in found if call.pair in wanted]

    def settling(self, batch: str, questions: Mapping[str, PairId | None]) -> dict[str, Call]:
        """The calls that settled these questions, each given by its key and its pair."""
        query = sa.select(calls.c.settles, calls.c.body).where(calls.c.batch == batch)
        found: dict[str, Call] = {}
        remaining = iter(questions)
        while keys := list(islice(remaining, _CHUNK)):
            rows = self._database.rows(query.where(calls.c.settles.in_(keys)))
            found |= {row.settles: Call.model_validate_json(row.body) for row in rows}
            if rest := {question_number(batch, k, questions[k]) for k in keys if k not in found}:
                reused = self._reused.among(batch, list(rest))
                found |= {c.key: c for _, c in reused if c.key and c.key in questions}
        return found

    def latest(self, batch: str, limit: int) -> list[Call]:
        """The newest first."""
        query = sa.select(calls.c.id, calls.c.body).where(calls.c.batch == batch)
        own = map(_placed, self._database.rows(query.order_by(calls.c.id.desc()).limit(limit)))
        return list(_sorted(own, self._reused.latest(batch, limit)))[::-1][:limit]

    def checks(
        self, batch: str, *, purpose: str | None = None, judge: str | None = None
    ) -> Iterator[Call]:
        """The batch's own calls of any purpose but "pair", in the order of arrival."""
        query = sa.select(calls.c.id).where(calls.c.check_of == batch)
        for column, value in (calls.c.purpose, purpose), (calls.c.judge, judge):
            if value is not None:
                query = query.where(column == value)
        return (call for _, call in self._in_order(self._database.values(query)))

    def cache(self, judge: str, version: str, baseline: str) -> dict[str, int]:
        """By packet, the calls of trusted batches with this judge version and baseline."""
        reusable = calls.c.judge == judge, calls.c.packet.is_not(None)
        found: dict[str, int] = {}
        for batch in self.trusted(judge, version, baseline):
            found.update((row[1], row[0]) for row in self._paged(batch, calls.c.packet, *reusable))
        return found

    def trusted(self, judge: str, version: str, baseline: str) -> list[str]:
        """The batches that make up that cache, the oldest first. A deleted one may have some."""
        query = (
            sa.select(batches.c.id)
            .join(judge_uses)
            .where(judge_uses.c.name == judge, judge_uses.c.version == version)
            .where(judge_uses.c.baseline == baseline, batches.c.status == "trusted")
        )
        return self._database.values(query.order_by(batches.c.created))

    def withdraw_copies(self, lease: Lease, judge: str, *, keep_from: Container[str]) -> None:
        """Remove the verdicts that were copied from other batches than these."""
        withdraw = partial(_delete_copies, batch=lease.batch)
        for _, group in self._reused.groups(lease.batch, judge):
            if chunk := {row.id: call_of(row) for row in group if row.source not in keep_from}:
                lease.write(partial(withdraw, table=reused_calls, copies=chunk))
        copied = calls.c.judge == judge, calls.c.settles.is_not(None), calls.c.packet.is_(None)
        rows = self._paged(lease.batch, calls.c.body, *copied)
        found = ((row.id, Call.model_validate_json(row.body)) for row in rows)
        outdated = ((at, c) for at, c in found if c.reused_from and c.reused_from not in keep_from)
        while chunk := dict(islice(outdated, _PAGE)):
            lease.write(partial(withdraw, table=calls, copies=chunk))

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
        own = self._in_order(row.id for row in rows if row.batch == batch)
        return _sorted(own, self._reused.between(batch, low, high))

    def _in_order(self, ids: Iterable[int]) -> Iterator[tuple[Place, Call]]:
        remaining = iter(sorted(ids))
        while chunk := list(islice(remaining, _CHUNK)):
            found = self.by_id(chunk)
            yield from (((at, 0), found[at][1]) for at in chunk)


def _placed(row: Row) -> tuple[Place, Call]:
    return (row.id, 0), Call.model_validate_json(row.body)


def _merged(*ordered: Iterable[tuple[Place, Call]]) -> Iterator[Call]:
    return map(itemgetter(1), heapq.merge(*ordered, key=itemgetter(0)))


def _sorted(*few: Iterable[tuple[Place, Call]]) -> Iterator[Call]:
    return _merged(*(sorted(each, key=itemgetter(0)) for each in few))


def insert_calls(connection: sa.Connection, batch: str, made: Iterable[Call]) -> None:
    remaining = iter(made)
    while chunk := list(islice(remaining, _PAGE)):
        append(connection, calls, [_row(batch, call) for call in chunk])
        add_totals(connection, totals_of(batch, chunk))


def _delete_copies(
    connection: sa.Connection, batch: str, table: sa.Table, copies: dict[int, Call]
) -> None:
    connection.execute(table.delete().where(table.c.id.in_(copies)))
    sums = totals_of(batch, copies.values())
    add_totals(connection, [row | {"verdicts": -row["verdicts"]} for row in sums])


def _void(connection: sa.Connection, batch: str, voided: list[tuple[int, Call, Failure]]) -> None:
    keep_replies(connection, {at: call for at, call, _ in voided})
    for at, call, failure in voided:
        row = _row(batch, call.model_copy(update={"reply": failure}))
        connection.execute(calls.update().where(calls.c.id == at).values(row))
    sums = totals_of(batch, (call for _, call, _ in voided))
    add_totals(
        connection, [r | dict.fromkeys(SUMS, 0) | {"verdicts": -r["verdicts"]} for r in sums]
    )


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
