"""The human queue, its labels, and what they were promoted to."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

import sqlalchemy as sa

from pairwise.errors import NotFoundError
from pairwise.records.review.promotions import Promotion
from pairwise.records.review.queue import (
    Case,
    HumanLabel,
    Item,
    Kind,
    LabelledItem,
    Only,
    QueueCounts,
    Scope,
)
from pairwise.store.batches.derived import renew_stamps
from pairwise.store.database import Database, dump
from pairwise.store.review.audits import Audits
from pairwise.store.review.queue_rows import (
    CHUNK,
    insert_items,
    insert_labels,
    insert_promotions,
    item_of,
)
from pairwise.store.review.queue_tables import items, labels, promotions
from pairwise.store.schema import batches, blobs

_ITEMS = sa.select(items.c.id, items.c.body, items.c.random)
_LABELLED = sa.exists().where(labels.c.item == items.c.id)
_OPEN = ~sa.exists().where(batches.c.id == items.c.batch, batches.c.status == "rejected")
_LABELLED_AMONG = sa.select(batches.c.id).where(
    batches.c.id.in_(sa.bindparam("wanted", expanding=True)),
    sa.exists().where(items.c.batch == batches.c.id, _LABELLED.correlate(items)),
)
_LABELS = (
    sa.select(labels.c.item, labels.c.body)
    .where(labels.c.item.in_(sa.bindparam("ids", expanding=True)))
    .order_by(labels.c.id)
)
_LABEL_COUNT = (
    sa.select(sa.func.count())
    .join_from(labels, items)
    .where(items.c.batch == sa.bindparam("batch"))
)


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.audits = Audits(database)

    def add(self, entries: Sequence[tuple[Item, Case]]) -> int:
        """Queue those that are not there yet, and count them."""
        with self._database.write() as connection:
            if added := insert_items(connection, entries):
                renew_stamps(connection, (item.batch for item, _ in entries), "review")
        return added

    def add_drawn(self, batch: str, entries: Sequence[tuple[Item, Case]]) -> None:
        """Queue pairs that `confirm` drew. One that is there takes the draw, unless it has one."""
        with self._database.write() as connection:
            self._database.lock(connection, f"audit {batch}")
            insert_items(connection, entries)
            for item, _ in entries:
                own = items.c.key == item.key
                if (found := item_of(connection.execute(_ITEMS.where(own)).one())).drawn is None:
                    body = dump(found.model_copy(update={"drawn": item.drawn}))
                    connection.execute(items.update().where(own).values(body=body))
            renew_stamps(connection, [batch] if entries else [], "review")

    def id_of(self, key: str) -> str | None:
        return next(iter(self._database.values(sa.select(items.c.id).filter_by(key=key))), None)

    def get(self, item: str) -> LabelledItem:
        found = self._with_labels(_ITEMS.where(items.c.id == item))
        if not found:
            raise NotFoundError(
                f'The queue has no item "{item[:80]}".\n`pairwise review queue` lists the items.'
            )
        return found[0]

    def by_id(self, ids: Sequence[str]) -> dict[str, LabelledItem]:
        ids = list(dict.fromkeys(ids))
        chunks = (ids[start : start + CHUNK] for start in range(0, len(ids), CHUNK))
        found = (self._with_labels(_ITEMS.where(items.c.id.in_(chunk))) for chunk in chunks)
        return {each.item.id: each for chunk in found for each in chunk}

    def case(self, item: str) -> Case:
        query = sa.select(blobs.c.body).join(items).where(items.c.id == item)
        return self._database.records(Case, query)[0]

    def page(
        self, scope: Scope, reviewer: str, only: Only, after: str | None, limit: int
    ) -> list[LabelledItem]:
        """Items in the queue's order, from the one that follows the item `after`."""
        wanted = {
            "all": _OPEN | _LABELLED,
            "waiting": _OPEN & ~_labelled_by(reviewer),
            "unlabelled": _OPEN & ~_LABELLED,
            "labelled": _LABELLED,
        }
        query = _ITEMS.where(_within(scope), wanted[only])
        if after:
            last = items.alias()
            start = sa.select(last.c.position).where(last.c.id == self.get(after).item.id)
            query = query.where(items.c.position > start.scalar_subquery())
        return self._with_labels(query.order_by(items.c.position).limit(limit))

    def labelled(self, scope: Scope) -> list[LabelledItem]:
        """Every item that has a label."""
        return self._with_labels(_ITEMS.where(_within(scope), _LABELLED).order_by(items.c.position))

    def pairs(self, batch: str) -> list[LabelledItem]:
        """Every pair of a batch that is in the queue, in the queue's order."""
        query = _ITEMS.where(items.c.batch == batch, items.c.kind == "pair")
        return self._with_labels(query.order_by(items.c.position))

    def labelled_pairs_on(self, excerpts: Collection[str]) -> list[LabelledItem]:
        """Of any batch, those whose task starts like one of these. The oldest is first."""
        query = _ITEMS.where(items.c.kind == "pair", _LABELLED).order_by(items.c.position)
        found = [
            item for item in map(item_of, self._database.rows(query)) if item.excerpt in excerpts
        ]
        given = self._labels_on([item.id for item in found])
        return [LabelledItem(item=item, labels=tuple(given[item.id])) for item in found]

    def labelled_among(self, wanted: Sequence[str]) -> list[str]:
        """Those of these batches that have a label."""
        chunks = ({"wanted": wanted[at : at + CHUNK]} for at in range(0, len(wanted), CHUNK))
        return [batch for each in chunks for batch in self._database.values(_LABELLED_AMONG, each)]

    def counts(self, scope: Scope, reviewer: str = "") -> QueueCounts:
        (row,) = self._database.rows(_counts(scope), {"reviewer": reviewer})
        every, labelled, mine, closed, closed_labelled, closed_mine = row
        return QueueCounts(
            items=every - closed + closed_labelled,
            waiting=every - closed - (mine - closed_mine),
            labelled=labelled,
            mine=mine,
        )

    def slices(self, scope: Scope) -> dict[tuple[Kind, bool], int]:
        """How many items there are of each kind, in the random slice and outside it."""
        groups = items.c.kind, items.c.random
        query = sa.select(*groups, sa.func.count()).where(_within(scope)).group_by(*groups)
        return {(kind, random): count for kind, random, count in self._database.rows(query)}

    def collections(self) -> dict[str, int]:
        """Each collection's name and size."""
        name = items.c.collection
        query = sa.select(name, sa.func.count()).where(name.is_not(None)).group_by(name)
        return dict(sorted((name, size) for name, size in self._database.rows(query)))

    def label_count(self, batch: str) -> int:
        """Labels are only ever added, so this changes whenever anything about them does."""
        return int(self._database.rows(_LABEL_COUNT, {"batch": batch})[0][0])

    def add_labels(self, given: Sequence[HumanLabel]) -> None:
        if given:
            with self._database.write() as connection:
                insert_labels(connection, given)
                ids, changed = [label.item for label in given], set[str | None]()
                for start in range(0, len(ids), CHUNK):
                    own = items.c.id.in_(ids[start : start + CHUNK])
                    changed.update(connection.scalars(sa.select(items.c.batch).where(own)))
                renew_stamps(connection, changed, "review")

    def add_promotions(self, made: Sequence[Promotion]) -> bool:
        """Append all, or none if someone else's decision has taken the revision of one."""
        with self._database.write() as connection:
            self._database.lock(connection, "promotions")
            if not (whole := insert_promotions(connection, made) == len(made)):
                connection.rollback()
        return whole

    def promotions(
        self, scope: Scope, *, judge: str | None = None, item: str | None = None
    ) -> list[Promotion]:
        """Every decision as it was stored, the oldest first."""
        query = sa.select(promotions.c.body).join(items).where(_within(scope))
        for column, value in (items.c.judge, judge), (items.c.id, item):
            if value is not None:
                query = query.where(column == value)
        return self._database.records(Promotion, query.order_by(promotions.c.id))

    def _labels_on(self, ids: Sequence[str]) -> defaultdict[str, list[HumanLabel]]:
        """Each item's labels, the oldest first."""
        given, ids = defaultdict(list), list(dict.fromkeys(ids))
        for start in range(0, len(ids), CHUNK):
            for item, body in self._database.rows(_LABELS, {"ids": ids[start : start + CHUNK]}):
                given[item].append(HumanLabel.model_validate_json(body))
        return given

    def _with_labels(self, query: sa.Select[str, str, bool]) -> list[LabelledItem]:
        rows = self._database.rows(query)
        given = self._labels_on([row.id for row in rows])
        return [LabelledItem(item=item_of(row), labels=tuple(given[row.id])) for row in rows]


@lru_cache(maxsize=256)
def _counts(scope: Scope) -> sa.Executable:
    """Items, those with a label and those with the reviewer's: of all batches, then of rejected."""
    rejected = items.c.batch.in_(sa.select(batches.c.id).filter_by(status="rejected"))
    every = sa.select(sa.func.count()).select_from(items)
    labelled = sa.select(sa.func.count(labels.c.item.distinct())).join_from(labels, items)
    counts = every, labelled, labelled.where(labels.c.reviewer == sa.bindparam("reviewer"))
    parts = [_within(scope)], [_within(scope), rejected]
    return sa.select(*(each.where(*part).scalar_subquery() for part in parts for each in counts))


def _within(scope: Scope) -> sa.ColumnElement[bool]:
    named = (items.c[name] == value for name, value in scope._asdict().items() if value)
    return sa.and_(sa.true(), *named)


def _labelled_by(reviewer: str) -> sa.Exists:
    return _LABELLED.where(labels.c.reviewer == reviewer)
