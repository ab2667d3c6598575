"""Whether people confirm or refute a claim, by a test that may be looked at after every label.

Each task gives one score. A bettor stakes a fixed share of their wealth on each score lying above
the claim's threshold. If the claim is false, no bettor expects to gain, so the mean wealth of
several reaches 40 times its start at most once in 40, at any time (Ville's inequality; see
Waudby-Smith and Ramdas, arXiv:2010.09686). Fixed shares make the order of the labels irrelevant.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from pairwise.ranking.intervals import ALPHA, Floats, Ints
from pairwise.ranking.people.sample import Sample

ENOUGH = math.log(2 / ALPHA)
"""The log of the wealth that decides. The judge chose the claim's direction from the same tasks,
so each direction gets half of the 5%."""
_ENOUGH_AGAINST_JUDGE = math.log(100)
"""This second way to a refutation adds a risk of 1% to the 2.5% of the first."""
_STAKES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.55, 0.7])
_STANDARD_ERRORS = math.sqrt(2 * ENOUGH)
"""How far from its threshold a mean lies when the best of the bettors reaches `ENOUGH`."""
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
    support: float
    """The log of the wealth from betting on the comparison. Infinite if verifiers settle it."""
    opposition: float
    doubt: float
    """The forecast chance that the comparison is false."""
    more_labels: float
    """The forecast of those that would settle it."""
    within_reach: bool = True
    """That many pairs are left."""


class _Scores(NamedTuple):
    """Each has a mean above the threshold only if the comparison is true."""

    value: Floats
    least: Floats
    most: Floats
    error: Floats
    """The standard error of what verifiers add to it."""


def weigh(sample: Sample, comparison: Comparison) -> Evidence:
    own, rival, _, above, by_rating = comparison
    least, most, error = _bounds(sample, own, rival)
    if least - _STANDARD_ERRORS * error > above:
        return Evidence(comparison, math.inf, -math.inf, doubt=0, more_labels=0)

    rows = sample.labelled_with(own)
    rows = rows[sample.opponents(rows, own) == rival]
    tasks, means = _task_means(sample, rows, sample.human_scores(rows, own))
    direct = least + (most - least) * means
    scores = _Scores(direct, *(np.full(len(direct), each) for each in (least, most, error)))
    if by_rating:
        indirect = _against_third_candidates(sample, own, rival, tasks)
        scores = _Scores(*map(np.concatenate, zip(scores, indirect, strict=True)))
    shift = _allowance_for_verifiers(scores)
    support = _log_wealth(scores.value - above - shift, above + shift - scores.least)
    opposition = _log_wealth(above - shift - scores.value, scores.most - above + shift)
    forecast = _forecast(sample, comparison, scores, len(direct), support, opposition)
    return Evidence(comparison, support, opposition, *forecast)


def is_confirmed(evidence: Sequence[Evidence]) -> bool:
    """It takes every comparison, so their number needs no correction."""
    return all(each.support >= ENOUGH for each in evidence)


def is_refuted(evidence: Sequence[Evidence]) -> bool:
    """Any one will do, so they share the risk: half goes to the first, a sixth to the second."""
    place = np.arange(1, len(evidence) + 1)
    shares = 1 / place / np.where(place < len(evidence), place + 1, 1)
    return bool(np.logaddexp.reduce(np.log(shares) + [e.opposition for e in evidence]) >= ENOUGH)


def is_worse_than_chance(sample: Sample) -> bool:
    """People choose against the judge more often than with it. Every label bears on this."""
    rows = sample.labelled
    alike = 2 * (sample.labels.human[rows] - 0.5) * (sample.outcomes.score[rows] - 0.5)
    _, means = _task_means(sample, rows, alike)
    return _log_wealth(-means, np.full(len(means), 0.5)) >= _ENOUGH_AGAINST_JUDGE


def labels_to_settle(evidence: Sequence[Evidence]) -> tuple[int, bool]:
    """A forecast from the win rates so far, and whether that many pairs are left."""
    needed = [each for each in evidence if each.support < ENOUGH]
    if against := [each for each in evidence if each.doubt > 0.5]:
        needed = [min(against, key=lambda each: each.more_labels)]
    more = max(math.ceil(sum(each.more_labels for each in needed)), 1)
    return round(more, min(2 - len(str(more)), 0)), all(each.within_reach for each in needed)


def _task_means(sample: Sample, rows: Ints, values: Floats) -> tuple[Ints, Floats]:
    tasks, position = np.unique(sample.outcomes.task[rows], return_inverse=True)
    return tasks, np.bincount(position, values) / np.bincount(position)


def _bounds(sample: Sample, own: int, others: int | Ints) -> tuple[Floats, Floats, Floats]:
    """The win rates if people gave `own` none of the judged pairs or all, and their error."""
    totals = sample.totals
    pairs = np.maximum(totals.pairs[own, others], 1)
    least = totals.verifier_score[own, others] / pairs
    error = np.sqrt(totals.verifier_scatter[own, others]) / pairs
    return least, least + totals.judged[own, others] / pairs, error


def _allowance_for_verifiers(scores: _Scores) -> float:
    """On other tasks verifiers would find otherwise, so the threshold moves by what that adds."""
    if not scores.error.any():
        return 0
    of_labels = (scores.most - scores.least).mean() / 2 / math.sqrt(len(scores.value))
    return float(_STANDARD_ERRORS * (math.hypot(of_labels, scores.error.mean()) - of_labels))


def _against_third_candidates(sample: Sample, own: int, rival: int, used: Ints) -> _Scores:
    """Each score sets labels of `own` against a third candidate beside `rival`'s against the same.

    The better of two does better against any third, so the mean is over one half only if `own` is
    the better. Matching the labels by opponent makes their chances of being drawn irrelevant.
    """
    rows = np.concatenate([sample.labelled_with(own), sample.labelled_with(rival)])
    side = np.where(np.arange(len(rows)) < len(sample.labelled_with(own)), own, rival)
    task = sample.outcomes.task[rows]
    # One row for each task that has no direct label, chosen by a hash of its place.
    order = np.argsort(rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
    order = order[~np.isin(task[order], used)]
    order = order[np.sort(np.unique(task[order], return_index=True)[1])]
    rows, side = rows[order], side[order]

    count, is_rival = sample.outcomes.candidates, side == rival
    third = (sample.outcomes.first[rows] + sample.outcomes.second[rows] - side).astype(np.intp)
    match = 2 * third + is_rival
    matched = np.bincount(match, minlength=2 * count).reshape(count, 2).min(axis=1)
    # The side with more labels is dealt round into as many groups as the other has labels.
    dealt = np.empty(len(rows), dtype=np.intp)
    dealt[np.argsort(match, kind="stable")] = np.arange(len(rows))
    keep = matched[third] > 0
    slot = (np.cumsum(matched) - matched)[third] + dealt % np.maximum(matched[third], 1)
    slot = (2 * slot + is_rival)[keep]
    human = np.abs((sample.outcomes.second[rows] == side) - sample.labels.human[rows])[keep]
    own_mean, rival_mean = (np.bincount(slot, human) / np.bincount(slot)).reshape(-1, 2).T

    thirds = np.repeat(np.arange(count), matched)
    own_least, own_most, own_error = _bounds(sample, own, thirds)
    least, most, error = _bounds(sample, rival, thirds)
    gap = own_least + (own_most - own_least) * own_mean - least - (most - least) * rival_mean
    lowest, highest = own_least - most, own_most - least
    return _Scores((1 + gap) / 2, (1 + lowest) / 2, (1 + highest) / 2, (own_error + error) / 2)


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
) -> tuple[float, float, bool]:
    """The last three fields of `Evidence`."""
    own, rival, expected, above, by_rating = comparison
    gain, judged = scores.value - above, sample.totals.judged
    width = float((scores.most - scores.least).mean()) if len(gain) else 1
    # An indirect score has half the mean and half the variance of a direct one.
    weight = (len(gain) + direct) / 2 + _PRIOR_TASKS
    margin = (gain.sum() + _PRIOR_TASKS * (expected - above)) / weight
    square = max((gain @ gain + _PRIOR_TASKS * width**2 / 5) / weight, margin**2, 1e-9)
    doubt = float(ndtr(-margin / math.sqrt(square / weight)))

    lacking = max(ENOUGH - (support if margin > 0 else opposition), 0)
    # At the start, the mean of the bettors trails the best of them by about this much.
    lacking += 0.8 * min(lacking / ENOUGH, 1)
    # A margin under half its standard error says nothing of how small the true one is.
    more = lacking / min(max(margin**2 / square, 1 / weight / 4) / 2, math.log1p(_STAKES[-1]))
    left = judged[own, rival] - direct
    if more > left and by_rating:
        more = left + _INDIRECT_LABELS * (more - left)
        left += 2 * (np.minimum(judged[own], judged[rival]).sum() - (len(gain) - direct))
    # A task counts once, however many pairs it has.
    left = min(left, sample.tasks - len(gain))
    return doubt, more, bool(more <= left)
