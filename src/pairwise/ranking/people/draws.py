"""Draw the pairs whose labels test a claim fastest."""

from collections.abc import Iterator, Sequence

import numpy as np

from pairwise.ranking.intervals import Bools, Ints
from pairwise.ranking.people.sample import Sample
from pairwise.ranking.people.verdict import ENOUGH, Comparison, Evidence


def draw_pairs(
    sample: Sample, claim: Sequence[Evidence], drawn: Bools, count: int, *, seed: int
) -> Ints:
    """Up to `count` rows of the frame that `drawn` does not mark yet. Fewer if no more can help.

    Most go to the comparison that is most in doubt, since one that fails refutes the claim. Among
    two candidates' pairs the draw is uniform, in an order that `seed` fixes. It must change with
    the outputs: those that were improved after a labelling are no random sample of the next batch.
    """
    taken = drawn[sample.labels.row]
    order = np.random.default_rng(seed).permutation(len(taken))
    rng = np.random.default_rng([seed, int(taken.sum())])
    open_ = [each for each in claim if each.support < ENOUGH]
    sources = [_useful_rows(sample, each.comparison, taken, order) for each in open_]
    weights = np.array([each.doubt**2 + 1e-12 for each in open_])
    rows: list[int] = []
    while len(rows) < count and weights.any():
        chosen = rng.choice(len(weights), p=weights / weights.sum())
        if (row := next(sources[chosen], None)) is None:
            weights[chosen] = 0
        else:
            taken[row] = True
            rows.append(row)
    return sample.labels.row[rows]


def _useful_rows(
    sample: Sample, comparison: Comparison, taken: Bools, order: Ints
) -> Iterator[int]:
    """One row a task: between the two themselves and, when those run out, against others."""
    outcomes, judged = sample.outcomes, sample.labels.judged
    own, rival = comparison.candidate, comparison.rival
    of_own, of_rival = (
        ((outcomes.first == each) | (outcomes.second == each)) & judged for each in (own, rival)
    )

    def unused(rows: Ints, used: set[int]) -> Iterator[int]:
        for row in map(int, rows[np.argsort(order[rows])]):
            if not taken[row] and (task := int(outcomes.task[row])) not in used:
                used.add(task)
                yield row

    direct = of_own & of_rival
    yield from unused(np.flatnonzero(direct), set(outcomes.task[direct & taken].tolist()))
    if not comparison.by_rating:
        return

    used = set(outcomes.task[(of_own | of_rival) & taken].tolist())
    sides = [np.flatnonzero(each & ~direct) for each in (of_own, of_rival)]
    thirds = [sample.opponents(rows, each) for rows, each in zip(sides, (own, rival), strict=True)]
    have = np.array(
        [
            np.bincount(t[taken[r]], minlength=outcomes.candidates)
            for r, t in zip(sides, thirds, strict=True)
        ]
    )
    room = np.minimum(sample.totals.judged[own], sample.totals.judged[rival])
    sources: dict[tuple[int, int], Iterator[int]] = {}
    while room.any():
        # The third candidate whose pairs are least used, and of its two sides the one that lags.
        third = int(
            np.argmin(np.where(room > 0, (have.min(axis=0) + 1) / np.maximum(room, 1), np.inf))
        )
        side = int(have[1, third] < have[0, third])
        if (side, third) not in sources:
            sources[side, third] = unused(sides[side][thirds[side] == third], used)
        if (row := next(sources[side, third], None)) is None:
            room[third] = 0
        else:
            have[side, third] += 1
            yield row
