"""Small runs of the simulations in benchmarks/, with tolerances for their size."""

import numpy as np
import pytest

from benchmarks.interval_coverage import coverage, pairings_of
from benchmarks.simulation import World, frame_of, worlds
from benchmarks.sparse_schedule import errors, full_and_quarters
from pairwise.ranking.rank import rank_outcomes


@pytest.mark.parametrize(
    ("schedule", "candidates", "tasks", "world"),
    [
        ("round_robin", 2, 13, "lopsided"),
        ("round_robin", 20, 50, "plain"),
        ("incumbent", 8, 50, "ties"),
        ("sparse", 20, 13, "lopsided"),
        ("sparse", 20, 50, "position"),
    ],
)
def test_intervals_cover_the_truth(schedule, candidates, tasks, world):
    pairings = pairings_of(schedule, candidates, tasks)
    share, narrowest = coverage(worlds(candidates)[world], schedule, pairings, 1200 // candidates)
    assert 0.93 <= share <= (0.97 if tasks >= 50 else 1)
    assert narrowest > 0


def test_among_equals_rank_ranges_and_leaders_are_rarely_wrong():
    world, pairings = World(np.zeros(8)), pairings_of("round_robin", 8, 30)
    rng = np.random.default_rng(0)
    rankings = [rank_outcomes(frame_of(pairings, world.play(pairings, rng))) for _ in range(100)]
    assert sum(any(s.best_rank > 1 for s in r.ranking) for r in rankings) <= 5
    assert sum(r.leader.separated for r in rankings) <= 5


def test_a_quarter_of_the_calls_costs_little_if_spread_over_tasks():
    full, sparse, fewer_tasks = errors(worlds(20)["plain"], full_and_quarters(), runs=25)
    assert sparse <= 1.25 * full < fewer_tasks
