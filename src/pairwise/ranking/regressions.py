"""Find the tags on which a candidate is worse than another. docs/methods/regressions.md derives it.

Among many tags a test must hold far out in the tail, on few tasks. So this is an exact sign test,
and not the approximation behind the other intervals.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaln

from pairwise.ranking.intervals import ALPHA, Floats, Ints
from pairwise.ranking.schedules.looks import LAST_LOOK_SHARE
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.stopping import Stopping, risk_share
from pairwise.records.results.tags import TagComparison, TagResult, TagVerdict

_HALVINGS = 14
"""Bounds are found to four decimals."""


def compare_tags(
    outcomes: Iterable[Outcome],
    tags: Mapping[str, Sequence[str]],
    against: str,
    others: Sequence[str],
    *,
    sequential: bool = False,
    stopping: Stopping | None = None,
    chosen: bool = False,
) -> TagComparison:
    """`tags` are by task.

    `sequential`: an adaptive schedule chose the pairs. `stopping`: the looks at which the tags
    stopped. `chosen`: these outcomes chose `against`, so any two candidates might have been
    compared.
    """
    sizes = Counter(tag for own in tags.values() for tag in own)
    scores: dict[tuple[str, str], list[float]] = {(n, t): [] for n in others for t in sorted(sizes)}
    for (name, task), score in task_scores(outcomes, against).items():
        for tag in tags.get(task, ()):
            if stopping is None or stopping.has(task, tag):
                scores.get((name, tag), []).append(score)

    # What counts as a test must not depend on the outcomes, as a sequential batch's tasks do.
    varies = sequential or stopping is not None
    possible = [sizes[tag] if varies else len(own) for (_, tag), own in scores.items()]
    shares = [risk_share(stopping, tag) for _, tag in scores]
    most = max(LAST_LOOK_SHARE, risk_share(stopping))
    tests = _count_tests(possible, (len(others) + 1) / 2 if chosen else 1, sequential, most)
    needed = {share: _min_tasks(tests / share, sequential) for share in {most, *shares}}
    test = _SignTest.of(list(scores.values()), tests / np.array(shares), sequential)
    bounds = zip(1 - test.mirrored().upper_bounds(), test.upper_bounds(), strict=True)
    results = [
        _result(name, tag, against, own, float(low), float(high), needed[share])
        for ((name, tag), own), (low, high), share in zip(
            scores.items(), bounds, shares, strict=True
        )
    ]
    small = {each.tag for each in results if each.verdict == "too_few_to_tell"}
    return TagComparison(
        against=against,
        tags=len(sizes),
        tests=tests,
        min_tasks=max((needed[risk_share(stopping, tag)] for tag in small), default=needed[most]),
        small_tags=len(small),
        results=tuple(sorted(results, key=_order)),
    )


def left_open(results: Iterable[TagResult], stopping: Stopping | None) -> list[str]:
    """The tags on which the tasks that were left out could still show a regression."""
    if stopping is None:
        return []
    return [r.tag for r in results if r.verdict != "better" and stopping.look(r.tag).last_place]


def task_scores(outcomes: Iterable[Outcome], against: str) -> dict[tuple[str, str], float]:
    """By candidate and task, the mean score against one opponent over the trials that count."""
    trials = defaultdict(list)
    for task, _, left, right, score, *_ in outcomes:
        if score is not None and against in (left, right):
            name, own = (left, score) if right == against else (right, 1 - score)
            trials[name, task].append(own)
    # Rounded, so that thirds which add up to a tie are one.
    return {key: round(sum(own) / len(own), 9) for key, own in trials.items()}


def is_worse(
    scores: Sequence[float], tests: int, *, sequential: bool = False, risk_share: float = 1
) -> bool:
    """Whether these tasks' scores would be a regression, as one of so many `tests`."""
    return bool(_SignTest.of([scores], tests / risk_share, sequential).upper_bounds()[0] <= 0.5)


def is_above(scores: Sequence[float], rate: float, risk: float) -> bool:
    """Whether these tasks' scores put the win rate above `rate`, at this two-sided `risk`."""
    test = _SignTest.of([scores], ALPHA / risk, sequential=False).mirrored()
    return bool(test.is_below(np.array([1 - rate]))[0])


