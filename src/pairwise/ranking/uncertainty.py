"""A fit with its uncertainty, taking the task as the unit of independence."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from pairwise.ranking.fit import Fit
from pairwise.ranking.intervals import ALPHA, Estimates, Floats, Ints
from pairwise.ranking.outcomes import Outcomes

POINTS = 400 / np.log(10)
"""Rating points per unit of strength."""

# A tasks-by-candidates table is multiplied as a dense array up to this many entries per outcome.
DENSE_ENTRIES = 16


@dataclass(frozen=True)
class Scale:
    """Strengths, the gaps between them and the effects of covariates, each with its error."""

    strengths: Floats
    group: Ints
    tasks: Ints
    """How many tasks each candidate took part in."""
    margins: Floats
    """Half the width of each strength's 95% interval; NaN with too few tasks."""
    gaps: Estimates
    """`[i, j]` is i's strength minus j's, with no error if the two are in different groups."""
    effects: Estimates

    def order(self) -> list[int]:
        """Candidates, best first, and the largest group before the others."""
        size = np.bincount(self.group)[self.group]
        return [int(i) for i in np.lexsort((-self.strengths, self.group, -size))]

    def relative_to(self, names: list[str], reference: str | None) -> "Scale":
        """With strengths and margins as gaps to `reference`, for those who are linked to it."""
        if reference not in names:
            return self
        pinned = names.index(reference)
        linked, gaps = self.group == self.group[pinned], self.gaps[pinned]
        margins = gaps.margin()
        margins[pinned] = 0
        # Where either has too few tasks for an interval of its own, their gap has none.
        margins[np.isnan(self.margins + self.margins[pinned])] = np.nan
        return replace(
            self,
            strengths=np.where(linked, -gaps.value, self.strengths),
            margins=np.where(linked, margins, self.margins),
        )


def measure(outcomes: Outcomes, fit: Fit, covariates: Floats | None = None) -> Scale:
    """Attach task-clustered (sandwich) errors to a fit."""
    if covariates is None:
        covariates = np.empty((len(outcomes), 0))
    strengths, effects = np.split(fit.parameters, [outcomes.candidates])
    gaps = (strengths[:, None] - strengths).ravel()
    chances = expit(gaps)

    def residuals(rows: slice, pair: Ints) -> Floats:
        if len(effects):
            return outcomes.score[rows] - expit(gaps.take(pair) + covariates[rows] @ effects)
        return outcomes.score[rows] - chances.take(pair)

    sizes = np.bincount(outcomes.task).astype(np.float64) if len(effects) else np.ones(1)
    scatter, moments = sum_over_tasks(outcomes, residuals, covariates)
    return scale_from(fit, scatter, moments, sizes, outcomes.risk_share)


def scale_from(
    fit: Fit, scatter: Floats, moments: Floats, sizes: Floats, risk_share: float = 1
) -> Scale:
    """From the sums of `sum_over_tasks`. The effects' errors need `sizes`, each task's outcomes."""
    count, (tasks, played, played_squared) = len(fit.group), moments
    measured = fit.covariance @ scatter @ fit.covariance
    per_task = np.maximum(played_squared, 1) / np.maximum(played, 1)
    effective = played / per_task

    strengths = np.round(fit.parameters[:count], 9) + 0.0  # So that equals compare equal.
    same_group = fit.group[:, None] == fit.group
    comparable = same_group & ~np.eye(count, dtype=bool)
    gaps = Estimates.from_variances(
        strengths[:, None] - strengths,
        measured=variances_of_gaps(measured[:count, :count]),
        modelled=variances_of_gaps(fit.covariance[:count, :count]),
        per_task=np.minimum.outer(per_task, per_task),
        tasks=np.minimum.outer(effective, effective) * comparable,
        risk_share=risk_share,
    )

    # A strength is this share of a log-odds: the gap to the mean of the others in the group.
    share = 1 - 1 / np.maximum(same_group.sum(axis=1), 2)
    to_others = Estimates.from_variances(
        strengths / share,
        measured=measured.diagonal()[:count] / share**2,
        modelled=fit.covariance.diagonal()[:count] / share**2,
        per_task=per_task,
        tasks=effective,
        risk_share=risk_share,
    )
    margins = share * to_others.margin(ALPHA)

    overall_per_task = np.full(len(fit.parameters) - count, sizes @ sizes / sizes.sum())
    effects = Estimates.from_variances(
        fit.parameters[count:],
        measured=measured.diagonal()[count:],
        modelled=fit.covariance.diagonal()[count:],
        per_task=overall_per_task,
        tasks=sizes.sum() / overall_per_task,
        risk_share=risk_share,
    )
    return Scale(strengths, fit.group, tasks.astype(np.intp), margins, gaps, effects)


