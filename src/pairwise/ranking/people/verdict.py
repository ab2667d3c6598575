"""Whether people confirm or refute a claim, by a test that may be looked at after every label.

Each task gives one score. A bettor stakes a fixed share of their wealth on each score lying above
the claim's threshold. If the claim is false, no bettor expects to gain, so the mean wealth of
several reaches 40 times its start at most once in 40, at any time (Ville's inequality; see
Waudby-Smith and Ramdas, arXiv:2010.09686). Fixed shares make the order of the labels irrelevant.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from pairwise.ranking.intervals import ALPHA, Floats, Ints
from pairwise.ranking.people.sample import Sample

PeopleVerdict = Literal["confirmed", "refuted", "undecided"]

ENOUGH = math.log(2 / ALPHA)
"""The log of the wealth that decides. The judge chose the claim's direction from the same tasks,
so each direction gets half of the 5%."""
_STAKES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.55, 0.7])
_PRIOR_TASKS = 10
"""What the judge's own win rate is worth in a forecast. It never enters a verdict."""
_INDIRECT_LABELS = 4
"""Two labels against a third candidate tell half as much as one between the two themselves."""


class Comparison(NamedTuple):
    """People give `candidate` a win rate over `above` against `rival`. A claim is one or more."""

    candidate: int
    rival: int
    expected: float
    """The win rate according to the judge."""
    above: float = 0.5
    by_rating: bool = False
    """It is about which is rated higher, so results against the same third candidates count too."""


class Evidence(NamedTuple):
    """What the labels so far say of one comparison."""

    comparison: Comparison
    tasks: int
    support: float
    """The log of the wealth from betting on the comparison. Infinite if verifiers settle it."""
    opposition: float
    doubt: float
    """The forecast chance that the comparison is false."""
    more_labels: float
    """The forecast of those that would settle it. Infinite if the batch has too few pairs."""


class _Scores(NamedTuple):
    """Each has a mean above the threshold only if the comparison is true."""

    value: Floats
    least: Floats
    most: Floats


def lead_claim(strengths: Floats) -> list[Comparison]:
    """The claim that the candidate with the highest of the judge's `strengths` leads."""
    leader, *rivals = map(int, np.argsort(-strengths, kind="stable"))
    return [
        Comparison(
            leader, rival, expit(strengths[leader] - strengths[rival]), by_rating=len(rivals) > 1
        )
        for rival in rivals
    ]


def weigh(sample: Sample, comparison: Comparison) -> Evidence:
    own, rival, _, above, by_rating = comparison
    least, most = _bounds(sample, own, np.array([rival]))
    if sample.totals.pairs[own, rival] and not by_rating and not least[0] <= above < most[0]:
        sign = 1 if least[0] > above else -1
        return Evidence(comparison, 0, sign * math.inf, -sign * math.inf, float(sign < 0), 0)

    rows = sample.labelled_with(own)
    rows = rows[sample.opponents(rows, own) == rival]
    tasks, position = np.unique(sample.outcomes.task[rows], return_inverse=True)
    means = np.bincount(position, sample.human_scores(rows, own)) / np.bincount(position)
    direct = least + (most - least) * means
    scores = _Scores(direct, *(np.repeat(bound, len(direct)) for bound in (least, most)))
    if by_rating:
        indirect = _against_third_candidates(sample, own, rival, tasks)
        scores = _Scores(*map(np.concatenate, zip(scores, indirect, strict=True)))
    support = _log_wealth(scores.value - above, above - scores.least)
    opposition = _log_wealth(above - scores.value, scores.most - above)
    forecast = _forecast(sample, comparison, scores, len(direct), support, opposition)
    return Evidence(comparison, len(scores.value), support, opposition, *forecast)


def verdict_on(claim: Sequence[Evidence]) -> PeopleVerdict:
    """`claim` has the comparisons in the order of the judge's doubt, the closest first.

    To confirm takes all of them, which needs no correction. To refute takes any one, so they share
    the risk: half of it goes to the first.
    """
    place = np.arange(1, len(claim) + 1)
    shares = 1 / place / np.where(place < len(claim), place + 1, 1)
    if np.logaddexp.reduce(np.log(shares) + [each.opposition for each in claim]) >= ENOUGH:
        return "refuted"
    return "confirmed" if all(each.support >= ENOUGH for each in claim) else "undecided"


def labels_to_settle(claim: Sequence[Evidence]) -> int | None:
    """A forecast, from the win rates so far. None if the batch's pairs are unlikely to do."""
    against = [each.more_labels for each in claim if each.doubt > 0.5]
    more = min(against) if against else sum(e.more_labels for e in claim if e.support < ENOUGH)
    return None if math.isinf(more) else max(math.ceil(more), 1)


