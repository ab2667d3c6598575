"""Choose the pairs that people should label: a random slice, and the doubts that matter most."""

import heapq
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pairwise.records.base import digest
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.review.queue import Cause
from pairwise.review.audit.doubts import Doubts

_DOUBT: dict[Cause, float] = {
    "preferred_empty": 1.0,
    "large_refactor": 0.9,
    "panel_split": 0.9,
    "confident_flip": 0.8,
    "position_flip": 0.7,
    "low_confidence": 0.4,
}
"""Only their order and rough size matter. People have nothing to add on identical outputs."""


class Routed(NamedTuple):
    outcome: Outcome
    causes: tuple[Cause, ...]
    random: bool


def route(batch: str, outcomes: Sequence[Outcome], doubts: Doubts, sample: int) -> list[Routed]:
    """Up to `sample` pairs, the same ones for the same outcomes."""
    judged = [outcome for outcome in outcomes if outcome.basis == "judge"]
    fooled = [o for o in outcomes if o.basis == "verifier" and _is_conflict(o, doubts)]
    doubted = sum(_doubt(outcome, doubts) > 0 for outcome in judged) + len(fooled)
    # The slice's size is fixed before the draw, and the draw knows nothing of the verdicts: a
    # doubted pair is as likely to be in it as any other.
    size = (
        len(judged) if sample >= len(judged) + len(fooled) else max(sample // 2, sample - doubted)
    )
    drawn = heapq.nsmallest(size, judged, key=lambda outcome: digest(batch, *outcome.pair))

    room, taken = sample - len(drawn), set(drawn)
    rest = [outcome for outcome in judged if outcome not in taken]
    rest = _by_priority(rest, doubts, _stakes(outcomes)) if rest and room else []
    # No label changes what a verifier decided, but such pairs make good anchors.
    places = max(min(room // 2, 1), room // 4, room - sum(_doubt(o, doubts) > 0 for o in rest))
    conflicts = sorted(fooled, key=lambda o: (-(o.confidence or 0), o.pair))[:places]
    picked = [*rest[: room - len(conflicts)], *conflicts]

    lists = (
        [Routed(o, doubts.get(o.pair, ()), random=True) for o in drawn],
        [Routed(o, doubts.get(o.pair, ("least_sure",)), random=False) for o in picked],
    )
    # Merged at random, so that an item's place tells a reviewer nothing. Each list keeps its order:
    # whoever stops early has labelled the weightiest doubts, and a slice that is still random.
    turns = [index for index, each in enumerate(lists) for _ in each]
    random.SystemRandom().shuffle(turns)
    sources = [iter(each) for each in lists]
    return [next(sources[turn]) for turn in turns]


def _is_conflict(outcome: Outcome, doubts: Doubts) -> bool:
    return "preferred_failing" in doubts.get(outcome.pair, ())


def _doubt(outcome: Outcome, doubts: Doubts) -> float:
    return max((_DOUBT.get(cause, 0) for cause in doubts.get(outcome.pair, ())), default=0)


def _by_priority(
    outcomes: Sequence[Outcome], doubts: Doubts, stake: Callable[[Outcome], float]
) -> list[Outcome]:
    """Doubted pairs first. A task's second pair counts half, since it reuses the outputs."""

    def weight(outcome: Outcome) -> float:
        return stake(outcome) * (_doubt(outcome, doubts) or 1.01 - (outcome.confidence or 0))

    seen: Counter[str] = Counter()
    keyed = []
    for less, outcome in sorted((-weight(outcome), outcome) for outcome in outcomes):
        seen[outcome.task] += 1
        keyed.append((not _doubt(outcome, doubts), less / seen[outcome.task], outcome))
    return [outcome for *_, outcome in sorted(keyed)]


def _stakes(outcomes: Sequence[Outcome]) -> Callable[[Outcome], float]:
    """How much hangs on a pair: most where its candidates are close, and near the top."""
    import polars as pl

    from pairwise.ranking.rank import rank_outcomes

    rows = [(o.task, o.left, o.right, o.score) for o in outcomes if o.score is not None]
    schema = {"task": pl.String, "left": pl.String, "right": pl.String, "score": pl.Float64}
    ranking = rank_outcomes(pl.DataFrame(rows, schema, orient="row")).ranking
    standing = {line.candidate: line for line in ranking}
    error = {
        line.candidate: math.inf if line.high is None else (line.high - line.rating) / 2
        for line in ranking
    }

    def stake(outcome: Outcome) -> float:
        left, right = standing[outcome.left], standing[outcome.right]
        noise = max(math.hypot(error[outcome.left], error[outcome.right]), 1)
        gap = (left.rating - right.rating) / noise
        return 1 / (1 + gap**2) / min(left.rank, right.rank)

    return stake
