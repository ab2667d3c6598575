"""What the checks of one batch have found so far, and the report that is made of it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pairwise.checks.anchors import AnchorCheck, earlier_score, score
from pairwise.checks.habits import confidence_warnings, habit_warnings
from pairwise.checks.questions import Finding, Trial
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import (
    Alarm,
    AnchorScore,
    Baseline,
    Habits,
    JudgeHealth,
    Stage,
    StageScore,
)
from pairwise.records.judging.pairs import Reply


@dataclass
class Findings:
    """Filled in as checks end, so a batch that stops early still has a report."""

    min_accuracy: float
    baseline: Baseline | None
    uncounted: Sequence[Trial] = ()
    alarms: list[Alarm] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    checks: list[tuple[Stage, int, AnchorCheck]] = field(default_factory=list)
    pairs_at_last_pass: int | None = None

    def add_check(self, stage: Stage, pairs: int, check: AnchorCheck) -> None:
        self.checks.append((stage, pairs, check))
        self.add(stage, pairs, check.findings)

    def add(self, stage: Stage, pairs: int, findings: Sequence[Finding]) -> None:
        self.alarms += (
            Alarm(
                check=finding.check,
                stage=stage,
                after_pairs=pairs,
                message=finding.message,
                evidence=tuple(trial.evidence() for trial in finding.trials),
            )
            for finding in findings
        )

    def report(self, habits: Habits | None = None) -> JudgeHealth:
        checks = [check for _, _, check in self.checks]
        calls = [call for check in checks[-1 if self.alarms else 0 :] for call in check.calls()]
        anchors = score(calls)
        before = earlier_score(checks[0].trials) if checks else None
        usual = self.baseline.habits if self.baseline else None
        latest = checks[-1].trials if checks else []
        answered = [trial for trial in self.uncounted if trial.replies]
        uncounted = tuple(dict.fromkeys(trial.question.subject for trial in self.uncounted))
        return JudgeHealth(
            alarms=tuple(self.alarms),
            warnings=(
                *self.warnings,
                *_uncounted_warnings(uncounted),
                *confidence_warnings(anchors, before),
                *habit_warnings(habits, usual),
            ),
            min_accuracy=self.min_accuracy,
            anchors=anchors,
            stages=tuple(
                StageScore(stage=stage, after_pairs=pairs, score=scored)
                for stage, pairs, check in self.checks
                if (scored := score(check.calls()))
            ),
            categories=_scores_by(lambda anchor: anchor.category, calls),
            slices=_scores_by(lambda anchor: anchor.slice, calls),
            missed=tuple(trial.evidence() for trial in (*latest, *answered) if trial.missed),
            uncounted=uncounted,
            uncounted_score=score([(trial, trial.replies[0]) for trial in answered]),
            habits=habits,
            had_baseline=self.baseline is not None,
            baseline_anchors=before,
            baseline_habits=usual,
            pairs_at_last_pass=self.pairs_at_last_pass,
        )


def _scores_by(
    group_of: Callable[[Anchor], str | None], calls: list[tuple[Trial, Reply]]
) -> dict[str, AnchorScore]:
    groups = defaultdict(list)
    for trial, reply in calls:
        if trial.anchor and (group := group_of(trial.anchor)):
            groups[group].append((trial, reply))
    return {group: scored for group in sorted(groups) if (scored := score(groups[group]))}


def _uncounted_warnings(ids: Sequence[str]) -> list[str]:
    if not ids:
        return []
    listed = ", ".join(ids[:5]) + (f" and {len(ids) - 5} more" if len(ids) > 5 else "")
    return [
        f"Anchors added or edited since the approval count toward no check ({listed}). "
        "`pairwise judge approve` brings them in."
    ]
