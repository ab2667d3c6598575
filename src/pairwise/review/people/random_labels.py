"""Which of a batch's labels count: those on pairs that were drawn with known chances."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pairwise.records.base import digest
from pairwise.records.results.batch import Result
from pairwise.records.review.queue import LabelledItem
from pairwise.records.versions.history import PUBLISHED
from pairwise.store.store import Store


class QueuedPairs(NamedTuple):
    """A batch's pairs in the queue."""

    every: list[LabelledItem]
    counted: list[LabelledItem]
    skipped: list[LabelledItem]
    """Drawn at random and unlabelled, although a later pair of the same draw has a label."""
    chosen: list[LabelledItem]
    """Labelled, but flagged or requested, or drawn before the batch had all its pairs."""


def queued_pairs(store: Store, result: Result) -> QueuedPairs:
    every, audit = store.queue.pairs(result.batch), store.queue.audits.of(result.batch)
    # Pairs that were judged after the audit had no chance of being in its sample.
    whole = audit is not None and audit.judged == result.pairs.judged - result.pairs.identical
    # Those of an early stop are a random sample too, so going on takes no refutation back.
    whole |= bool(audit and result.stopping and audit.status in PUBLISHED)
    draws: dict[str, list[tuple[str | int, int]]] = defaultdict(list)
    chosen = []
    for position, each in enumerate(every):
        if drawn := each.item.drawn:
            draws[drawn.reviewer].append((drawn.number, position))
        elif (
            each.item.random
            and whole
            and (not result.stopping or result.stopping.has(each.item.pair.task))
        ):
            draws[""].append((digest(result.batch, *each.item.pair), position))
        elif each.labels:
            chosen.append(each)
    reached = [
        each for draw in draws.values() for each in _reached(every, [p for _, p in sorted(draw)])
    ]
    counted, skipped = ([e for e in reached if bool(e.labels) is has] for has in (True, False))
    return QueuedPairs(every, counted, skipped, chosen)


def _reached(every: Sequence[LabelledItem], positions: Sequence[int]) -> list[LabelledItem]:
    """A draw, up to where its labelling has come. Any start of a draw is a random sample.

    A pair that had its label before it was drawn waits for its turn, since it may have got that
    label for being doubtful. Such a pair is in the queue ahead of those drawn before it.
    """
    end, last_open = 0, -1
    for number, position in enumerate(positions, start=1):
        if not (labels := every[position].labels):
            last_open = max(last_open, position)
        elif last_open < 0 or (position > last_open and not labels[0].reused_from):
            end = number
    return [every[position] for position in positions[:end]]
