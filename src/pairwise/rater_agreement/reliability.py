"""Chance-corrected agreement between raters."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction

import numpy as np

Counts = Sequence[Sequence[int]]
"""A square confusion table."""

_DRAWS = 10_000


def cohen_kappa(table: Counts) -> float | None:
    """Cohen (1960). Undefined when both raters gave one and the same label throughout."""
    total = sum(map(sum, table))
    agreed = sum(row[index] for index, row in enumerate(table))
    columns = map(sum, zip(*table, strict=True))
    by_chance = sum(sum(row) * column for row, column in zip(table, columns, strict=True))
    if by_chance == total * total:
        return None
    return (total * agreed - by_chance) / (total * total - by_chance)


def kappa_interval(table: Counts) -> tuple[float, float] | None:
    """A 95% interval, from Dirichlet draws of the table with one row's worth of prior.

    The usual standard error is zero when raters agree throughout, however few the rows.
    """
    kappa = cohen_kappa(table)
    if kappa is None:
        return None
    counts = np.array(table, dtype=float)
    used = counts.sum(axis=0) + counts.sum(axis=1) > 0
    counts = counts[used][:, used]
    weights = counts.ravel() + 1 / counts.size
    shares = np.random.default_rng(0).dirichlet(weights, _DRAWS).reshape(_DRAWS, *counts.shape)
    agreed = np.trace(shares, axis1=1, axis2=2)
    by_chance = (shares.sum(axis=1) * shares.sum(axis=2)).sum(axis=1)
    low, high = np.quantile((agreed - by_chance) / (1 - by_chance), [0.025, 0.975])
    return min(float(low), kappa), max(float(high), kappa)


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Nominal alpha, from the labels that each unit was given by however many raters.

    Undefined when the units with two labels or more hold only one label between them.
    """
    totals: Counter[Hashable] = Counter()
    unlike_pairs: Counter[int] = Counter()  # by the number of labels in the unit
    for labels in units:
        if len(labels) > 1:
            counts = Counter(labels)
            totals.update(counts)
            unlike_pairs[len(labels)] += _unlike(counts)
    if not (expected := _unlike(totals)):
        return None
    observed = sum(Fraction(pairs, size - 1) for size, pairs in unlike_pairs.items())
    return float(1 - (totals.total() - 1) * observed / expected)


def _unlike(counts: Counter[Hashable]) -> int:
    """Ordered pairs of labels that differ."""
    return counts.total() ** 2 - sum(count * count for count in counts.values())
