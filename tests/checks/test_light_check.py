from datetime import timedelta

import pytest

from pairwise.batch.judging import version_state
from pairwise.checks.check import FullCheck
from tests.checks.fakes import (
    Judge,
    differs_on_real_pairs,
    fired,
    make_anchors,
    make_monitor,
    misses,
    run_batch,
)
from tests.judge_server import verdict

ANCHORS = make_anchors(56, critical=range(5))
RECENT = FullCheck("arena#1", 0)


def small_batch(judge, anchors=ANCHORS, then=None, pairs=6, **options):
    before = run_batch(then or anchors, Judge(), pairs=60)[0].baseline()
    return run_batch(anchors, judge, before, pairs, **{"full_check": RECENT} | options)[0]


def test_light_check_costs_what_it_planned_and_asks_each_critical_anchor_in_both_orders():
    judge = Judge()
    monitor = small_batch(judge)
    health = monitor.report()
    assert (health.depth, len(judge.asked) - 12, monitor.plan().calls) == ("light", 29, 29)
    assert "15 of 15 known answers right" in health.claim("unchanged").evidence
    asked = {(question.subject, question.swapped) for question in judge.asked}
    assert asked >= {(f"a{n}", swapped) for n in range(5) for swapped in (False, True)}


@pytest.mark.parametrize(
    ("wrong", "fault"),
    [
        (lambda question: question.swapped, "floor"),
        (misses("a3"), "critical"),
        (differs_on_real_pairs, "sample"),
    ],
)
def test_doubt_turns_into_the_full_check_before_any_pair_is_paid_for(wrong, fault):
    judge = Judge(wrong)
    monitor = small_batch(judge)
    assert (fired(monitor), monitor.report().depth) == ([(fault, "opening")], "full")
    assert judge.calls("pair") == 0


@pytest.mark.parametrize("anchors", [ANCHORS, []])
def test_judge_that_changes_during_a_lightly_checked_batch_is_caught_at_the_close(anchors):
    monitor = small_batch(Judge(), anchors, halfway=Judge(lambda question: True))
    assert [stage for _, stage in fired(monitor)] == ["during"]


@pytest.mark.parametrize(
    "options",
    [
        {"settings": {"recheck": "full"}},
        {"pairs": 101},
        {"full_check": None},
        {"then": ANCHORS[:-1]},
    ],
)
def test_full_check_runs_when_asked_for_or_when_a_light_one_would_not_do(options):
    judge = Judge()
    assert small_batch(judge, **options).report().depth == "full"
    assert judge.calls("anchor") >= 112


def test_each_light_check_asks_other_anchors():
    before = run_batch(ANCHORS, Judge())[0].baseline()
    plans = [make_monitor(ANCHORS, before, full_check=FullCheck("a#1", n)).plan() for n in (0, 1)]
    assert plans[0].checks[0].questions != plans[1].checks[0].questions


def depth(result):
    return result.judge.health.depth


def test_light_checks_cannot_chain_for_ever(memory_arena, monkeypatch):
    monkeypatch.setattr(version_state, "MOST_IN_A_ROW", 2)
    depths = [depth(memory_arena.run()) for _ in range(5)]
    assert depths == ["full", "light", "light", "full", "light"]
    assert depth(memory_arena.run(fresh=True)) == "full"
    monkeypatch.setattr(version_state, "MOST_AGE", timedelta())
    assert depth(memory_arena.run()) == "full"


def test_batch_after_a_quarantine_is_checked_in_full(memory_arena, server):
    memory_arena.run()
    healthy, server.reply = server.reply, lambda seen: verdict("A")
    assert memory_arena.run().status == "quarantined"
    server.reply = healthy
    result = memory_arena.run()
    assert (result.status, depth(result)) == ("trusted", "full")
