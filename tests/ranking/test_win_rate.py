import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest

from pairwise.ranking.rank import rank_outcomes
from pairwise.ranking.uncertainty import POINTS
from pairwise.ranking.win_rate import detectable_margin, mean_score


def duel(scores, trials=1):
    tasks = [str(i // trials) for i in range(len(scores))]
    score = pl.Series(scores, dtype=pl.Float64)
    return pl.DataFrame({"task": tasks, "left": "new", "right": "old", "score": score})


@pytest.mark.parametrize("wins", [0, 12, 200, 330, 400])
@pytest.mark.parametrize("confidence", [0.9, 0.99])
def test_plain_wins_and_losses_get_wilsons_interval(wins, confidence):
    found = mean_score(duel([1] * wins + [0] * (400 - wins)), confidence=confidence)
    wilson = binomtest(wins, 400).proportion_ci(confidence, method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(wilson), abs=0.001)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from([0, 0.25, 0.5, 0.75, 1]), min_size=6, max_size=40))
def test_the_win_rate_the_ratings_and_the_leader_tell_one_story(scores):
    table = duel(scores, trials=2)
    ranking = rank_outcomes(table)
    first = ranking.ranking[0]
    new, old = mean_score(table), mean_score(table.with_columns(score=1 - pl.col("score")))
    rate, other = (new, old) if first.candidate == "new" else (old, new)
    assert rate.low == pytest.approx(expit(2 * (first.low - 1000) / POINTS), abs=1e-4)
    assert ranking.leader.separated == (rate.low > 0.5)
    assert other.high == pytest.approx(1 - rate.low, abs=1e-5)


def test_the_detectable_margin_is_detected_four_times_in_five():
    margin, rng = detectable_margin(150), np.random.default_rng(0)
    runs = [mean_score(duel(rng.random(150) < 0.5 + margin)) for _ in range(250)]
    assert np.mean([run.low > 0.5 for run in runs]) == pytest.approx(0.8, abs=0.07)


def test_ties_lower_the_spread_and_so_the_tasks_needed():
    spread = mean_score(duel([0.5] * 300 + [0, 1] * 50)).spread
    assert spread == pytest.approx(0.25, abs=0.005)
    assert detectable_margin(100, spread=spread) < detectable_margin(300)