def variances_of_gaps(covariance: Floats) -> Floats:
    variance = covariance.diagonal()
    differences: Floats = np.maximum(variance[:, None] + variance - 2 * covariance, 0)
    return differences


def sum_over_tasks(
    outcomes: Outcomes, residuals: Callable[[slice, Ints], Floats], covariates: Floats
) -> tuple[Floats, Floats]:
    """The sum of each task's gradient times itself, and three sums for each candidate.

    Those are of 1, n and n squared over its tasks, where n is its outcomes on the task.
    """
    count, effects = outcomes.candidates, covariates.shape[1]
    width = count + effects
    scatter, moments = np.zeros((width, width)), np.zeros((3, count))
    for rows in outcomes.blocks():
        pair = outcomes.pair(rows)
        residual = residuals(rows, pair)
        task = outcomes.task[rows] - outcomes.task[rows.start]
        gradient = [(outcomes.first[rows], residual), (outcomes.second[rows], -residual)] + [
            (np.full(len(task), count + effect), residual * values)
            for effect, values in enumerate(covariates[rows].T)
        ]
        if not effects and (task[1:] != task[:-1]).all():
            block_scatter, block_moments = _unclustered(pair, residual, count)
        elif (task[-1] + 1) * width <= DENSE_ENTRIES * len(task):
            block_scatter, block_moments = _dense(task, gradient, width)
        else:
            block_scatter, block_moments = _sparse(task, gradient, width)
        scatter += block_scatter
        moments += block_moments[:, :count]
    return scatter, moments


def _unclustered(pair: Ints, residual: Floats, count: int) -> tuple[Floats, Floats]:
    """With one outcome per task, only the two candidates of each outcome share its residual."""
    shared = np.bincount(pair, residual**2, count**2).reshape(count, count)
    shared = shared + shared.T
    met = np.bincount(pair, minlength=count**2).reshape(count, count)
    played = met.sum(axis=0) + met.sum(axis=1)
    return np.diag(shared.sum(axis=0)) - shared, np.array([played] * 3, dtype=np.float64)


def _dense(task: Ints, gradient: list[tuple[Ints, Floats]], width: int) -> tuple[Floats, Floats]:
    by_task, played = np.zeros((2, task[-1] + 1, width))
    start = task * width
    for column, terms in gradient:
        entries = start + column
        np.add.at(by_task.ravel(), entries, terms)
        np.add.at(played.ravel(), entries, 1.0)
    moments = (played > 0).sum(axis=0), played.sum(axis=0), np.einsum("tc,tc->c", played, played)
    return by_task.T @ by_task, np.array(moments)


def _sparse(task: Ints, gradient: list[tuple[Ints, Floats]], width: int) -> tuple[Floats, Floats]:
    columns = np.column_stack([column for column, _ in gradient]).ravel()
    terms = np.column_stack([terms for _, terms in gradient]).ravel()
    starts = np.concatenate([[0], np.cumsum(np.bincount(task))]) * len(gradient)
    shape = (len(starts) - 1, width)
    # By column, a candidate's entries for one task are adjacent and merge without a sort.
    by_task = csr_array((terms, columns, starts), shape=shape)
    played = csr_array((np.ones(len(terms)), columns, starts), shape=shape).tocsc()
    played.sum_duplicates()
    moments = np.diff(played.indptr), played.sum(axis=0), played.power(2).sum(axis=0)
    return (by_task.T @ by_task).toarray(), np.array(moments)