def _bounds(sample: Sample, own: int, others: Ints) -> tuple[Floats, Floats]:
    """The win rates against `others` if people gave `own` none of the judged pairs, or all."""
    totals = sample.totals
    pairs = np.maximum(totals.pairs[own, others], 1)
    least = totals.verifier_score[own, others] / pairs
    return least, least + totals.judged[own, others] / pairs


def _against_third_candidates(sample: Sample, own: int, rival: int, used: Ints) -> _Scores:
    """Each score sets labels of `own` against a third candidate beside `rival`'s against the same.

    The better of two does better against any third, so the mean is over one half only if `own` is
    the better. Matching the labels by opponent makes their chances of being drawn irrelevant.
    """
    rows = np.concatenate([sample.labelled_with(own), sample.labelled_with(rival)])
    side = np.where(np.arange(len(rows)) < len(sample.labelled_with(own)), own, rival)
    task = sample.outcomes.task[rows]
    # One row for each task that has no direct label, chosen without regard to the rows' order.
    order = np.argsort(rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
    order = order[~np.isin(task[order], used)]
    order = order[np.sort(np.unique(task[order], return_index=True)[1])]
    rows, side = rows[order], side[order]

    count, is_rival = sample.outcomes.candidates, side == rival
    third = (sample.outcomes.first[rows] + sample.outcomes.second[rows] - side).astype(np.intp)
    match = 2 * third + is_rival
    sizes = np.bincount(match, minlength=2 * count)
    matched = sizes.reshape(count, 2).min(axis=1)
    # The side with more labels is dealt round into as many groups as the other has labels.
    dealt = np.empty(len(rows), dtype=np.intp)
    dealt[np.argsort(match, kind="stable")] = np.arange(len(rows))
    keep = matched[third] > 0
    slot = (np.cumsum(matched) - matched)[third] + dealt % np.maximum(matched[third], 1)
    slot = (2 * slot + is_rival)[keep]
    human = np.abs((sample.outcomes.second[rows] == side) - sample.labels.human[rows])[keep]
    own_mean, rival_mean = (np.bincount(slot, human) / np.bincount(slot)).reshape(-1, 2).T

    thirds = np.repeat(np.arange(count), matched)
    (own_least, own_most), (least, most) = (_bounds(sample, each, thirds) for each in (own, rival))
    gap = own_least + (own_most - own_least) * own_mean - least - (most - least) * rival_mean
    return _Scores((1 + gap) / 2, (1 + own_least - most) / 2, (1 + own_most - least) / 2)


def _log_wealth(gain: Floats, most_lost: Floats) -> float:
    """Where verifiers leave little or nothing to lose, the stake is bounded all the same."""
    returns = gain / np.maximum(most_lost, 0.01)
    wealth = np.log1p(np.outer(_STAKES, returns)).sum(axis=1)
    return float(np.logaddexp.reduce(wealth)) - math.log(len(_STAKES))


def _forecast(
    sample: Sample,
    comparison: Comparison,
    scores: _Scores,
    direct: int,
    support: float,
    opposition: float,
) -> tuple[float, float]:
    """The chance that the comparison is false, and the labels that would settle it."""
    own, rival, expected, above, by_rating = comparison
    gain, judged = scores.value - above, sample.totals.judged
    width = float((scores.most - scores.least).mean()) if len(gain) else 1
    # An indirect score has half the mean and half the variance of a direct one.
    weight = (len(gain) + direct) / 2 + _PRIOR_TASKS
    margin = (gain.sum() + _PRIOR_TASKS * (expected - above)) / weight
    square = max((gain @ gain + _PRIOR_TASKS * width**2 / 5) / weight, margin**2, 1e-9)
    doubt = float(ndtr(-margin / math.sqrt(square / weight)))

    lacking = ENOUGH - (support if margin > 0 else opposition)
    # At the start, the mean of the bettors trails the best of them by about this much.
    lacking += 0.8 * max(lacking, 0) / ENOUGH if lacking <= ENOUGH else 0.8
    growth = min(margin**2 / square / 2, math.log1p(_STAKES[-1]))
    more = lacking / growth if growth else math.inf
    left = judged[own, rival] - direct
    if more > left and by_rating:
        more = left + _INDIRECT_LABELS * (more - left)
        left += 2 * (np.minimum(judged[own], judged[rival]).sum() - (len(gain) - direct))
    return doubt, more if more <= left else math.inf
