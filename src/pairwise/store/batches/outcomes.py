"""What each pair of a batch counts for, whole or a page at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Basis, Outcome
from pairwise.store.batches.row_sets import RowSet, digest_of, owner_of
from pairwise.store.database import Database, Row, append
from pairwise.store.schema import MAX_INTEGER, outcome_kinds, outcomes

_CHUNK = 5000
_COLUMNS = [outcomes.c[name] for name in Outcome._fields]
_OWNER = owner_of("outcomes")
_ONE = sa.select(*_COLUMNS).where(
    outcomes.c.batch == _OWNER, *(outcomes.c[key] == sa.bindparam(key) for key in PairId._fields)
)
_KINDS = outcome_kinds.select().where(outcome_kinds.c.batch == _OWNER)


class OutcomePage(NamedTuple):
    outcomes: list[Outcome]
    next: int | None
    """What `after` is for the next page. None on the last."""


class _Kind(NamedTuple):
    score: float | None
    basis: Basis
    flip: bool
    disagreement: bool


class Outcomes:
    """Every scheduled pair, as of the batch's last stop."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, batch: str) -> list[Outcome]:
        """All of them, by task, trial and candidates."""
        return sorted(self.clearest_first(batch))

    def clearest_first(self, batch: str) -> list[Outcome]:
        found: dict[int, Outcome] = {}
        shared: dict[str, Any] = {}  # One string for each name, not one for each row.
        for kind in self._database.rows(_KINDS, {"batch": batch}):
            after = -1
            while rows := self._merged([(None, kind.id)], None, None, after, _CHUNK):
                for *row, after in rows:
                    found[after] = Outcome._make(
                        [shared.setdefault(v, v) if type(v) is str else v for v in row]
                    )
        return [found[position] for position in sorted(found)]

    def each(self, batch: str) -> Iterator[Outcome]:
        """As `of`, a few at a time. Names sort as the database sorts them."""
        key = _COLUMNS[: len(PairId._fields)]
        first = sa.select(*_COLUMNS).where(outcomes.c.batch == _OWNER).order_by(*key).limit(_CHUNK)
        query = first
        while rows := self._database.rows(query, {"batch": batch}):
            yield from map(Outcome._make, rows)
            query = first.where(sa.tuple_(*key) > rows[-1][: len(key)])

    def of_candidate(
        self, batch: str, candidate: str, opponent: str | None = None
    ) -> list[Outcome]:
        """All of one candidate's pairs, or those with one opponent, the clearest first."""
        most = MAX_INTEGER - 1
        return self.page(batch, candidate=candidate, opponent=opponent, limit=most).outcomes

    def one(self, batch: str, pair: PairId) -> Outcome | None:
        if not 0 <= pair.trial <= MAX_INTEGER:
            return None
        rows = self._database.rows(_ONE, {"batch": batch, **pair._asdict()})
        return Outcome(*rows[0]) if rows else None

    def either_order(self, batch: str, pair: PairId) -> Outcome | None:
        mirrored = pair._replace(left=pair.right, right=pair.left)
        return self.one(batch, pair) or self.one(batch, mirrored)

    def page(
        self,
        batch: str,
        *,
        candidate: str | None = None,
        opponent: str | None = None,
        won: bool | None = None,
        task: str | None = None,
        basis: Basis | None = None,
        flip: bool | None = None,
        disagreement: bool | None = None,
        after: int | None = None,
        limit: int = 50,
    ) -> OutcomePage:
        """The clearest first: by the score's distance from a tie, then by confidence.

        `opponent` and `won` are those of `candidate`. A tie is neither won nor lost.
        """
        if candidate is None:
            candidate, opponent, won = opponent, None, None
        ranges = [
            (side, kind.id)
            for kind in self._database.rows(_KINDS, {"batch": batch})
            if basis in (None, kind.basis) and flip in (None, kind.flip)
            if disagreement in (None, kind.disagreement)
            for side in ((None,) if candidate is None else ("left", "right"))
            if won is None or _has_won(side, kind.score) is won
        ]
        after = -1 if after is None else min(max(after, -1), MAX_INTEGER)
        if not ranges:
            return OutcomePage([], None)
        if task is None:
            rows = self._merged(ranges, candidate, opponent, after, limit + 1)
        else:
            rows = self._of_task(batch, task, ranges, candidate, opponent, after, limit + 1)
        last = rows[limit - 1].position if len(rows) > limit else None
        return OutcomePage([Outcome(*row[:-1]) for row in rows[:limit]], last)

    def _merged(
        self,
        ranges: Sequence[tuple[str | None, int]],
        candidate: str | None,
        opponent: str | None,
        after: int,
        limit: int,
    ) -> Sequence[Row]:
        query = _merge(tuple(side for side, _ in ranges), opponent is not None)
        values = {"candidate": candidate, "opponent": opponent, "after": after, "limit": limit}
        kinds = {f"kind{index}": kind for index, (_, kind) in enumerate(ranges)}
        return self._database.rows(query, values | kinds)

    def _of_task(
        self,
        batch: str,
        task: str,
        ranges: Sequence[tuple[str | None, int]],
        candidate: str | None,
        opponent: str | None,
        after: int,
        limit: int,
    ) -> Sequence[Row]:
        # Filtered apart, or the database might start from a candidate's many pairs.
        query = sa.select(outcomes).where(outcomes.c.batch == _OWNER, outcomes.c.task == task)
        few = query.cte().prefix_with("MATERIALIZED")
        wanted = []
        for side in {side for side, _ in ranges}:
            kinds = few.c.kind.in_([kind for on, kind in ranges if on == side])
            wanted.append(sa.and_(kinds, *_sides(few, side, opponent is not None)))
        page = sa.select(*(few.c[name] for name in Outcome._fields), few.c.position)
        page = page.where(sa.or_(*wanted), few.c.position > after).order_by(few.c.position)
        return self._database.rows(
            page.limit(limit), {"batch": batch, "candidate": candidate, "opponent": opponent}
        )


