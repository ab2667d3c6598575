"""How large each check is for a batch, and what the checks cost together."""

from collections.abc import Sequence
from itertools import cycle, islice

from pairwise.checks.interleaved_anchors import (
    MAX_SPOT_CALLS,
    MISSES_TO_PAUSE,
    SPOT_CALLS,
    sentinel_interval,
)
from pairwise.checks.probes import MAX_PADDED_CALLS, Probes
from pairwise.checks.questions import STRIKES, Trial
from pairwise.checks.repeated_pairs import MAX_PAIRS, Sample
from pairwise.records.judging.checks import CheckPlan, PlannedCheck, Stage
from pairwise.records.judging.pairs import Question


class Sizes:
    """The checks grow with the batch, so that a small one stays cheap."""

    def __init__(self, pairs: int, *, anchor_calls: int, kept: int) -> None:
        self.pairs = pairs
        self.sentinel_interval = sentinel_interval(pairs)
        self.sample = min(max(pairs // 5, 6), MAX_PAIRS)
        """Calls in the first look at a sample of real pairs."""
        self.full_close = pairs >= 2 * anchor_calls
        """All anchors are asked again when that adds at most a quarter to the pairs' calls."""
        self.uses_earliest = kept < self.sample
        """The baseline's sample is missing or too small, so the batch supplies its own."""
        self.repeats_early = self.uses_earliest and pairs >= 10 * MAX_PAIRS
        """In a smaller batch, second answers would come too late to be of the same judge."""


def plan_checks(
    sizes: Sizes, counted: Sequence[Trial], uncounted: Sequence[Trial], kept: Sample, probes: Probes
) -> CheckPlan:
    anchors = [trial.question for trial in counted]
    sample = [entry.question for entry in kept.entries()[: sizes.sample]]
    sentinels = list(islice(cycle(anchors), sizes.pairs // sizes.sentinel_interval))
    earliest = min(MAX_PAIRS, sizes.pairs) * 2 if sizes.uses_earliest else 0
    own = min(sizes.sample, earliest)
    repeats = own if sizes.repeats_early else 0
    wordier = [trial.question for trial in probes.wordier()]
    checks = (
        _asking("anchors", "opening", anchors + [trial.question for trial in uncounted]),
        _asking("baseline's pairs", "opening", sample),
        _asking("padded probe", "opening", probes.planned_padding()),
        _asking("wordier probe", "opening", wordier),
        _asking("anchors", "during", sentinels),
        PlannedCheck(name="earliest pairs", stage="during", calls=repeats, questions=()),
        _asking("anchors", "closing", anchors if sizes.full_close else anchors[:SPOT_CALLS]),
        _asking("baseline's pairs", "closing", sample),
        PlannedCheck(name="earliest pairs", stage="closing", calls=own, questions=()),
    )
    closing = sum(check.calls for check in checks if check.stage == "closing")
    fullest = STRIKES * (len(anchors) + len(kept) + earliest)
    pauses = len(sentinels) // MISSES_TO_PAUSE
    once = len(uncounted) + MAX_PADDED_CALLS * probes.pads + len(wordier) + len(sentinels) + repeats
    return CheckPlan(
        checks=tuple(check for check in checks if check.calls),
        hold_back=closing + max(closing // 4, STRIKES),
        worst_case=once + fullest + (pauses + 1) * (MAX_SPOT_CALLS + fullest),
    )


def _asking(name: str, stage: Stage, questions: list[Question]) -> PlannedCheck:
    return PlannedCheck(name=name, stage=stage, calls=len(questions), questions=tuple(questions))
