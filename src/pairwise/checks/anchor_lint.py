"""Flaws in a set of anchors that would blunt the checks, for `pairwise anchors`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from pairwise.checks.exact_tests import binomial_tail
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import AnchorFlaw

STALE_AFTER = timedelta(days=90)
FEWEST_ANCHORS = 20
_LOPSIDED = 0.75
_POOR_JUDGE = 0.1  # this far under the floor


def lint_anchors(
    anchors: Sequence[Anchor], *, min_accuracy: float, today: date
) -> list[AnchorFlaw]:
    """Every flaw of the set. None of them stops a batch."""
    anchors = [anchor.as_text() for anchor in anchors]
    return [
        *_duplicates(anchors),
        *_one_sided(anchors),
        *_length_giveaway(anchors),
        *_stale(anchors, today),
        *_too_small(anchors, min_accuracy),
    ]


def _content(anchor: Anchor) -> tuple[str, ...]:
    """The same whichever side is first, and whatever the spacing or letter case."""
    sides = sorted(map(_plain, (anchor.candidate_a, anchor.candidate_b)))
    return _plain(anchor.task), _plain(anchor.reference or ""), *sides


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _winner_and_loser(anchor: Anchor) -> tuple[str, str]:
    a, b = anchor.candidate_a, anchor.candidate_b
    return (a, b) if anchor.expected_winner == "A" else (b, a)


def _duplicates(anchors: Sequence[Anchor]) -> Iterator[AnchorFlaw]:
    groups = defaultdict(list)
    for anchor in anchors:
        groups[_content(anchor)].append(anchor)
    for group in (group for group in groups.values() if len(group) > 1):
        ids = tuple(anchor.id for anchor in group)
        winners = {
            None if anchor.expected_winner == "tie" else _plain(_winner_and_loser(anchor)[0])
            for anchor in group
        }
        if len(winners) > 1:
            message = "The same pair has different expected winners, so no judge can pass both."
            yield AnchorFlaw(kind="contradiction", message=message, ids=ids)
        else:
            message = "The same pair is there more than once, and counts as often. Keep one."
            yield AnchorFlaw(kind="duplicate", message=message, ids=ids)


def _one_sided(anchors: Sequence[Anchor]) -> Iterator[AnchorFlaw]:
    for winner, count in Counter(anchor.expected_winner for anchor in anchors).items():
        if _lopsided(count, len(anchors)):
            remedy = "Add some with a winner." if winner == "tie" else "Swap the sides of some."
            message = f"{count} of {len(anchors)} anchors expect {winner}. {remedy}"
            yield AnchorFlaw(kind="one_sided", message=message)


def _length_giveaway(anchors: Sequence[Anchor]) -> Iterator[AnchorFlaw]:
    decisive = [_winner_and_loser(a) for a in anchors if a.expected_winner != "tie"]
    longer = sum(len(winner) > len(loser) for winner, loser in decisive)
    shorter = sum(len(winner) < len(loser) for winner, loser in decisive)
    for which, count in ("longer", longer), ("shorter", shorter):
        if _lopsided(count, len(decisive)):
            message = (
                f"The {which} answer wins {count} of {len(decisive)} anchors, so a judge that "
                f"goes by length looks good. Add some where the {which} answer is wrong."
            )
            yield AnchorFlaw(kind="length", message=message)


def _lopsided(count: int, total: int) -> bool:
    return total >= 4 and count > _LOPSIDED * total


def _stale(anchors: Sequence[Anchor], today: date) -> Iterator[AnchorFlaw]:
    recent = [anchor for anchor in anchors if anchor.slice == "recent"]
    if old := tuple(a.id for a in recent if a.added and today - a.added > STALE_AFTER):
        message = (
            f"These recent anchors are over {STALE_AFTER.days} days old. Replace them from "
            "today's traffic, or set `slice: core` on those worth keeping."
        )
        yield AnchorFlaw(kind="stale", message=message, ids=old)
    if undated := tuple(anchor.id for anchor in recent if anchor.added is None):
        message = "These recent anchors have no `added` date, so their age is unknown. Add one."
        yield AnchorFlaw(kind="stale", message=message, ids=undated)


def _too_small(anchors: Sequence[Anchor], floor: float) -> Iterator[AnchorFlaw]:
    distinct = len(set(map(_content, anchors)))
    if distinct >= FEWEST_ANCHORS:
        return
    message = f"The set is too small to detect much ({distinct} distinct)."
    if distinct and (poor := floor - _POOR_JUDGE) > 0:
        # The two orders of an anchor mostly go together, so the anchor is the unit.
        needed = next(hits for hits in range(distinct + 1) if hits / distinct >= floor)
        slips = binomial_tail(needed, distinct, poor)
        message += f" A judge that is right on {poor:.0%} of such pairs passes {slips:.0%} of sets."
    yield AnchorFlaw(
        kind="too_small", message=f"{message} Use at least {FEWEST_ANCHORS}, ideally 50."
    )
