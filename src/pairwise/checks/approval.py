"""Checks of a judge without a tournament: a changed version, and a new baseline."""

from collections.abc import Sequence

from pairwise.checks.anchor_accuracy import AnchorAccuracy
from pairwise.checks.check import Context
from pairwise.checks.monitor import Monitor
from pairwise.checks.questions import Ask
from pairwise.checks.repeated_pairs import MAX_PAIRS, RepeatedPairs, Sample
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Baseline, JudgeHealth
from pairwise.records.settings.tournament import Calibration


def regression_check(
    anchors: Sequence[Anchor], ask: Ask, *, min_accuracy: float, baseline: Baseline
) -> JudgeHealth:
    """How a changed version differs from the baseline, on the anchors and on real pairs.

    Every anchor counts, as it would once this version is approved.
    """
    context = Context(
        settings=Calibration(min_accuracy=min_accuracy),
        anchors=anchors,
        baseline=baseline.model_copy(update={"approved": False}),
        pairs=5 * MAX_PAIRS,  # So many get the largest sample.
    )
    monitor = Monitor(context, [AnchorAccuracy, RepeatedPairs])
    monitor.open(ask, stop_at_alarm=False)
    return monitor.report()


def new_baseline(
    anchors: Sequence[Anchor], ask: Ask, *, min_accuracy: float, previous: Baseline | None
) -> tuple[JudgeHealth, Baseline]:
    """Measure a judge for approval: all anchors, and the previous baseline's pairs twice.

    Only the floor and critical anchors can raise an alarm, since a difference from the previous
    baseline is what an approval accepts. After an alarm the pairs are not paid for.
    """
    context = Context(settings=Calibration(min_accuracy=min_accuracy), anchors=anchors)
    monitor = Monitor(context, [AnchorAccuracy])
    passed = monitor.open(ask)
    sample = Sample.kept(previous.sample if previous and passed else ())
    entries = sample.entries()
    if asked := entries + entries[:MAX_PAIRS]:
        for entry, reply in zip(asked, ask([entry.question for entry in asked]), strict=True):
            entry.today.append(reply)
    measured = {"sample": sample.record(with_earlier=False)}
    return monitor.report(), monitor.baseline().model_copy(update=measured)
