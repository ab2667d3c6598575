"""What scores allow one to say, whichever way their gaps would have gone.

Each gap is filled once against the candidate and once for it. A condition passes only if it holds
in the worse case, and fails only if it does not hold in the better one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

import polars as pl

from pairwise.ranking.win_rate import mean_score
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.settings.gates import Answer

Scores = dict[str, list[float | None]]
"""By task, from 0 to 1. None is a score that should exist and does not."""

ROUNDING = 1e-9
"""So that 0.7 - 0.1 is not lower than 0.6."""

_Rows = list[tuple[str, float]]


@dataclass(frozen=True)
class Bounds:
    """A mean, or a difference of means."""

    value: float
    """Over the scores that exist."""
    low: float
    high: float
    gaps: int
    tasks: int

    def reaches(self, threshold: float) -> Answer:
        if self.low >= threshold - ROUNDING:
            return "pass"
        return "fail" if self.high < threshold - ROUNDING else "inconclusive"


def by_duel(outcomes: Iterable[Outcome]) -> dict[frozenset[str], list[Outcome]]:
    """By the names of the two candidates. Two that never met have an empty list."""
    meetings = defaultdict(list)
    for outcome in outcomes:
        meetings[frozenset((outcome.left, outcome.right))].append(outcome)
    return meetings


def duel_scores(met: Iterable[Outcome], name: str, unpaired: Iterable[str]) -> tuple[Scores, int]:
    """The scores of `name` against one opponent, and the pairs left out because both failed.

    `unpaired` has a task for each output that one of the two lacks. A skipped output forms no
    pair, which must not spare anyone a hard task.
    """
    scores: Scores = defaultdict(list)
    both_failed = 0
    for outcome in met:
        if outcome.basis == "both_failed":
            both_failed += 1
        elif outcome.score is None or outcome.left == name:
            scores[outcome.task].append(outcome.score)
        else:
            scores[outcome.task].append(1 - outcome.score)
    for task in unpaired:
        scores[task].append(None)
    return dict(scores), both_failed


def mean_of(scores: Scores, confidence: float | None, risk_share: float = 1) -> Bounds | None:
    """With `confidence`, a two-sided interval, clustered by task. None without any score."""
    if confidence and risk_share < 1:
        confidence = 1 - (1 - confidence) * risk_share
    known = [score for own in scores.values() for score in own if score is not None]
    if not known:
        return None

    def rows(fill: float) -> _Rows:
        return [(task, score) for task, own in scores.items() for score in _filled(own, fill)]

    gaps = sum(own.count(None) for own in scores.values())
    return Bounds(fmean(known), *_range(rows, confidence), gaps, len(scores))


def difference_of(own: Scores, other: Scores, confidence: float | None) -> Bounds | None:
    """The mean over tasks of `own` less `other`. None if no task has a score of both."""
    pairs = {task: (own[task], other[task]) for task in own if task in other}
    known = [
        [[score for score in side if score is not None] for side in pair] for pair in pairs.values()
    ]
    observed = [fmean(mine) - fmean(theirs) for mine, theirs in known if mine and theirs]
    if not observed:
        return None

    def rows(fill: float) -> _Rows:
        # A task's difference lies between -1 and 1; moved to 0 to 1, it is a score like any other.
        return [
            (task, (1 + fmean(_filled(mine, fill)) - fmean(_filled(theirs, 1 - fill))) / 2)
            for task, (mine, theirs) in pairs.items()
        ]

    low, high = _range(rows, confidence)
    gaps = sum(side.count(None) for pair in pairs.values() for side in pair)
    return Bounds(fmean(observed), 2 * low - 1, 2 * high - 1, gaps, len(pairs))


def _filled(scores: list[float | None], fill: float) -> list[float]:
    return [fill if score is None else score for score in scores]


def _range(rows: Callable[[float], _Rows], confidence: float | None) -> tuple[float, float]:
    if confidence is None:
        return fmean(score for _, score in rows(0)), fmean(score for _, score in rows(1))
    schema = {"task": pl.String, "score": pl.Float64}
    worse, better = (
        mean_score(pl.DataFrame(rows(fill), schema, orient="row"), confidence=confidence)
        for fill in (0.0, 1.0)
    )
    if worse is None or better is None or worse.low is None or better.high is None:
        return 0, 1  # A single task has no interval.
    # No number of tasks shows that a rate is 100%, although rounding may say so.
    return min(worse.low, 1 - 1e-6), better.high
