"""The one rule behind every interval, on the log-odds scale. docs/methods/ranking.md derives it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr, stdtrit

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]

ALPHA = 0.05
POWER = 0.8
PRIOR_TIES = 0.1
"""The weak prior: each candidate has also played this much of one tied outcome."""


@dataclass(frozen=True)
class Estimates:
    """Log-odds of any shape, with what an interval around each needs."""

    value: Floats
    error: Floats
    """Standard errors; NaN where there are too few tasks for one."""
    freedom: Floats
    risk_share: float = 1
    """Of every risk, the part that is left for these data, as one of several looks at them."""

    @classmethod
    def from_variances(
        cls,
        value: Floats,
        *,
        measured: Floats,
        modelled: Floats,
        per_task: Floats,
        tasks: Floats,
        risk_share: float = 1,
    ) -> Self:
        """Start from the variance `measured` between tasks, and allow for tasks not yet seen.

        `modelled` is the variance if each outcome were a coin toss of its own, and `per_task` the
        outcomes on one task. `tasks` is Kish's effective number, which is lower than the count
        where a few tasks hold most of the outcomes.
        """
        unbiased = np.maximum(measured, 0) * tasks / np.where(tasks > 1 + 1e-9, tasks - 1, np.nan)
        # Nothing is measured when all pairs tie, or one side wins them all. The floor is then
        # close to the exact binomial bound for an event that has never happened.
        floor = per_task * modelled**2 / (1 + modelled)
        # Rare wins among many ties understate the variance, so one more such task is added. Away
        # from even odds it fades out, as `margin` then allows for the skew.
        evenness = np.maximum(1 - np.abs(value) / 2, 0)
        variance = np.maximum(unbiased + evenness * floor / 4, floor)
        # Rounded, so that thousands of pairs share a few quantiles, which are slow to compute.
        freedom = np.maximum(tasks - 1, 1).round(6).round(1)
        return cls(value, np.sqrt(variance), freedom, risk_share)

    def __getitem__(self, index: int | slice | Ints) -> "Estimates":
        return Estimates(self.value[index], self.error[index], self.freedom[index], self.risk_share)

    def margin(self, alpha: float = ALPHA) -> Floats:
        """Half the width of a two-sided interval.

        Wilson's score interval for a proportion has exactly this form in log-odds. Unlike
        `quantile * error`, it does not balloon as a candidate nears a clean sweep.
        """
        freedoms, positions = np.unique(self.freedom, return_inverse=True)
        quantile = stdtrit(freedoms, 1 - self.risk_share * alpha / 2)[positions]
        margin: Floats = 2 * np.arcsinh(quantile * self.error / 2)
        return margin

    def statistic(self) -> Floats:
        """The quantile at which the interval would just touch zero."""
        statistic: Floats = 2 * np.sinh(np.clip(self.value, -600, 600) / 2) / self.error
        return statistic

    def chance(self) -> Floats:
        """One-sided p-values for "no more than zero"; 1 where there is no interval."""
        tail = stdtr(self.freedom, -self.statistic()) / self.risk_share
        chance: Floats = np.minimum(np.nan_to_num(tail, nan=1.0), 1)
        return chance


def errors_to_detect(tasks: float, alpha: float = ALPHA) -> float:
    """How many standard errors a true gap must span for an interval to show it 80% of the time."""
    return float(stdtrit(max(tasks - 1, 1), 1 - alpha / 2) + ndtri(POWER))


def optional(value: float, digits: int = 6) -> float | None:
    """A bound as it is stored: rounded, and None where there is no interval."""
    return None if np.isnan(value) else round(float(value), digits)
