"""What the decisions on an anchor or a golden row, and the labels since, add up to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from pairwise.records.review.agreement import Label
from pairwise.records.review.promotions import NOUNS, Promotion
from pairwise.records.review.queue import (
    HumanLabel,
    Item,
    LabelledItem,
    PromotionDecision,
    PromotionState,
    PromotionStatus,
    Scope,
)
from pairwise.review.labels.sides import is_swapped, turned
from pairwise.store.store import Store


@dataclass(frozen=True)
class History:
    """One anchor or golden row, with every decision on it, the oldest first."""

    found: LabelledItem
    decisions: tuple[Promotion, ...]

    @property
    def current(self) -> Promotion:
        """Of those since the last withdrawal, the newest that the labels support, if any does."""
        since = takewhile(lambda each: not each.withdrawn, reversed(self.decisions))
        return next((each for each in since if not self._dissenters(each)), self.decisions[-1])

    @property
    def state(self) -> PromotionState:
        if self.current.withdrawn:
            return "withdrawn"
        return "suspended" if self._dissenters(self.current) else "active"

    @property
    def name(self) -> str:
        """As a sentence begins. It gives away no label."""
        kept = self.current
        about = f" for {kept.criterion}" if kept.criterion else ""
        return f"The {'critical ' * kept.critical}{NOUNS[kept.target]} {kept.id}{about}"

    @property
    def summary(self) -> str:
        kept = self.current
        made = f"made by {kept.who} on {kept.at:%Y-%m-%d}"
        if kept.change and kept.withdrawn:
            return f"{self.name} was withdrawn by {kept.change.who} on {kept.change.at:%Y-%m-%d}."
        if dissenters := self._dissenters(kept):
            return (
                f"{self.name}, {made}, is suspended: a later label by {', '.join(dissenters)} "
                f"differs from it. It is not used until the labels on item {kept.item} agree with "
                "it again, or agree on another answer and are promoted."
            )
        return f"{self.name}, {made}, is in use."

    def status(self, viewer: str) -> PromotionStatus:
        """For a reviewer who has labelled the item."""
        item, kept = self.found.item, self.current
        swapped = is_swapped(item, viewer)

        def decision(each: Promotion) -> PromotionDecision:
            if change := each.change:
                mirrored = is_swapped(item, change.who) != swapped
                return PromotionDecision(**dict(change), mirrored=mirrored)
            mirrored = each.mirrored != swapped
            return PromotionDecision(
                kind="promoted", who=each.who, at=each.at, why=each.reason, mirrored=mirrored
            )

        return PromotionStatus(
            **kept.model_dump(include={"id", "target", "criterion", "reason", "critical"}),
            mirrored=kept.mirrored != swapped,
            state=self.state,
            summary=self.summary,
            decisions=tuple(map(decision, self.decisions)),
        )

    def _dissenters(self, promotion: Promotion) -> list[str]:
        label = turned(promotion.label, promotion.mirrored)
        given = answers(self.found.labels, promotion.criterion)
        return [reviewer for reviewer, answer in given.items() if answer != label]


def histories(
    store: Store, scope: Scope | None = None, *, judge: str | None = None, item: str | None = None
) -> list[History]:
    """In the order in which they were first promoted."""
    stored = store.queue.promotions(scope or Scope(), judge=judge, item=item)
    items = store.queue.by_id([promotion.item for promotion in stored])
    grouped: defaultdict[tuple[str, str, str | None], list[Promotion]] = defaultdict(list)
    for each in stored:
        kept = each if each.revision else _in_authors_order(each, items[each.item])
        grouped[each.item, each.target, each.criterion].append(kept)
    return [History(items[key[0]], tuple(decisions)) for key, decisions in grouped.items()]


def suspensions(store: Store, scope: Scope, reviewer: str) -> list[str]:
    """A sentence on each suspended promotion that this reviewer labelled or decided on."""
    return [
        each.summary
        for each in histories(store, scope)
        if each.state == "suspended"
        and reviewer in {*each.found.current, *((p.change or p).who for p in each.decisions)}
    ]


def answers(labels: Sequence[HumanLabel], criterion: str | None) -> dict[str, Label | None]:
    """Each reviewer's newest, in the batch's order."""
    return {g.reviewer: g.grades.get(criterion) if criterion else g.winner for g in labels}


def in_order(promotion: Promotion, swapped: bool) -> Promotion:
    """The same pair and the same winner, in the batch's order or its reverse."""
    turn = swapped != promotion.mirrored
    sides = {"outputs": promotion.outputs[:: -1 if turn else 1], "mirrored": swapped}
    return promotion.model_copy(update=sides | {"label": turned(promotion.label, turn)})


def with_notes(promotion: Promotion, item: Item, labels: Sequence[HumanLabel]) -> Promotion:
    """With the labels' notes as its reason, in the order that their main author saw."""
    noted = [label for label in labels if label.note]
    main = min(noted, key=lambda label: label.reviewer != promotion.who)
    swapped = is_swapped(item, main.reviewer)
    alike = {g.note: g.note for g in noted if is_swapped(item, g.reviewer) == swapped}
    others = {
        g.note: f"{g.reviewer}, who saw A and B the other way round: {g.note}"
        for g in noted
        if g.note not in alike
    }
    reason = "; ".join([*alike.values(), *others.values()])
    return in_order(promotion, swapped).model_copy(update={"reason": reason})


def _in_authors_order(promotion: Promotion, found: LabelledItem) -> Promotion:
    """A promotion without a `revision` has the batch's order, and does not say whose its reason is.

    It is the notes of the labels as they once stood, the default, or what the promoter typed.
    """
    newest: dict[str, HumanLabel] = {}
    for label in found.labels:
        newest[label.reviewer] = label
        notes = "; ".join(dict.fromkeys(filter(None, (g.note for g in newest.values()))))
        if notes and (notes, tuple(newest)) == (promotion.reason, promotion.reviewers):
            return with_notes(promotion, found.item, list(newest.values()))
    typed = promotion.reason != default_reason(promotion.reviewers)
    # Nothing shows which order a promoter saw who gave no label.
    if typed and promotion.who in promotion.reviewers:
        return in_order(promotion, is_swapped(found.item, promotion.who))
    return promotion


def default_reason(reviewers: Sequence[str]) -> str:
    return f"Labelled by {', '.join(reviewers)}."
