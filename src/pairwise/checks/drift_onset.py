"""When a judge began to drift, from the anchors that were mixed in among the pairs."""

from collections.abc import Sequence
from math import ceil, log
from typing import NamedTuple

from pairwise.checks.registry import fault
from pairwise.records.judging.checks import JudgeHealth
from pairwise.records.review.quarantines import Checkpoint

_LUCK = 0.01
"""The chance that a drifted judge gave the run of right answers that vouches for a point."""
_MOST_CHECKPOINTS = 32


class InterleavedCall(NamedTuple):
    """One answer to an interleaved anchor."""

    after_calls: int
    """The judge's calls on real pairs that had arrived before it."""
    hit: bool


def calls_before_drift(
    health: JudgeHealth, answers: Sequence[InterleavedCall], in_flight: int
) -> int:
    """How many calls on real pairs came before the last passing check."""
    passed = 2 * (health.pairs_at_last_pass or 0)
    missed = _share_now_missed(health)
    if missed <= 0:
        return passed
    later = [answer for answer in answers if answer.after_calls >= passed]
    hits = next((index for index, each in enumerate(later) if not each.hit), len(later))
    # A drifted judge still gets some anchors right, so the last few hits vouch for nothing.
    lucky = 1 if missed >= 1 else ceil(log(_LUCK) / log(1 - missed))
    return max(later[hits - lucky].after_calls - in_flight, passed) if hits >= lucky else passed


def _share_now_missed(health: JudgeHealth) -> float:
    """Of the anchor calls that were right at the opening. Zero if anchors showed no drift."""
    on_anchors = any(fault(alarm.check).evidence == "anchors" for alarm in health.alarms)
    if not (on_anchors and health.anchors):
        return 0
    before = health.stages[0].score.accuracy if len(health.stages) > 1 else health.min_accuracy
    return 1 - health.anchors.accuracy / before if before else 0


def timeline(health: JudgeHealth, answers: Sequence[InterleavedCall]) -> tuple[Checkpoint, ...]:
    size = ceil(len(answers) / _MOST_CHECKPOINTS) or 1
    mixed_in = [
        Checkpoint(
            kind="mixed_in",
            after_pairs=group[-1].after_calls // 2,
            calls=len(group),
            correct=sum(answer.hit for answer in group),
        )
        for group in (answers[start : start + size] for start in range(0, len(answers), size))
    ]
    full = [
        Checkpoint(
            kind="full", after_pairs=s.after_pairs, calls=s.score.calls, correct=s.score.correct
        )
        for s in health.stages
    ]
    return tuple(sorted(mixed_in + full, key=lambda point: point.after_pairs))
