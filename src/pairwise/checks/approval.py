"""Checks of a judge without a tournament: a changed version, and a new baseline."""

from collections.abc import Sequence

from pairwise.checks.anchors import anchor_trials, check_anchors, first_answers
from pairwise.checks.findings import Findings
from pairwise.checks.questions import Ask
from pairwise.checks.repeated_pairs import MAX_PAIRS, Sample
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Baseline, JudgeHealth


def regression_check(
    anchors: Sequence[Anchor], ask: Ask, *, min_accuracy: float, baseline: Baseline
) -> JudgeHealth:
    """How a changed version differs from the baseline, on the anchors and on real pairs.

    Every anchor counts, as it would once this version is approved.
    """
    findings = Findings(min_accuracy, baseline)
    check = check_anchors(anchor_trials(anchors, baseline), ask, min_accuracy)
    findings.add_check("opening", 0, check)
    findings.add("opening", 0, Sample.kept(baseline.sample).check(ask, MAX_PAIRS))
    return findings.report()


def new_baseline(
    anchors: Sequence[Anchor], ask: Ask, *, min_accuracy: float, previous: Baseline | None
) -> tuple[JudgeHealth, Baseline]:
    """Measure a judge for approval: all anchors, and the previous baseline's pairs twice.

    Only the floor and critical anchors can raise an alarm, since a difference from the previous
    baseline is what an approval accepts. After an alarm the pairs are not paid for.
    """
    findings = Findings(min_accuracy, baseline=None)
    trials = anchor_trials(anchors, baseline=None)
    findings.add_check("opening", 0, check_anchors(trials, ask, min_accuracy))
    sample = Sample.kept(previous.sample if previous and not findings.alarms else ())
    entries = sample.entries()
    if asked := entries + entries[:MAX_PAIRS]:
        for entry, reply in zip(asked, ask([entry.question for entry in asked]), strict=True):
            entry.today.append(reply)
    baseline = Baseline(anchors=first_answers(trials), sample=sample.record(with_earlier=False))
    return findings.report(), baseline
