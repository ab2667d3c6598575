"""The looks of `stop: when_decided`. benchmarks/stopping.py has the error rates in full."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.stopping import coins, gated_runs
from pairwise.ranking.schedules.looks import ALL_TASKS, Looks, look_sizes, risk_shares


@given(st.integers(1, 10**6), st.booleans())
def test_looks_grow_to_every_task_and_share_the_whole_risk(tasks, in_jobs):
    sizes = look_sizes(tasks, in_jobs=in_jobs)
    assert list(sizes) == sorted(set(sizes))
    assert sizes[-1] == tasks
    assert len(sizes) <= 4 or not in_jobs
    assert sum(risk_shares(len(sizes))) == pytest.approx(1)


@given(st.lists(st.sets(st.sampled_from([ALL_TASKS, "a", "b"]), min_size=1), max_size=8))
def test_each_group_is_a_start_of_one_order_and_a_resume_takes_the_same_tasks(wanted):
    tags = {f"t{n}": ["a"] * (n % 3 == 0) + ["b"] * (n % 5 == 0) for n in range(200)}
    sizes, asked, kept, answers = look_sizes(200, in_jobs=False), [], [{}], iter(wanted)
    looks = Looks(tags, sizes, "seed", {})
    assert looks.play(
        lambda tasks: not asked.extend(tasks), lambda _: next(answers, ()), keep=kept.append
    )
    stopping = looks.stopping
    counted = {t for t in tags if any(stopping.has(t, tag) for tag in (None, *tags[t]))}
    assert sorted(asked) == sorted(counted)
    assert sum(map(stopping.has, tags)) == stopping.overall.tasks in sizes
    for tag, look in stopping.by_tag.items():
        assert sum(stopping.has(t, tag) for t in tags if tag in tags[t]) == look.tasks
    assert Looks(tags, sizes, "seed", kept[-1]).stopping == stopping


def test_run_of_ties_does_not_pass_a_gate_that_rare_losses_would_fail():
    """One loss in ten is a win rate of 45%, and 45 tasks in a row have none once in 114."""
    ((tasks, _, _),) = gated_runs(lambda _, n: np.full((n, 1), 0.5), 0.45, 1)
    assert tasks > 68


def test_even_match_seldom_stops_although_it_is_looked_at_six_times():
    """Plain 95% intervals would stop about one run in six."""
    stopped = [tasks < 250 for tasks, _, _ in gated_runs(coins(0.5), 0.5, 100, tasks=250)]
    assert sum(stopped) <= 5
