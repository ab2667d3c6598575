"""Whether a judge's verdicts on a batch carry any information. Those that do not name no leader."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from pairwise.checks.exact_tests import binomial_tail

FEWEST_PAIRS = 10
_NEARLY_ALL = 0.9
_RISK = 0.01
_WEAK_KAPPA = 0.3
"""Above this, a small batch gets the benefit of the doubt."""


def why_uninformative(scores: Sequence[tuple[float, float]]) -> str | None:
    """For each pair that differs, `scores` has that of the output shown first, in each order."""
    pairs = len(scores)
    if pairs < FEWEST_PAIRS:
        return None
    shares = {score: n / (2 * pairs) for score, n in Counter(chain(*scores)).items()}
    agreed = [straight for straight, swapped in scores if straight + swapped == 1]
    decided = sum(score != 0.5 for score in agreed)
    if shares.get(0.5, 0) >= _NEARLY_ALL and decided <= pairs / 20:
        return f"said tie in {shares[0.5]:.0%} of its verdicts on {pairs:,} pairs that differ"
    # Chance allows for the judge's taste for a position, and for ties.
    chance = sum(share * shares.get(1 - score, 0) for score, share in shares.items())
    kappa = (len(agreed) / pairs - chance) / (1 - chance)
    if kappa > _WEAK_KAPPA or (chance and binomial_tail(len(agreed), pairs, chance) <= _RISK):
        return None
    return (
        f"gave the same answer in both orders on {len(agreed):,} of {pairs:,} pairs, "
        "which is no more than chance"
    )
