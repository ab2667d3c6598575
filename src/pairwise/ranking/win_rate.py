"""One candidate against another: the win rate, and what a number of tasks can detect."""

import math

import numpy as np
import polars as pl

from pairwise.ranking.intervals import errors_to_detect, optional
from pairwise.ranking.outcomes import Outcomes, number_tasks
from pairwise.ranking.tally import tally
from pairwise.records.results.rankings import WinRate

WIDEST_SPREAD = 0.5
"""The standard deviation of a task's score when each task is a fair coin toss."""


def mean_score(frame: pl.DataFrame, *, confidence: float = 0.95) -> WinRate | None:
    """The mean of the `score` column, clustered by `task`, or None if there are no rows.

    The interval is two-sided, so each bound alone holds with probability `(1 + confidence) / 2`.
    """
    if not 0 < confidence < 1:
        raise ValueError(f"confidence is {confidence}; it must lie between 0 and 1")
    if frame.is_empty():
        return None
    left = np.zeros(len(frame), dtype=np.int16)
    score = frame["score"].cast(pl.Float64).to_numpy()
    pair = tally(Outcomes.arrange(2, number_tasks(frame), left, left + 1, score))
    rate, low, high = (float(values[0]) for values in pair.win_rates(1 - confidence))
    error = float(pair.log_odds().error[0])
    # At a clean sweep the tasks have not yet shown how much they vary.
    known = 0 < rate < 1 and not math.isnan(error)
    spread = error * rate * (1 - rate) * math.sqrt(pair.tasks[0]) if known else WIDEST_SPREAD
    return WinRate(
        rate=round(rate, 6),
        low=optional(low),
        high=optional(high),
        confidence=confidence,
        outcomes=len(frame),
        tasks=int(pair.tasks[0]),
        spread=round(spread, 6),
    )


def detectable_margin(
    tasks: int, *, spread: float = WIDEST_SPREAD, confidence: float = 0.95
) -> float:
    """The distance from a threshold that a true win rate needs to be shown 80% of the time.

    `spread` is `WinRate.spread` from an earlier batch; the default is the worst case. A result
    of one half means that so few tasks can show nothing.
    """
    if tasks < 2:
        return 0.5
    return min(errors_to_detect(tasks, 1 - confidence) * spread / math.sqrt(tasks), 0.5)
