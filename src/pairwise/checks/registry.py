"""The one list of checks. Nothing outside this package knows any of them by name."""

from collections.abc import Iterator

from pairwise.checks.anchor_accuracy import AnchorAccuracy
from pairwise.checks.check import Check, Fault
from pairwise.checks.context_window import ContextWindow
from pairwise.checks.length_bias import LengthBias
from pairwise.checks.planted.subtle_defects import SubtleDefects
from pairwise.checks.planted.swapped_parts import PlantedPairs
from pairwise.checks.position_and_ties import JudgeHabits
from pairwise.checks.provider_jobs import JobAnswers
from pairwise.checks.repeated_pairs import RepeatedPairs
from pairwise.records.judging.checks import JudgeHealth, Waiver

CHECKS: list[type[Check]] = [
    AnchorAccuracy,
    RepeatedPairs,
    ContextWindow,
    PlantedPairs,
    SubtleDefects,
    LengthBias,
    JudgeHabits,
    JobAnswers,
]
"""In the order in which they run. Once one has failed, the rest are not paid for."""


def fault(name: str) -> Fault:
    """What the `check` of an alarm or a waiver means."""
    known = (each for check in CHECKS for each in check.faults if each.name == name)
    return next(known, Fault(name, f'failed the check "{name}"', "made_pairs"))


def waivers_for(judge: str, health: JudgeHealth) -> Iterator[Waiver]:
    """What it takes to release a batch: the faults that a reviewer saw, and no worse ones."""
    for alarm in health.alarms:
        on_anchors = fault(alarm.check).evidence == "anchors"
        yield Waiver(
            judge=judge,
            check=alarm.check,
            message=alarm.message,
            after_pairs=alarm.after_pairs,
            scope=alarm.scope,
            score=health.anchors if on_anchors else None,
            missed=tuple((item.subject, item.swapped) for item in alarm.evidence if on_anchors),
        )
