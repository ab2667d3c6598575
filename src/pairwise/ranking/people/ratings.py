"""Ratings as people would give them, from a few labels and the judge's verdicts on every pair.

Two candidates' win rate is the mean of their labels, corrected by how far the judge's mean on the
labelled pairs lies from its mean on all of them. The correction averages zero whatever the judge
does, and is scaled by how well the judge predicts the labels (PPI++: Angelopoulos, Duchi and Zrnic,
arXiv:2311.01453).
"""

import numpy as np
from scipy.special import expit

from pairwise.ranking.fit import STRENGTH_PRECISION, Fit, fit_estimated
from pairwise.ranking.intervals import Floats, Ints
from pairwise.ranking.people.sample import Sample
from pairwise.ranking.uncertainty import Scale, scale_from, sum_over_tasks, variances_of_gaps

MAX_WEIGHT_RATIO = 10
"""A label weighs the inverse of its chance, but at most this many times the lightest one. Else a
handful of labels from a uniform draw would outweigh hundreds that were aimed at the leaders."""


def people_scale(sample: Sample, *, use_judge: bool = True) -> Scale:
    """A candidate without a label is in a group of its own, and has no interval."""
    model = _Model(sample)
    fit = model.fit(reliance := 0.0)
    for _ in range(2 * use_judge):
        fit = model.fit(reliance := model.best_reliance(fit))
    return model.scale(fit, reliance)


class _Model:
    """Arrays are by labelled row or, flattened, by two candidates: a match."""

    def __init__(self, sample: Sample) -> None:
        outcomes, rows, totals = sample.outcomes, sample.labelled, sample.totals
        self.sample, self.count = sample, outcomes.candidates
        self.first, self.second = outcomes.first[rows], outcomes.second[rows]
        self.match = self.first.astype(np.intp) * self.count + self.second
        self.pairs, self.judged = np.triu(totals.pairs).ravel(), np.triu(totals.judged).ravel()
        self.labels = self._sum(np.ones(len(rows)))
        self.judge_mean = totals.judge_score.ravel() / np.maximum(self.judged, 1)
        self.human = sample.labels.human[rows]
        self.surprise = outcomes.score[rows] - self.judge_mean[self.match]
        self.pair_weight = self._pair_weights()
        self.weight = (self.pair_weight * self.judged / np.maximum(self.labels, 1))[self.match]

    def fit(self, reliance: float) -> Fit:
        played = self.pair_weight * self.pairs
        won = self._sum(self.weight * (self.human - reliance * self.surprise))
        won += self.pair_weight * self.sample.totals.verifier_score.ravel()
        met = np.flatnonzero(played)
        return fit_estimated(*np.divmod(met, self.count), won[met], played[met], self.count)

    def best_reliance(self, fit: Fit) -> float:
        """The share of the correction, from 0 to 1, that leaves the ratings the least variance."""
        influence = (
            self.weight**2 * variances_of_gaps(fit.covariance @ fit.covariance).ravel()[self.match]
        )
        errors = self.human - _win_chances(fit)[self.match]
        spread = influence @ self.surprise**2
        if spread < 1e-12:
            return 0
        return float(np.clip(influence @ (errors * self.surprise) / spread, 0, 1))

    def scale(self, fit: Fit, reliance: float) -> Scale:
        outcomes, rows, judged = (
            self.sample.outcomes,
            self.sample.labelled,
            self.sample.labels.judged,
        )
        chances = _win_chances(fit)
        leverage = (
            self.weight
            * (chances * (1 - chances) * variances_of_gaps(fit.covariance).ravel())[self.match]
        )
        # A residual is small where its own label pulled the fit toward itself.
        own = self.human - chances[self.match] - reliance * self.surprise
        residuals = np.zeros(len(outcomes))
        residuals[rows] = self.weight * own / np.sqrt(np.maximum(1 - leverage, 0.05))
        any_settled = not judged.all()

        def of_block(block: slice, match: Ints) -> Floats:
            score = outcomes.score[block]
            terms = reliance * (score - self.judge_mean.take(match))
            if any_settled:
                terms = np.where(judged[block], terms, score - chances.take(match))
            return residuals[block] + self.pair_weight.take(match) * terms

        scatter, _ = sum_over_tasks(outcomes, of_block, np.empty((len(outcomes), 0)))
        same_group = fit.group[:, None] == fit.group
        scatter += STRENGTH_PRECISION * (np.eye(self.count) - same_group / same_group.sum(axis=0))
        return scale_from(fit, scatter, self._moments(), np.ones(1), outcomes.risk_share)

    def _pair_weights(self) -> Floats:
        """What one pair of each match weighs, on a scale where a typical label weighs one.

        That is the same for all pairs, up to the cap and to luck in a uniform draw. A match whose
        judged pairs have no label is left out whole: its verified pairs are no sample of it.
        """
        aimed = self._sum(self.sample.labels.aimed[self.sample.labelled].astype(np.float64)) > 0
        share = self.labels / np.maximum(self.judged, 1)
        uniform = self.labels[~aimed].sum() / max(self.judged[~aimed].sum(), 1)
        inverse = 1 / np.where(aimed, share, uniform)[self.match]
        weights = np.minimum(inverse, MAX_WEIGHT_RATIO * inverse.min())
        weights *= weights.sum() / (weights @ weights)
        by_match = self._sum(weights) / np.maximum(self.judged, 1)
        return np.where(
            self.judged > 0, by_match, weights.sum() / self.judged[self.labels > 0].sum()
        )

    def _moments(self) -> Floats:
        """For each candidate, the sums over its labelled tasks of 1, the weight and its square."""
        task = self.sample.outcomes.task[self.sample.labelled].astype(np.int64) * self.count
        keys, positions = np.unique(
            np.concatenate([task + self.first, task + self.second]), return_inverse=True
        )
        weights = np.bincount(positions, np.tile(self.weight, 2))
        return np.array([np.bincount(keys % self.count, weights**n, self.count) for n in range(3)])

    def _sum(self, values: Floats) -> Floats:
        return np.bincount(self.match, values, self.count**2).astype(np.float64)


def _win_chances(fit: Fit) -> Floats:
    chances: Floats = expit(fit.parameters[:, None] - fit.parameters).ravel()
    return chances
