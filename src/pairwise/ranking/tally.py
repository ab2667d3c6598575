"""Sums over the outcomes of each two candidates: all that the fit and the win rates need."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pairwise.ranking.intervals import ALPHA, PRIOR_TIES, Estimates, Floats, Ints
from pairwise.ranking.outcomes import Outcomes


@dataclass(frozen=True)
class Tally:
    """One entry for each two candidates that met, from the side of `first`."""

    first: Ints
    second: Ints
    outcomes: Floats
    score: Floats
    wins: Floats
    losses: Floats
    tasks: Floats
    effective_tasks: Floats
    scatter: Floats
    """The sum over tasks of the squared gap between the task's score and its expected score."""
    risk_share: float = 1

    def log_odds(self) -> Estimates:
        """Each pair's win rate on its own, under the same prior as the ratings."""
        rate = _with_prior(self.score, self.outcomes)
        information = (self.outcomes + PRIOR_TIES) * rate * (1 - rate)
        return Estimates.from_variances(
            np.log(rate / (1 - rate)),
            measured=self.scatter / information**2,
            modelled=1 / information,
            per_task=self.outcomes / self.effective_tasks,
            tasks=self.effective_tasks,
            risk_share=self.risk_share,
        )

    def win_rates(self, alpha: float = ALPHA) -> tuple[Floats, Floats, Floats]:
        """Each pair's mean score, and the bounds of its interval."""
        rate = np.clip(self.score / self.outcomes, 0, 1)
        odds = self.log_odds()
        margin = odds.margin(alpha)
        low, high = expit(odds.value - margin), expit(odds.value + margin)
        return rate, np.minimum(low, rate), np.maximum(high, rate)


def tally(outcomes: Outcomes) -> Tally:
    size = outcomes.candidates**2
    results, score_sums, shared = np.zeros(3 * size), np.zeros((2, size)), np.zeros((4, size))
    for rows in outcomes.blocks():
        pair, task, score = outcomes.pair(rows), outcomes.task[rows], outcomes.score[rows]
        results += np.bincount(3 * pair + (score >= 0.5) + (score > 0.5), minlength=3 * size)
        score_sums[0] += np.bincount(pair, score, size)
        score_sums[1] += np.bincount(pair, score * score, size)
        _add_shared_tasks(shared, pair, task, score)

    met = np.flatnonzero(results[0::3] + results[1::3] + results[2::3])
    losses, ties, wins = results.reshape(size, 3)[met].T
    n, (s, squares) = losses + ties + wins, score_sums[:, met]
    # Sums over tasks of 1, n * n, n * s and s * s, for a task's n outcomes that sum to s.
    tasks, nn, ns, ss = np.array([n, n, s, squares]) + shared[:, met]
    rate = _with_prior(s, n)
    scatter = np.maximum(ss - 2 * rate * ns + rate**2 * nn, 0)
    first, second = np.divmod(met, outcomes.candidates)
    return Tally(first, second, n, s, wins, losses, tasks, n**2 / nn, scatter, outcomes.risk_share)


def _with_prior(score: Floats, outcomes: Floats) -> Floats:
    return (score + PRIOR_TIES / 2) / (outcomes + PRIOR_TIES)


def _add_shared_tasks(shared: Floats, pair: Ints, task: Ints, score: Floats) -> None:
    """Correct the sums over tasks where a pair has several outcomes on one task: adjacent rows."""
    repeats = np.concatenate([[False], (pair[1:] == pair[:-1]) & (task[1:] == task[:-1]), [False]])
    rows = np.flatnonzero(repeats[:-1] | repeats[1:])
    opens, score = ~repeats[rows], score[rows]
    run = np.cumsum(opens) - 1
    n, s, squares = np.bincount(run), np.bincount(run, score), np.bincount(run, score * score)
    for total, terms in zip(shared, (1 - n, n * n - n, n * s - s, s * s - squares), strict=True):
        np.add.at(total, pair[rows[opens]], terms.astype(np.float64))
