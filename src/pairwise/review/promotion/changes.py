"""Edit or withdraw an anchor or a golden row. Each change is appended to its history."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal

from pairwise.errors import ConflictError, InputError, NotFoundError
from pairwise.records.review.promotions import NOUNS, Change, Promotion, Target
from pairwise.review.labels.sides import is_swapped
from pairwise.review.names import checked_name, checked_note
from pairwise.review.promotion.history import History, histories, in_order
from pairwise.store.store import Store

_Changer = Callable[[History], Promotion | None]


def edit(
    store: Store,
    item: str,
    target: Target | None,
    criterion: str | None,
    *,
    who: str,
    why: str,
    reason: str = "",
    critical: bool | None = None,
) -> list[Promotion]:
    """Change the reason, which is about the sides that `who` sees, or whether it is critical."""
    change = new_change("edited", who, why)
    made = _append(store, item, target, criterion, lambda h: edited(h, change, reason, critical))
    if not made:
        raise InputError(
            "The edit changes nothing.\nGive another reason, or change whether it is critical. "
            "To change the answer, correct the label and promote the item again."
        )
    return made


def withdraw(
    store: Store, item: str, target: Target | None, criterion: str | None, *, who: str, why: str
) -> list[Promotion]:
    """Take it out of use, whatever the labels say, until someone promotes the item by name."""
    change = new_change("withdrawn", who, why)
    return _append(store, item, target, criterion, lambda h: _changed(h, h.current, change))


def new_change(kind: Literal["edited", "withdrawn"], who: str, why: str) -> Change:
    if not (why := checked_note(why)):
        raise InputError(f"Nothing says why it is {kind}.\nSay why; it stays on record.")
    who = checked_name(who, "The reviewer's name")
    return Change(kind=kind, who=who, why=why, at=datetime.now(UTC))


def edited(
    history: History, change: Change, reason: str, critical: bool | None
) -> Promotion | None:
    """None if it is like that already."""
    new = history.current
    if reason := checked_note(reason):
        new = in_order(new, is_swapped(history.found.item, change.who))
        new = new.model_copy(update={"reason": reason})
    if critical is not None:
        new = new.model_copy(update={"critical": critical})
    return None if new == history.current else _changed(history, new, change)


def _changed(history: History, promotion: Promotion, change: Change) -> Promotion:
    return promotion.model_copy(update={"change": change, "revision": len(history.decisions) + 1})


def _append(
    store: Store, item: str, target: Target | None, criterion: str | None, changer: _Changer
) -> list[Promotion]:
    made = list(filter(None, map(changer, _chosen(store, item, target, criterion))))
    if not store.queue.add_promotions(made):
        raise ConflictError(
            f"Someone else changed what item {item} is kept as, just now.\n"
            "Your decision was not recorded. Look at the item again."
        )
    return made


def _chosen(store: Store, name: str, target: Target | None, criterion: str | None) -> list[History]:
    """`name` is an item's id, or the id that its anchor has in lists and in a batch's checks."""
    item = store.queue.get(name.removeprefix("review-")).item.id
    named = [
        each
        for each in histories(store, item=item)
        if target in (None, each.current.target) and criterion in (None, each.current.criterion)
    ]
    if not named:
        what = NOUNS[target] if target else "anchor or golden row"
        about = f' for "{criterion[:80]}"' if criterion else ""
        raise NotFoundError(
            f"Item {item} is no {what}{about}.\n`pairwise review promoted` lists those that are."
        )
    if not (kept := [each for each in named if each.state != "withdrawn"]):
        raise ConflictError(f"{named[0].summary}\nPromote item {item} to bring it back.")
    if len({each.current.target for each in kept}) > 1:
        raise InputError(
            f"Item {item} is both an anchor and a golden row.\n"
            "Say which: --as anchor, or --as golden."
        )
    return kept
