import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pairwise.checks.anchor_accuracy import FALLS_BY_NOISE
from pairwise.checks.exact_tests import binomial_tail, combined, fisher_tail
from pairwise.checks.repeated_pairs import SHIFTS_BY_NOISE


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 3000), st.floats(0.01, 0.99))
def test_tails_match_scipy(some, other, more, chance):
    expected = stats.binom.sf(some - 1, some + more, chance)
    assert binomial_tail(some, some + more, chance) == pytest.approx(expected)
    table = [[some, 40 - some], [other, 40 - other]]
    assert fisher_tail(some, other, 40) == pytest.approx(stats.fisher_exact(table, "greater")[1])
    assert combined(chance, 0.2) == pytest.approx(stats.combine_pvalues([chance, 0.2])[1])


def test_no_level_of_noise_exceeds_the_shares_that_the_checks_allow_for():
    p = np.linspace(0.001, 0.999, 999)
    q = 1 - p
    assert (p * q**3 / (1 - p**2)).max() <= FALLS_BY_NOISE
    for earlier, allowed in SHIFTS_BY_NOISE.items():
        shifts = p**earlier * q**3 + q**earlier * p**3
        disagreements = 1 - p ** (earlier + 1) - q ** (earlier + 1)
        assert (shifts / disagreements).max() <= allowed + 1e-12
