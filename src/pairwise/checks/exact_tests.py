"""Exact one-sided tests on small counts. They spare every run the import of scipy.stats."""

from math import comb, exp, lgamma, log

FALSE_ALARM = 0.001
"""What one look may risk. A batch takes a handful, and has to stay under 1% in all."""


def binomial_tail(successes: int, trials: int, chance: float) -> float:
    """The probability of at least that many successes."""
    if successes <= 0:
        return 1.0
    log_ways = lgamma(trials + 1)
    terms = (
        log_ways - lgamma(k + 1) - lgamma(trials - k + 1)
        + k * log(chance) + (trials - k) * log(1 - chance)
        for k in range(successes, trials + 1)
    )  # fmt: skip
    return min(1.0, sum(map(exp, terms)))


def fisher_tail(misses: int, control_misses: int, calls: int) -> float:
    """Fisher's test that the first of two groups, of `calls` each, misses more often."""
    total = misses + control_misses
    ways = sum(comb(calls, k) * comb(calls, total - k) for k in range(misses, total + 1))
    return ways / comb(2 * calls, total)


def combined(first: float, second: float) -> float:
    """One p-value from two independent ones, by Fisher's method."""
    product = first * second
    return product * (1 - log(product)) if product else 0.0
