"""Blind labelling. The store has pairs in the batch's order; each reviewer gets their own."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, get_args

from pairwise.errors import ConflictError, InputError, NotFoundError
from pairwise.records.judging.pairs import Winner
from pairwise.records.review.queue import (
    CAUSES,
    BlindItem,
    HumanLabel,
    Item,
    LabelledItem,
    Mark,
    Only,
    QueueCounts,
    QueueLine,
    QueuePage,
    Reveal,
    Scope,
    ShownLabel,
)
from pairwise.review.labels.sides import is_swapped, turned
from pairwise.review.names import checked_name, checked_note
from pairwise.review.promotion.history import histories, suspensions
from pairwise.store.store import Store

MAX_PAGE = 500


def scope_of(store: Store, batch: str | None = None, collection: str | None = None) -> Scope:
    """A batch, which may be "latest", or a collection, or with neither the whole queue."""
    if batch and collection:
        raise InputError("No item is in both a batch and a collection.\nName one of the two.")
    if collection and not store.queue.page(Scope(collection=collection), "", "all", None, 1):
        known = ", ".join(list(store.queue.collections())[:20])
        remedy = f"Name one of {known}." if known else "`pairwise review add` starts one."
        raise NotFoundError(f'The queue has no collection "{collection}".\n{remedy}')
    return Scope(store.batches.find(batch) if batch else None, collection or None)


def list_queue(
    store: Store,
    scope: Scope,
    reviewer: str,
    *,
    only: Only = "all",
    after: str | None = None,
    limit: int = 50,
) -> QueuePage:
    """A page of the queue, in the order for labelling. `after` is an item's id."""
    if not 1 <= limit <= MAX_PAGE:
        raise InputError(f"`limit` is {limit:,}.\nGive a number from 1 to {MAX_PAGE}.")
    reviewer = _reviewer(reviewer)
    found = store.queue.page(scope, reviewer, only, after, limit + 1)
    lines = tuple(QueueLine(**_line(each, reviewer)) for each in found[:limit])
    following = lines[-1].id if len(found) > limit else None
    return QueuePage(items=lines, next=following, notices=queue_notices(store, scope, reviewer))


def queue_notices(store: Store, scope: Scope, reviewer: str) -> tuple[str, ...]:
    """What a reviewer who comes to this part of the queue should know."""
    notices = suspensions(store, scope, _reviewer(reviewer))
    if scope.batch and store.batches.status(scope.batch) == "rejected":
        return f"{scope.batch} was rejected, so none of its items waits for a label.", *notices
    return tuple(notices)


def queue_counts(store: Store, scope: Scope, reviewer: str) -> QueueCounts:
    return store.queue.counts(scope, _reviewer(reviewer))


def next_item(
    store: Store, scope: Scope, reviewer: str, *, after: str | None = None, only: Only = "waiting"
) -> BlindItem | None:
    """The first item that waits for this reviewer. To skip one, pass its id as `after`."""
    found = store.queue.page(scope, _reviewer(reviewer), only, after, 1)
    return blind_item(store, found[0].item.id, reviewer) if found else None


def blind_item(store: Store, item: str, reviewer: str) -> BlindItem:
    reviewer, found = _reviewer(reviewer), store.queue.get(item)
    case = store.queue.case(item)
    return BlindItem(
        **_line(found, reviewer),
        task=case.task,
        reference=case.reference,
        outputs=case.outputs[:: -1 if is_swapped(found.item, reviewer) else 1],
        criteria=found.item.criteria,
    )


def label_item(
    store: Store,
    item: str,
    reviewer: str,
    *,
    winner: Winner | None = None,
    grades: Mapping[str, Mark] | None = None,
    note: str = "",
    clear_note: bool = False,
) -> Reveal:
    """Append a label: a pair's `winner` as this reviewer saw it, or an output's `grades`.

    A correction without a `note` has that of the label before it, unless `clear_note` is set.
    """
    reviewer, found = _reviewer(reviewer), store.queue.get(item)
    _check_answer(found.item, winner, grades or {})
    earlier = None if clear_note else found.current.get(reviewer)
    label = HumanLabel(
        item=item,
        reviewer=reviewer,
        winner=turned(winner, is_swapped(found.item, reviewer)),
        grades=dict(grades or {}),
        note=checked_note(note) or (earlier.note if earlier else ""),
        at=datetime.now(UTC),
    )
    store.queue.add_labels([label])
    return reveal_item(store, item, reviewer)


def reveal_item(store: Store, item: str, reviewer: str) -> Reveal:
    """The judge's verdict and all else about an item, for a reviewer who has labelled it."""
    reviewer, found = _reviewer(reviewer), store.queue.get(item)
    if reviewer not in found.current:
        raise ConflictError(
            f"{reviewer} has not labelled item {item}.\n"
            "Label it first: the judge's verdict and other people's labels come afterwards."
        )
    own, case = found.item, store.queue.case(item)
    swapped, kept = is_swapped(own, reviewer), histories(store, item=item)

    def shown(label: HumanLabel) -> ShownLabel:
        mirrored = is_swapped(own, label.reviewer) != swapped
        fields = dict(label) | {"winner": turned(label.winner, swapped), "mirrored": mirrored}
        return ShownLabel.model_validate(fields)

    order = -1 if swapped else 1
    why = ["drawn at random"] * (own.random or own.drawn is not None)
    why += [CAUSES[cause] for cause in own.causes if not (own.random and cause == "least_sure")]
    return Reveal(
        **own.model_dump(include={"id", "kind", "batch", "collection", "task_id", "trial"}),
        candidates=own.candidates[::order],
        why=tuple(why),
        random=own.random,
        judge_winner=turned(own.judge_winner, swapped),
        judge_grades=own.judge_grades,
        verifier_winner=turned(own.verifier_winner, swapped),
        findings=case.findings[::order],
        replies=tuple(
            r.model_copy(
                update={"label": turned(r.label, swapped), "mirrored": r.mirrored != swapped}
            )
            for r in case.replies
        ),
        labels=tuple(map(shown, found.labels)),
        promoted=tuple(dict.fromkeys(h.current.target for h in kept if h.state == "active")),
        promotions=tuple(each.status(reviewer) for each in kept),
    )


def _reviewer(name: str) -> str:
    return checked_name(name, "The reviewer's name")


def _line(found: LabelledItem, reviewer: str) -> dict[str, Any]:
    line = found.item.model_dump(include={"id", "kind", "batch", "collection", "excerpt"})
    return line | {"reviewers": len(found.current), "mine": reviewer in found.current}


def _check_answer(item: Item, winner: Winner | None, grades: Mapping[str, Mark]) -> None:
    if item.kind == "pair":
        if winner not in get_args(Winner) or grades:
            raise InputError(f"Item {item.id} is a pair.\nGive a `winner` alone: A, B or tie.")
    elif winner or set(grades) != set(item.criteria) or {*grades.values()} - {*get_args(Mark)}:
        raise InputError(
            f"Item {item.id} is a single output.\nGive `grades` alone, with pass or fail for each "
            f"of its criteria: {', '.join(item.criteria)}."
        )