@dataclass(frozen=True)
class _SignTest:
    """Tests of many win rates at once. Each score is one task's, in one of the `groups`."""

    scores: Floats
    group: Ints
    groups: int
    level: Floats | float
    sequential: bool

    @classmethod
    def of(cls, groups: Sequence[Sequence[float]], tests: Floats | float, sequential: bool) -> Self:
        scores = np.array([score for own in groups for score in own], dtype=np.float64)
        group = np.repeat(np.arange(len(groups)), np.array(list(map(len, groups)), dtype=np.intp))
        return cls(scores, group, len(groups), ALPHA / 2 / tests, sequential)

    def mirrored(self) -> "_SignTest":
        return _SignTest(1 - self.scores, self.group, self.groups, self.level, self.sequential)

    def upper_bounds(self) -> Floats:
        """The first rate that is tried is one half, so a bound is at most that if the test says."""
        low, high = np.zeros(self.groups), np.ones(self.groups)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            below = self.is_below(middle)
            low, high = np.where(below, low, middle), np.where(below, middle, high)
        return high

    def is_below(self, rates: Floats) -> NDArray[np.bool_]:
        # A score between the rate and 0 is that part of a loss, and between it and 1 of a win.
        rate = rates[self.group]
        wins = np.bincount(self.group, np.maximum(self.scores - rate, 0) / (1 - rate), self.groups)
        losses = np.bincount(self.group, np.maximum(rate - self.scores, 0) / rate, self.groups)
        counts = wins.astype(np.float64), losses.astype(np.float64)
        return np.asarray(_log_p(*counts, rates, self.sequential) <= np.log(self.level))


def _log_p(
    wins: Floats | float, losses: Floats | float, rate: Floats | float, sequential: bool
) -> Floats:
    """The log of the p-value of so few wins, if each task that is no tie is won at this rate."""
    with np.errstate(divide="ignore"):
        if not sequential:
            return np.asarray(np.log(betainc(np.maximum(losses, 1e-12), wins + 1, 1 - rate)))
        # The likelihood ratio, averaged over all lower rates, holds whenever one stops.
        mass = betaln(wins + 1, losses + 1) + np.log(betainc(wins + 1, losses + 1, rate))
        return np.asarray((wins + 1) * np.log(rate) + losses * np.log1p(-rate) - mass)


def _min_tasks(tests: float, sequential: bool) -> int:
    level = math.log(ALPHA / 2 / tests)
    return next(tasks for tasks in count(1) if _log_p(0, tasks, 0.5, sequential) <= level)


def _count_tests(tasks: Sequence[int], weight: float, sequential: bool, share: float) -> int:
    """Tarone's correction: a comparison that could never be flagged takes no share of the risk."""
    sizes = np.array(tasks, dtype=np.intp)

    def suffices(tests: int) -> bool:
        return bool(
            weight * np.count_nonzero(sizes >= _min_tasks(tests / share, sequential)) <= tests
        )

    return bisect_left(range(math.ceil(weight * len(sizes)) + 1), True, lo=1, key=suffices)


def _result(
    name: str, tag: str, against: str, scores: Sequence[float], low: float, high: float, needed: int
) -> TagResult:
    verdict: TagVerdict = "too_few_to_tell" if len(scores) < needed else "no_clear_difference"
    wins, losses = sum(score > 0.5 for score in scores), sum(score < 0.5 for score in scores)
    return TagResult(
        candidate=name,
        tag=tag,
        against=against,
        verdict="worse" if high <= 0.5 else "better" if low >= 0.5 else verdict,
        win_rate=round(sum(scores) / len(scores), 6) if scores else None,
        low=round(low, 4),
        high=round(high, 4),
        wins=wins,
        ties=len(scores) - wins - losses,
        losses=losses,
    )


def _order(result: TagResult) -> tuple[int, float]:
    distance = -result.low if result.verdict == "better" else result.high
    return get_args(TagVerdict).index(result.verdict), distance
