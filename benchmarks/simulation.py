"""The simulated tournament behind the figures on coverage, schedules and adaptive stopping.

An output's quality is its candidate's strength plus normal noise of sd 1.5, drawn once per task and
reused in all its pairs. Each pair is judged in both orders. A verdict follows the difference in
quality, plus a pull toward the first position, plus logistic noise; within `tie_band` of zero it is
a tie. The truth is the same schedule's fit on endless tasks, found here by quadrature.
"""

from dataclasses import dataclass

import choix
import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

from pairwise.ranking.fit import fit_strengths
from pairwise.ranking.outcomes import Outcomes
from pairwise.ranking.tally import tally
from pairwise.ranking.uncertainty import POINTS, measure

OUTPUT_NOISE = 1.5


@dataclass(frozen=True)
class World:
    strengths: np.ndarray
    tie_band: float = 0.0
    position: float = 0.0

    def qualities(self, tasks, rng):
        return self.strengths + rng.normal(0, OUTPUT_NOISE, (tasks, len(self.strengths)))

    def judge(self, qualities, pairings, rng):
        """The left candidate's outcome for each row (task, left, right)."""
        task, left, right = pairings.T
        gap = qualities[task, left] - qualities[task, right]
        return (self._verdict(gap, rng) + 1 - self._verdict(-gap, rng)) / 2

    def play(self, pairings, rng):
        return self.judge(self.qualities(pairings[:, 0].max() + 1, rng), pairings, rng)

    def expected_score(self, gap):
        """The mean outcome over endless tasks, for a difference in strength."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(80)
        quality = np.add.outer(gap, nodes * OUTPUT_NOISE * np.sqrt(2))
        shifts = [
            p + t for p in (self.position, -self.position) for t in (self.tie_band, -self.tie_band)
        ]
        return sum(expit(quality + shift) for shift in shifts) @ weights / weights.sum() / 4

    def truth(self, incumbent=None):
        """True strengths on the reported scale, where all meet or all meet only the incumbent."""
        wins = self.expected_score(np.subtract.outer(self.strengths, self.strengths))
        np.fill_diagonal(wins, 0)
        if incumbent is not None:
            is_incumbent = np.arange(len(wins)) == incumbent
            wins *= np.logical_or.outer(is_incumbent, is_incumbent)
        return choix.ilsr_pairwise_dense(wins, max_iter=10_000)

    def _verdict(self, gap, rng):
        seen = gap + self.position + rng.logistic(size=len(gap))
        return ((seen > self.tie_band) * 1.0 + (seen > -self.tie_band)) / 2


def worlds(candidates):
    """Evenly spaced strengths. In a lopsided field, the best beats the worst 94% of the time."""
    even = np.linspace(0.5, -0.5, candidates)
    return {
        "plain": World(even),
        "ties": World(even, tie_band=1.5),
        "position": World(even, position=1.0),
        "lopsided": World(even * 4.3),
    }


def leaders_ahead(candidates, points, leaders=1):
    """A field of equals, but for the first `leaders`, who are `points` reported points above."""

    def world(gap):
        return World(gap * (np.arange(candidates) < leaders))

    if not points:
        return world(0.0)
    return world(brentq(lambda gap: POINTS * np.ptp(world(gap).truth()) - points, 0, 6))


def scale_of(pairings, scores, candidates):
    """What `rank_outcomes` computes, without the names and the records."""
    outcomes = Outcomes.arrange(candidates, *pairings.T, scores)
    return measure(outcomes, fit_strengths(tally(outcomes), candidates))


def frame_of(pairings, scores):
    """Outcomes as `rank_outcomes` takes them. Candidates are named c00, c01 and so on."""
    frame = pl.DataFrame(pairings, schema=["task", "left", "right"], orient="row")
    names = ("c" + pl.col(side).cast(pl.String).str.zfill(2) for side in ("left", "right"))
    return frame.with_columns(
        pl.col("task").cast(pl.String),
        **dict(zip(("left", "right"), names, strict=True)),
        score=scores,
    )
