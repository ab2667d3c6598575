import random

import pytest

from pairwise.checks.uninformative import why_uninformative

AGREED, FIRST, TIED = [(1, 0), (0, 1)], [(1, 1)], [(0.5, 0.5)]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        (FIRST * 30, "on 0 of 30 pairs"),
        (TIED * 30, "tie in 100%"),
        (TIED * 97 + AGREED, "tie in 98%"),
        (AGREED * 7 + FIRST * 21 + AGREED[:1], "on 15 of 36 pairs"),
    ],
)
def test_verdicts_that_carry_nothing_are_said_to(scores, words):
    assert words in why_uninformative(scores)


@pytest.mark.parametrize(
    "scores", [AGREED * 5, AGREED[:1] * 30, AGREED * 5 + TIED * 40, AGREED * 400 + FIRST * 1000]
)
def test_ties_or_a_taste_for_a_position_do_not_hide_real_verdicts(scores):
    assert why_uninformative(scores) is None


def test_too_few_pairs_prove_nothing():
    assert why_uninformative(FIRST * 9) is None


@pytest.mark.parametrize("first", [0.5, 0.8])
def test_coin_is_nearly_always_found_out(first):
    rng = random.Random(0)
    batches = (
        [(rng.random() < first, rng.random() < first) for _ in range(100)] for _ in range(200)
    )
    assert sum(why_uninformative(scores) is None for scores in batches) <= 4