@lru_cache(maxsize=256)
def _merge(sides: tuple[str | None, ...], opposed: bool) -> sa.Executable:
    """Takes a page's worth from each of some ranges of an index, and keeps the first of those."""
    limit = sa.bindparam("limit", type_=sa.Integer)
    heads = [
        sa.select(*_COLUMNS, outcomes.c.position)
        .where(outcomes.c.kind == sa.bindparam(f"kind{index}"), *_sides(outcomes, side, opposed))
        .where(outcomes.c.position > sa.bindparam("after"))
        .order_by(outcomes.c.position)
        .limit(limit)
        .subquery()
        .select()
        for index, side in enumerate(sides)
    ]
    merged = sa.union_all(*heads).subquery()
    return merged.select().order_by(merged.c.position).limit(limit)


def _sides(table: sa.FromClause, side: str | None, opposed: bool) -> list[sa.ColumnElement[bool]]:
    if side is None:
        return []
    mine = table.c[side] == sa.bindparam("candidate")
    theirs = table.c["right" if side == "left" else "left"] == sa.bindparam("opponent")
    return [mine, theirs] if opposed else [mine]


def _has_won(side: str | None, score: float | None) -> bool | None:
    return None if score is None or score == 0.5 else (score > 0.5) == (side == "left")


def insert_outcomes(connection: sa.Connection, batch: str, settled: Iterable[Outcome]) -> None:
    """Replace a batch's outcomes, in the caller's transaction."""
    for step in replacing(batch, settled):
        step(connection)


def replacing(batch: str, settled: Iterable[Outcome]) -> Iterator[Callable[[sa.Connection], None]]:
    """Steps that replace a batch's outcomes. Each is short enough to hold up no other writer.

    Take each before asking for the next.
    """
    ordered = sorted(settled, key=_clearness)
    kinds: dict[_Kind, int] = {}
    whole, digest, borrowed = RowSet(batch, "outcomes"), digest_of(ordered), False

    def begin(connection: sa.Connection) -> None:
        nonlocal borrowed
        if (needed := whole.leave(connection)) and needed.source == batch:
            for table in outcomes, outcome_kinds:
                connection.execute(
                    table.update().filter_by(batch=batch).values(batch=needed.target)
                )
        connection.execute(outcomes.delete().where(outcomes.c.batch == batch))
        connection.execute(outcome_kinds.delete().where(outcome_kinds.c.batch == batch))
        if borrowed := whole.borrow(connection, digest):
            return
        add = outcome_kinds.insert().returning(outcome_kinds.c.id)
        for kind in dict.fromkeys(map(_kind, ordered)):
            kinds[kind] = connection.execute(add, {"batch": batch, **kind._asdict()}).scalar_one()

    def insert(start: int, connection: sa.Connection) -> None:
        rows = [
            {"batch": batch, "kind": kinds[_kind(each)], "position": position, **each._asdict()}
            for position, each in enumerate(ordered[start : start + _CHUNK], start)
        ]
        append(connection, outcomes, rows)

    yield begin
    if not borrowed:
        yield from (partial(insert, start) for start in range(0, len(ordered), _CHUNK))
        yield partial(whole.offer, digest=digest)


def _kind(outcome: Outcome) -> _Kind:
    return _Kind(outcome.score, outcome.basis, outcome.flip, outcome.disagreement)


def _clearness(outcome: Outcome) -> tuple[float, float, Outcome]:
    margin = -1 if outcome.score is None else abs(outcome.score - 0.5)
    return -margin, -(outcome.confidence or 0), outcome
