"""Turn labelled items into anchors and golden rows."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from pairwise.errors import ConflictError, InputError
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.review.agreement import Label
from pairwise.records.review.promotions import Promoted, Promotion, Target
from pairwise.records.review.queue import Case, LabelledItem, Scope
from pairwise.review.labels.sides import is_swapped
from pairwise.review.names import checked_name, checked_note
from pairwise.review.promotion.changes import edited, new_change
from pairwise.review.promotion.history import (
    History,
    answers,
    default_reason,
    histories,
    in_order,
    with_notes,
)
from pairwise.store.store import Store


class Request(NamedTuple):
    """What someone wants items to become. `reason` is about the sides that they see."""

    target: Target
    who: str
    reason: str = ""
    critical: bool = False
    criterion: str | None = None
    """None for all of a single output's."""
    named: bool = True
    """False for a whole batch or collection, of which any item may be left out."""


class _Step(NamedTuple):
    promotion: Promotion
    is_new: bool
    notice: str = ""


def promote_items(
    store: Store,
    items: Sequence[LabelledItem],
    request: Request,
    write: Callable[[Sequence[Promotion]], int] = lambda _: 0,
) -> Promoted:
    """`write` adds them to a file and counts what it added. If it raises, nothing is stored."""
    who = checked_name(request.who, "The reviewer's name")
    request, written = request._replace(who=who, reason=checked_note(request.reason)), 0
    while True:
        steps, refused = [], []
        for found in items:
            try:
                steps += _steps(store, found, request)
            except ConflictError as error:
                if request.named:
                    raise
                refused.append(str(error).partition("\n")[0])
        made = tuple(step.promotion for step in steps)
        written += write(made)
        # If someone else was first, this request is applied to what they decided.
        if store.queue.add_promotions([step.promotion for step in steps if step.is_new]):
            notices = tuple(step.notice for step in steps if step.notice)
            return Promoted(
                promotions=made, written=written, refused=tuple(refused), notices=notices
            )


def _steps(store: Store, found: LabelledItem, request: Request) -> list[_Step]:
    item, case, only = found.item, store.queue.case(found.item.id), request.criterion
    if request.target == "anchor" and item.kind == "output":
        raise InputError(
            f"Item {item.id} is a single output, and an anchor is a pair.\nMake it a golden row."
        )
    if only and only not in item.criteria:
        raise InputError(f'Item {item.id} has no criterion "{only}".\nLeave out --criterion.')
    if not found.labels:
        raise ConflictError(f"Item {item.id} has no label.\nLabel it first.")
    if not case.task.strip():
        raise ConflictError(f"Item {item.id} has an empty task.\nPromote another item.")
    earlier = {(h.current.target, h.current.criterion): h for h in histories(store, item=item.id)}
    return [
        _step(
            _new(found, case, criterion, request), earlier.get((request.target, criterion)), request
        )
        for criterion in ((only,) if only else tuple(item.criteria) or (None,))
    ]


def _new(found: LabelledItem, case: Case, criterion: str | None, request: Request) -> Promotion:
    item, label = found.item, _agreed(found, criterion)
    if objection := _objection(found, case, criterion, label):
        raise ConflictError(f"Item {item.id} cannot be promoted: {objection}")
    made = Promotion(
        id=item.task_id if item.collection else f"review-{item.id}",
        item=item.id,
        target=request.target,
        criterion=criterion,
        task=case.task,
        reference=case.reference,
        outputs=case.plain,
        label=label,
        reviewers=tuple(found.current),
        reason=request.reason or default_reason(list(found.current)),
        critical=request.critical,
        who=request.who,
        at=datetime.now(UTC),
        revision=1,
    )
    if not request.reason and any(given.note for given in found.current.values()):
        return with_notes(made, item, list(found.current.values()))
    has_seen_it = bool(request.reason) or request.who in found.current
    return in_order(made, has_seen_it and is_swapped(item, request.who))


def _step(new: Promotion, history: History | None, request: Request) -> _Step:
    if history is None:
        return _Step(new, is_new=True)
    old = history.current
    if history.state == "active":
        change = new_change("edited", request.who, "Promoted again.")
        there = f"{history.name} was already made by {old.who} on {old.at:%Y-%m-%d}"
        if changed := edited(history, change, request.reason, request.critical or None):
            parts = ["has your reason"] * bool(request.reason) + ["is critical"] * request.critical
            return _Step(changed, True, f"{there}. It now {' and '.join(parts)}.")
        return _Step(old, False, f"{there}, and is unchanged." * request.named)
    if history.state == "withdrawn" and not request.named:
        raise ConflictError(f"{history.summary} Name item {old.item} to bring it back.")
    # A corrected answer makes a case no less critical.
    critical = new.critical or (old.critical and history.state == "suspended")
    new = new.model_copy(update={"revision": len(history.decisions) + 1, "critical": critical})
    return _Step(new, True, f"{history.name} was {history.state}, and this one takes its place.")


def active_promotions(
    store: Store, scope: Scope | None = None, *, judge: str | None = None, item: str | None = None
) -> list[Promotion]:
    """Those in use: not withdrawn, and with every reviewer's newest label behind them."""
    found = histories(store, scope, judge=judge, item=item)
    return [each.current for each in found if each.state == "active"]


def promoted_anchors(store: Store, judge: str) -> tuple[Anchor, ...]:
    """The anchors made from the batches of the judge of that name, to add to its next one."""
    kept = active_promotions(store, judge=judge)
    return tuple(as_anchor(promotion) for promotion in kept if promotion.target == "anchor")


def as_anchor(promotion: Promotion) -> Anchor:
    a, b = promotion.outputs
    fields = promotion.model_dump(include={"id", "task", "reference", "reason", "critical"})
    sides = {"candidateA": a, "candidateB": b, "expectedWinner": promotion.label}
    return Anchor.model_validate(fields | sides | {"slice": "recent", "added": promotion.at.date()})


def _agreed(found: LabelledItem, criterion: str | None) -> Label:
    given = answers(found.labels, criterion)
    label, *others = set(given.values())
    if others or label is None:
        about = f' on "{criterion}"' if criterion else ""
        raise ConflictError(
            f"Item {found.item.id} cannot be promoted: its reviewers disagree{about} "
            f"({', '.join(given)}).\nOnce they agree, one of them labels it again."
        )
    return label


def _objection(found: LabelledItem, case: Case, criterion: str | None, label: Label) -> str | None:
    decided = found.item.verifier_winner
    failed = [f.verifier for each in case.findings for f in each if f.status == "fail"]
    # A tie between two failures is no opinion on which is better, so it contradicts no label.
    if decided in ("A", "B") and label != decided:
        return (
            f'the verifier "{failed[0]}" contradicts its label.\n'
            "An output that fails loses to one that passes. Correct the label or the verifier."
        )
    if label == "pass" and criterion in failed:
        return (
            f'the verifier "{criterion}" failed it, and it is labelled pass.\n'
            "Correct the label or the verifier."
        )
    if label in ("A", "B") and case.plain[0] == case.plain[1]:
        return "both outputs read the same, so no judge can pick one.\nPromote another pair."
    return None
