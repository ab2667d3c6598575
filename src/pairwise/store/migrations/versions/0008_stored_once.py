"""Reused verdicts become references, and batches can share rows.

All migrations run in one transaction, so one that is killed leaves the store as it was. A copy
stays whole where its source is not in the store, as in an imported batch.
"""

import json
import logging
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import op

from pairwise.store.backends.text import Text
from pairwise.store.batches.call_numbers import question_number
from pairwise.store.database import Row, append

revision = "0008"
down_revision = "0007"

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_GROUP_SIZE = 1024
_PAGE = 1000
_SLOW_CALLS = 200_000
_NAMES = {"subject", "pair", "swapped", "key"}
_UNPAID = {"seconds": 0, "sent": False}
_PAID_ONLY = "usage", "cost", "overrun", "fingerprint", "job"

_calls = sa.table(
    "calls",
    sa.column("id", sa.BigInteger),
    sa.column("pair", sa.BigInteger),
    *(sa.column(name, Text) for name in ("batch", "judge", "settles", "packet", "body")),
)
_log = logging.getLogger("pairwise.store")

_Packets = Callable[[str], dict[tuple[str, str], int]]


class _Reference(NamedTuple):
    judge: str
    after: int
    copy: int
    row: dict[str, object]


def upgrade() -> None:
    op.create_table(
        "row_sets",
        sa.Column("batch", sa.Text, sa.ForeignKey("batches.id"), primary_key=True),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("candidate", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, sa.ForeignKey("batches.id"), nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
    )
    groups = op.create_table(
        "reuse_groups",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("batch", Text, sa.ForeignKey("batches.id"), nullable=False),
        sa.Column("judge", Text, nullable=False),
        sa.Column("after", sa.BigInteger, nullable=False),
    )
    references = op.create_table(
        "reused_calls",
        sa.Column("id", _SERIAL, primary_key=True, autoincrement=False),
        sa.Column("call", sa.BigInteger, sa.ForeignKey("calls.id"), nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("differences", Text),
    )
    for table, column in (
        ("row_sets", "owner"),
        ("row_sets", "digest"),
        ("reuse_groups", "batch"),
        ("reused_calls", "call"),
        ("reused_calls", "number"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])
    _replace_copies(op.get_bind(), groups, references)


def _replace_copies(connection: sa.Connection, groups: sa.Table, references: sa.Table) -> None:
    if (connection.scalar(sa.select(sa.func.max(_calls.c.id))) or 0) > _SLOW_CALLS:
        _log.warning("Bringing the store up to date, which can take minutes. It is safe to stop.")
    packets = lru_cache(maxsize=128)(partial(_packets, connection))
    stored = sa.table("batches", sa.column("id", Text), sa.column("created"))
    for batch in connection.scalars(sa.select(stored.c.id).order_by(stored.c.created)).all():
        for page in _references(connection, batch, packets):
            for (judge, after), run in groupby(page, lambda each: (each.judge, each.after)):
                group = {"batch": batch, "judge": judge, "after": after}
                add = groups.insert().returning(groups.c.id)
                first = connection.execute(add, group).scalar_one() * _GROUP_SIZE
                rows = [{"id": at, **each.row} for at, each in enumerate(run, first)]
                append(connection, references, rows)
            connection.execute(_calls.delete().where(_calls.c.id.in_([e.copy for e in page])))


def _references(
    connection: sa.Connection, batch: str, packets: _Packets
) -> Iterator[list[_Reference]]:
    is_copy = sa.and_(_calls.c.settles.is_not(None), _calls.c.packet.is_(None))
    body = sa.case((is_copy, _calls.c.body)).label("body")
    after = 0
    for rows in _pages(connection, batch, _calls.c.judge, _calls.c.pair, body):
        copies = {row.id: json.loads(row.body) for row in rows if row.body}
        sources = {
            at: packets(origin).get((copy["judge"], copy.get("packet")))
            for at, copy in copies.items()
            if (origin := copy.get("reused_from"))
        }
        wanted = sa.select(_calls.c.id, _calls.c.body).where(_calls.c.id.in_(sources.values()))
        bodies = {row.id: row.body for row in connection.execute(wanted)} if sources else {}
        page = []
        for row in rows:
            call = sources.get(row.id)
            differences = _differences(json.loads(bodies[call]), copies[row.id]) if call else None
            if differences is None:
                after = row.id
                continue
            key = copies[row.id]["key"]
            number = question_number(batch, key, None) if row.pair is None else row.pair
            text = json.dumps(differences, separators=(",", ":")) if differences else None
            reference = {"call": call, "number": number, "differences": text}
            page.append(_Reference(row.judge, after, row.id, reference))
        if page:
            yield page


def _differences(source: dict[str, Any], copy: dict[str, Any]) -> dict[str, Any] | None:
    """None unless a reference would read exactly as the copy does."""
    read = {name: value for name, value in source.items() if name not in _PAID_ONLY} | _UNPAID
    if any(copy.pop("usage", {}).values()):
        return None
    read["reused_from"] = copy["reused_from"]
    differing = {name for name in read.keys() | copy.keys() if read.get(name) != copy.get(name)}
    return {name: copy.get(name) for name in sorted(differing)} if differing <= _NAMES else None


def _packets(connection: sa.Connection, batch: str) -> dict[tuple[str, str], int]:
    """The calls that a batch paid for. Of two with one packet, the cache gave the later."""
    pages = _pages(connection, batch, _calls.c.judge, _calls.c.packet)
    return {(row.judge, row.packet): row.id for rows in pages for row in rows if row.packet}


def _pages(
    connection: sa.Connection, batch: str, *columns: sa.ColumnElement[Any]
) -> Iterator[list[Row]]:
    query = sa.select(_calls.c.id, *columns).where(_calls.c.batch == batch).order_by(_calls.c.id)
    last = 0
    while rows := list(connection.execute(query.where(_calls.c.id > last).limit(_PAGE))):
        yield rows
        last = rows[-1].id
