"""Running totals, which spare every reader a pass over a batch's calls."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from pairwise.records.judging.calls import Call
from pairwise.records.judging.pairs import Failure
from pairwise.store.schema import totals

SUMS = [column.name for column in totals.c if not column.primary_key]

ADD_ON_CONFLICT = "ON CONFLICT (batch, judge) DO UPDATE SET " + ", ".join(
    f"{name} = totals.{name} + excluded.{name}" for name in SUMS
)
"""The two databases spell it alike."""

_ADD = sa.text(
    f"INSERT INTO totals ({', '.join(totals.c.keys())}) "
    f"VALUES (:{', :'.join(totals.c.keys())}) {ADD_ON_CONFLICT}"
).bindparams(*(sa.bindparam(column.name, type_=column.type) for column in totals.c))


def totals_of(batch: str, made: Iterable[Call]) -> list[dict[str, Any]]:
    """A row for each judge."""
    rows: dict[str, dict[str, Any]] = {}
    for call in made:
        row = rows.get(call.judge) or rows.setdefault(call.judge, _nothing(batch, call.judge))
        if call.purpose == "pair" and call.key and not isinstance(call.reply, Failure):
            row["verdicts"] += 1
        if call.sent:
            row["calls"] += 1
            row["unpriced_calls"] += call.cost is None
            row["input_tokens"] += call.usage.input_tokens
            row["output_tokens"] += call.usage.output_tokens
            row["cost"] += call.cost or 0
    return list(rows.values())


def paid_for_outputs(batch: str, cost: float, unpriced_calls: int = 0) -> dict[str, Any]:
    return _nothing(batch, "") | {"cost": cost, "unpriced_calls": unpriced_calls}


def add_totals(connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> None:
    for row in rows:
        connection.execute(_ADD, row)


def _nothing(batch: str, judge: str) -> dict[str, Any]:
    return {"batch": batch, "judge": judge, **dict.fromkeys(SUMS, 0)}
