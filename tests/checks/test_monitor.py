from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.checks.approval import new_baseline, regression_check
from tests.checks.fakes import (
    Judge,
    differs_on_real_pairs,
    fired,
    long_pair,
    make_anchors,
    make_monitor,
    misses,
    pair_questions,
    run_batch,
    verdict,
)

ANCHORS = make_anchors(critical=range(5))


def check_calls(judge):
    return len(judge.asked) - judge.calls("pair")


@pytest.fixture(scope="module")
def baseline():
    return run_batch(ANCHORS, Judge(noise=0.05), pairs=800)[0].baseline()


def test_noisy_healthy_judge_is_not_quarantined(baseline):
    for seed in range(30):
        judge = Judge(noise=0.05, seed=seed)
        monitor, _ = run_batch(ANCHORS, judge, baseline if seed % 2 else None, pairs=200)
        assert fired(monitor) == []


def test_judge_that_breaks_halfway_stops_the_spending():
    monitor, sent = run_batch(ANCHORS, Judge(), pairs=400, halfway=Judge(noise=0.5))
    health = monitor.report()
    assert fired(monitor) == [("floor", "during")]
    assert 200 < sent == health.alarms[0].after_pairs < 300
    assert health.pairs_at_last_pass == 0
    assert health.anchors == health.stages[-1].score != health.stages[0].score


def test_light_close_of_a_small_batch_becomes_a_full_one_when_anchors_fail():
    monitor, _ = run_batch(make_anchors(20), Judge(), halfway=Judge(noise=0.5))
    assert fired(monitor) == [("floor", "closing")]


def test_light_close_asks_the_critical_anchors():
    monitor, _ = run_batch(make_anchors(critical=[7]), Judge(), halfway=Judge(misses("a7")))
    assert fired(monitor) == [("critical", "closing")]


def test_passing_misses_of_interleaved_anchors_cost_only_a_light_check():
    twice = iter([True, True])
    judge = Judge(lambda question: question.purpose == "sentinel" and next(twice, False))
    monitor, sent = run_batch(ANCHORS, judge, pairs=80)
    assert (sent, fired(monitor)) == (80, [])
    assert check_calls(judge) == monitor.plan().calls + 10


def test_change_that_anchors_miss_is_caught_before_the_batch(baseline):
    monitor, sent = run_batch(ANCHORS, Judge(differs_on_real_pairs, 0.05), baseline, pairs=400)
    assert (sent, fired(monitor)) == (0, [("sample", "opening")])
    assert "since an earlier run" in monitor.report().alarms[0].message


@pytest.mark.parametrize("pairs", [60, 200, 1000])
def test_first_batch_catches_such_a_change_with_its_own_earliest_pairs(pairs):
    monitor, _ = run_batch(ANCHORS, Judge(), pairs=pairs, halfway=Judge(differs_on_real_pairs))
    assert fired(monitor) == [("sample", "closing")]
    assert all(int(e.subject[1:]) % 3 == 0 for e in monitor.report().alarms[0].evidence)


def test_judge_that_wavers_on_real_pairs_is_allowed_its_own_noise():
    for seed in range(10):
        judge = Judge(seed=seed)
        judge.wrong = lambda q, rng=judge.rng: "Real" in q.pair.task and rng.random() < 0.35
        first, _ = run_batch(ANCHORS, judge, pairs=800 if seed % 2 else 100)
        second, _ = run_batch(ANCHORS, judge, first.baseline(), pairs=100)
        assert fired(first) == fired(second) == []


@pytest.mark.parametrize(
    ("judge", "alarms"), [(Judge(), []), (Judge(differs_on_real_pairs), [("sample", "opening")])]
)
def test_resumed_batch_compares_the_judge_with_its_stored_verdicts(judge, alarms):
    monitor = make_monitor(ANCHORS, pairs=1000)
    for n in range(300):
        for question in pair_questions(n):
            monitor.observe(question, Judge().reply(question))
    monitor.open(judge)
    assert fired(monitor) == alarms
    assert monitor.interleave(301) == []


def test_small_batch_costs_about_twenty_calls_after_the_anchors():
    judge = Judge()
    run_batch(make_anchors(20), judge, pairs=24, longest=long_pair(1500))
    assert check_calls(judge) == 40 + 20


def test_checks_add_under_twelve_percent_to_two_thousand_pairs(baseline):
    for known in None, baseline:
        plan = make_monitor(ANCHORS, known, 2000, longest=long_pair(20_000)).plan()
        assert plan.calls < 0.12 * 4000


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(1, 30),
    st.sampled_from([1, 3, 24, 130, 850]),
    st.sampled_from([None, 9000]),
    st.booleans(),
    st.sampled_from([0, 0, 0.1, 0.3]),
)
def test_plan_is_exact_for_a_steady_judge_and_bounds_any_other(count, pairs, chars, known, noise):
    anchors, judge = make_anchors(count), Judge(noise=noise)
    kept = run_batch(anchors, Judge(), pairs=40)[0].baseline() if known else None
    options = {"longest": chars and long_pair(chars), "floor": 0.7}
    plan = make_monitor(anchors, kept, pairs, **options).plan()
    run_batch(anchors, judge, kept, pairs, **options)
    assert check_calls(judge) <= plan.worst_case
    assert noise or check_calls(judge) == plan.calls


def test_position_preference_and_tie_rate_are_reported_and_only_warn(baseline):
    monitor = make_monitor(ANCHORS, baseline, pairs=50)
    monitor.open(Judge())
    for n in range(50):
        for question in pair_questions(n):
            monitor.observe(question, verdict("A" if n % 2 else "tie"))
    health = monitor.report()
    assert health.sound
    assert (health.habits.position_preference, health.habits.tie_rate) == (1, 0.5)
    assert Counter(warning.split(" is ")[0] for warning in health.warnings[1:]) == {
        "Position preference": 1,
        "The tie rate": 1,
    }


def test_regression_check_reports_anchors_and_real_pairs_together(baseline):
    lost = misses(*(f"a{n}" for n in range(10, 30)))
    changed = Judge(lambda question: lost(question) or differs_on_real_pairs(question))
    health = regression_check(ANCHORS, changed, min_accuracy=0.9, baseline=baseline)
    assert [alarm.check for alarm in health.alarms] == ["floor", "sample"]
    assert regression_check(ANCHORS, Judge(), min_accuracy=0.9, baseline=baseline).sound


def test_approval_moves_the_baseline_to_the_new_judge(baseline):
    changed = Judge(differs_on_real_pairs)
    health, moved = new_baseline(ANCHORS, changed, min_accuracy=0.9, previous=baseline)
    assert health.sound
    assert [kept.pair for kept in moved.sample] == [kept.pair for kept in baseline.sample]
    assert fired(run_batch(ANCHORS, changed, moved, pairs=100)[0]) == []
    assert fired(run_batch(ANCHORS, Judge(), moved, pairs=100)[0]) == [("sample", "opening")]


def test_approval_of_a_judge_under_the_floor_pays_for_no_pairs(baseline):
    judge = Judge(noise=0.5)
    health, _ = new_baseline(ANCHORS, judge, min_accuracy=0.9, previous=baseline)
    assert not health.sound
    assert judge.calls("sample") == 0
