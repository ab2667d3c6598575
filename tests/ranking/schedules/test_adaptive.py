import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.adaptive_schedule import play
from benchmarks.simulation import frame_of, leaders_ahead
from pairwise.ranking.rank import rank_outcomes
from pairwise.ranking.schedules.adaptive import AdaptiveSchedule


def run(judge, candidates, unit_tasks, **options):
    schedule = AdaptiveSchedule([f"c{i:02}" for i in range(candidates)], unit_tasks, **options)
    asked = []
    while pairings := schedule.next_round():
        asked += pairings
        schedule.record({pairing: judge(*pairing) for pairing in pairings})
    assert len(asked) <= schedule.max_pairs
    return schedule.result(), asked


def tasks(count):
    return [f"t{i}" for i in range(count)]


def lower_index_wins(unit, left, right):
    return float(left < right)


def test_a_leader_100_points_ahead_is_found_for_a_tenth_of_the_calls():
    world = leaders_ahead(20, 100)
    winners = [play(world, 200, seed, max_pairs=3800).winner for seed in range(30)]
    assert set(winners) <= {"c00", None}
    assert winners.count("c00") >= 24


def test_equals_rarely_yield_a_winner_despite_the_repeated_looks():
    world = leaders_ahead(2, 0, leaders=2)
    assert sum(play(world, 200, seed).winner is not None for seed in range(100)) <= 5


def test_a_clear_winner_stops_the_schedule_early():
    result, asked = run(lower_index_wins, 5, tasks(1000))
    assert (result.winner, result.stopped, result.pairs) == ("c00", "settled", len(asked))
    assert {drop.candidate for drop in result.dropped} == {"c01", "c02", "c03", "c04"}
    assert len(asked) < 300


def test_many_trials_of_few_tasks_settle_nothing():
    result, _ = run(lower_index_wins, 2, tasks(3) * 100)
    assert (result.winner, result.stopped) == (None, "out_of_tasks")


def test_every_task_is_tried_before_any_is_repeated():
    unit_tasks = sorted(tasks(40) * 3)
    result, asked = run(lambda *_: 0.5, 2, unit_tasks, max_pairs=40)
    assert len({unit_tasks[unit] for unit, _, _ in asked}) == 40
    assert result.stopped == "out_of_budget"


def test_a_candidate_whose_pairs_all_fail_is_not_beaten():
    result, _ = run(lambda u, a, b: None if 2 in (a, b) else float(a < b), 3, tasks(100))
    assert (result.winner, result.contenders) == (None, ("c00", "c02"))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    candidates=st.integers(2, 6),
    units=st.integers(1, 40),
    max_pairs=st.none() | st.integers(5, 150),
    absent=st.sampled_from([0, 0.3, 1]),
    seed=st.integers(0, 100),
)
def test_it_replays_and_keeps_its_bounds_through_gaps_and_failures(
    candidates, units, max_pairs, absent, seed
):
    rng = np.random.default_rng(seed)
    present = rng.random((units, candidates)) >= absent
    scores = rng.choice(np.array([0, 0.5, 1, 1, None]), (units, candidates, candidates))
    options = {"seed": seed, "max_pairs": max_pairs, "available": lambda *at: present[at]}

    result, asked = run(lambda *at: scores[at], candidates, tasks(units), **options)

    assert (result, asked) == run(lambda *at: scores[at], candidates, tasks(units), **options)
    assert len({(unit, frozenset(pair)) for unit, *pair in asked}) == len(asked)
    assert len(asked) <= (max_pairs or len(asked))
    assert all(present[unit, a] and present[unit, b] for unit, a, b in asked)
    assert len(result.contenders) + len(result.dropped) == candidates


def test_the_leader_sentence_follows_the_schedule_not_the_ordinary_interval():
    def judge(unit, left, right):
        return float((unit < 15) == (left < right))

    result, asked = run(judge, 2, tasks(20))
    table = frame_of(np.array(asked), np.array([judge(*pairing) for pairing in asked]))
    ranking = rank_outcomes(table, adaptive=result)

    assert rank_outcomes(table).leader.separated
    assert result.winner is None
    assert not ranking.leader.separated
    assert ranking.summary.startswith("No clear winner: c00 had not beaten c01")
    assert [warning.kind for warning in ranking.warnings] == ["adaptive"]
