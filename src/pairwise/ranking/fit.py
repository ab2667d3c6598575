"""Bradley-Terry strengths, alone or beside the effects of length and formatting."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit

from pairwise.ranking.intervals import PRIOR_TIES, Floats, Ints
from pairwise.ranking.outcomes import Outcomes
from pairwise.ranking.tally import Tally

# A normal prior with sd 2 on each effect keeps it finite when, say, the longer output always wins.
EFFECT_PRECISION = 0.25
# The same prior on each strength, for scores that are estimates and so can pass a clean sweep.
STRENGTH_PRECISION = 0.25
MAX_STEPS = 200
SMALL_FIELD = 8
"""Newton's method alone fits so many candidates in far less time than importing choix takes."""


@dataclass(frozen=True)
class Fit:
    """Each candidate's strength, followed by each covariate's effect."""

    parameters: Floats
    covariance: Floats
    """As it would be if outcomes were independent: the inverse of the information."""
    group: Ints
    """For each candidate. Strengths average zero within a group."""


@dataclass(frozen=True)
class _Rows:
    """Weighted outcomes: `won` out of `played`, for `first`."""

    first: Ints
    second: Ints
    won: Floats
    played: Floats
    covariates: Floats
    precision: float = 0
    """Of a normal prior on each strength."""

    def log_odds(self, parameters: Floats) -> Floats:
        effects = parameters[len(parameters) - self.covariates.shape[1] :]
        return parameters[self.first] - parameters[self.second] + self.covariates @ effects


def fit_strengths(pairs: Tally, candidates: int) -> Fit:
    """The most likely strengths under the weak prior."""
    group = _groups(pairs.first, pairs.second, candidates)
    ties = _prior_ties(pairs)
    none = np.empty((len(ties), 0))
    rows = _Rows(pairs.first, pairs.second, pairs.score + ties / 2, pairs.outcomes + ties, none)

    wins = np.zeros((candidates, candidates))
    wins[rows.first, rows.second] = rows.won
    wins[rows.second, rows.first] = rows.played - rows.won
    strengths = np.zeros(candidates)
    for label in np.flatnonzero(np.bincount(group) > 1):
        members = np.flatnonzero(group == label)
        strengths[members] = _spectral_strengths(wins[np.ix_(members, members)])
    return _maximise(rows, strengths, group)


def fit_controlled(outcomes: Outcomes, pairs: Tally, covariates: Floats, raw: Fit) -> Fit:
    """Strengths with the covariates, of shape (outcomes, effects), held at zero."""
    ties, effects = _prior_ties(pairs), covariates.shape[1]
    rows = _Rows(
        np.concatenate([outcomes.first, pairs.first]),
        np.concatenate([outcomes.second, pairs.second]),
        np.concatenate([outcomes.score, ties / 2]),
        np.concatenate([np.ones(len(outcomes)), ties]),
        np.concatenate([covariates, np.zeros((len(ties), effects))]),
    )
    return _maximise(rows, np.concatenate([raw.parameters, np.zeros(effects)]), raw.group)


def fit_estimated(first: Ints, second: Ints, won: Floats, played: Floats, candidates: int) -> Fit:
    """Strengths from estimated scores, where `won` may lie below 0 or above `played`."""
    rows = _Rows(first, second, won, played, np.empty((len(won), 0)), STRENGTH_PRECISION)
    return _maximise(rows, np.zeros(candidates), _groups(first, second, candidates))


def _groups(first: Ints, second: Ints, candidates: int) -> Ints:
    links = coo_array((np.ones(len(first)), (first, second)), shape=(candidates,) * 2)
    return connected_components(links, directed=False)[1]


def _prior_ties(pairs: Tally) -> Floats:
    """The prior, shared among the opponents that a candidate met, so that it links no groups."""
    opponents = np.bincount(np.concatenate([pairs.first, pairs.second]))
    ties: Floats = PRIOR_TIES / np.minimum(opponents[pairs.first], opponents[pairs.second])
    return ties


def _spectral_strengths(wins: Floats) -> Floats:
    """choix's fit, or a rough one where that fails, as on a long chain of clean sweeps."""
    # Exact for two candidates, and a head start for more.
    guess: Floats = np.log(wins.sum(axis=1) / wins.sum(axis=0)) * (1 - 1 / len(wins))
    guess -= guess.mean()
    if len(wins) <= SMALL_FIELD:
        return guess

    import choix  # It loads scipy.stats, which a schedule or a win rate does not need.

    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            strengths: Floats = choix.ilsr_pairwise_dense(wins, initial_params=guess, tol=1e-3)
        except (RuntimeError, RuntimeWarning, ValueError):
            return guess
    return strengths


def _maximise(rows: _Rows, parameters: Floats, group: Ints) -> Fit:
    """Newton's method. From choix's answer, it takes one step and yields the covariance."""
    candidates = len(group)
    # Adding a constant to a group's strengths changes nothing. This pins each group's mean.
    means = np.zeros((len(parameters),) * 2)
    means[:candidates, :candidates] = (group[:, None] == group) / np.bincount(group)[group]
    best = _log_posterior(rows, parameters, candidates)
    for _ in range(MAX_STEPS):
        slope, information = _derivatives(rows, parameters, candidates)
        covariance = np.linalg.inv(information + means) - means / (1 + rows.precision)
        step = covariance @ slope
        if slope @ step < 1e-12:
            return Fit(parameters + step, covariance, group)
        floor = best - 1e-12 * abs(best)  # Rounding must not refuse the last small steps.
        while (best := _log_posterior(rows, parameters + step, candidates)) < floor:
            step /= 2
        parameters = parameters + step
    raise ArithmeticError(f"the Bradley-Terry fit did not converge in {MAX_STEPS} steps")


def _log_posterior(rows: _Rows, parameters: Floats, candidates: int) -> float:
    odds, strengths, effects = rows.log_odds(parameters), *np.split(parameters, [candidates])
    likelihood = rows.won @ log_expit(odds) + (rows.played - rows.won) @ log_expit(-odds)
    penalty = rows.precision * strengths @ strengths + EFFECT_PRECISION * effects @ effects
    return float(likelihood - penalty / 2)


def _derivatives(rows: _Rows, parameters: Floats, candidates: int) -> tuple[Floats, Floats]:
    """The gradient of the log posterior, and minus its Hessian."""

    def net(terms: Floats) -> Floats:
        gained = np.bincount(rows.first, terms, candidates)
        return np.subtract(gained, np.bincount(rows.second, terms, candidates), dtype=np.float64)

    odds, strengths, effects = rows.log_odds(parameters), *np.split(parameters, [candidates])
    expected = rows.played * expit(odds)
    residual, weight = rows.won - expected, expected * expit(-odds)
    slope = np.concatenate([net(residual), residual @ rows.covariates])
    slope -= np.concatenate([rows.precision * strengths, EFFECT_PRECISION * effects])

    pair = rows.first.astype(np.intp) * candidates + rows.second
    links = np.bincount(pair, weight, candidates**2).reshape(candidates, candidates)
    links = links + links.T
    weighted = rows.covariates.T * weight
    cross = np.array([net(terms) for terms in weighted]).reshape(len(effects), candidates)
    own = weighted @ rows.covariates + EFFECT_PRECISION * np.eye(len(effects))
    between = np.diag(links.sum(axis=1) + rows.precision) - links
    return slope, np.block([[between, cross.T], [cross, own]])
