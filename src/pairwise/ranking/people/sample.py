"""The labelled outcomes, beside totals for all outcomes of each two candidates.

All that follows assumes one thing: among the judged pairs of two candidates, each was as likely to
be labelled as any other. Which two candidates got how many labels may depend on anything.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pairwise.ranking.intervals import Floats, Ints
from pairwise.ranking.outcomes import Labels, Outcomes


@dataclass(frozen=True)
class Totals:
    """Square tables, in which `[i, j]` is about i's pairs with j, from i's side."""

    pairs: Floats
    judged: Floats
    judge_score: Floats
    """The sum over the judged pairs."""
    verifier_score: Floats
    """The sum over the others."""
    verifier_scatter: Floats
    """Of those, the sum over tasks of the squared distance from a tie."""


@dataclass(frozen=True)
class Sample:
    outcomes: Outcomes
    labels: Labels
    totals: Totals
    tasks: int

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Sample":
        assert outcomes.labels, "the frame has no `human` column"
        count, judged = outcomes.candidates, outcomes.labels.judged
        key = 2 * outcomes.pair(slice(None)) + judged
        (settled, played), (verifiers, judge) = (
            np.bincount(key, weights, 2 * count**2).reshape(count, count, 2).transpose(2, 0, 1)
            for weights in (None, outcomes.score)
        )
        totals = Totals(
            pairs=(played + settled + played.T + settled.T).astype(np.float64),
            judged=(played + played.T).astype(np.float64),
            judge_score=np.add(judge, (played - judge).T, dtype=np.float64),
            verifier_score=np.add(verifiers, (settled - verifiers).T, dtype=np.float64),
            verifier_scatter=_scatter(outcomes, np.flatnonzero(~judged)),
        )
        return cls(outcomes, outcomes.labels, totals, outcomes.tasks)

    @cached_property
    def labelled(self) -> Ints:
        """The rows that have a label that counts."""
        return np.flatnonzero(~np.isnan(self.labels.human) & self.labels.judged)

    def labelled_with(self, candidate: int) -> Ints:
        rows, starts = self._by_candidate
        return rows[starts[candidate] : starts[candidate + 1]]

    def opponents(self, rows: Ints, candidate: int) -> Ints:
        return self.outcomes.first[rows] + self.outcomes.second[rows] - candidate

    def human_scores(self, rows: Ints, candidate: int) -> Floats:
        """From the side of `candidate`, who is in each of the rows."""
        scores: Floats = np.abs((self.outcomes.second[rows] == candidate) - self.labels.human[rows])
        return scores

    @cached_property
    def _by_candidate(self) -> tuple[Ints, Ints]:
        rows = self.labelled
        sides = np.concatenate([self.outcomes.first[rows], self.outcomes.second[rows]])
        counts = np.bincount(sides, minlength=self.outcomes.candidates)
        return np.tile(rows, 2)[np.argsort(sides, kind="stable")], np.append(0, np.cumsum(counts))


def _scatter(outcomes: Outcomes, rows: Ints) -> Floats:
    count = outcomes.candidates
    key = (outcomes.task[rows] * count + outcomes.first[rows]) * count + outcomes.second[rows]
    keys, position = np.unique(key, return_inverse=True)
    squares = np.bincount(position, outcomes.score[rows] - 0.5) ** 2
    table = np.bincount(keys % count**2, squares, count**2).reshape(count, count)
    return np.add(table, table.T, dtype=np.float64)
