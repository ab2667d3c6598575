"""A tournament over time: `history`, and the tasks that `compare` lists."""

import pytest

import pairwise
from pairwise.report.gates import kept
from tests.judge_server import verdict
from tests.report.batches import cli


def run(arena, new, *, name="new", old=5, tasks=14):
    arena.field({"old": old, name: new}, tasks=tasks)
    arena.settings["incumbent"] = "old"
    return arena.run()


def past(arena):
    return pairwise.history(store=arena.store).batches


def test_history_marks_each_change_and_the_plot_joins_nothing_across_one(memory_arena):
    arena = memory_arena
    run(arena, 2)
    run(arena, 8)
    run(arena, 8, old=4)
    run(arena, 8, old=4, tasks=15)
    arena.judge["model"] = "another-judge"
    run(arena, 8, old=4, tasks=15)
    batches = past(arena)
    assert [each.changes for each in batches] == [(), (), ("reference",), ("tasks",), ("judge",)]
    assert [each.scores[0].value for each in batches] == [0, 1, 1, 1, 1]
    page = pairwise.render(pairwise.scorecard(store=arena.store))
    assert (page.count('class="joins"'), page.count('class="mark"')) == (1, 3)
    assert "does not compare with arena#4. Changed since: the judge" in cli(arena, "history").stdout
    assert len(pairwise.scorecard("arena#2", store=arena.store).history.batches) == 2


def test_quarantined_batch_shows_no_score(memory_arena):
    arena = memory_arena
    arena.settings |= {"reference": "old", "gates": [{"win_rate_above": "50%"}]}
    rated = run(arena, 8).ranking[0]
    arena.server.reply = lambda seen: verdict("A")
    run(arena, 9)
    first, second = past(arena)
    assert (first.measure, first.gate, first.judge_checks) == ("rating", "pass", "passed")
    assert (first.scores[0].value, first.scores[0].low) == (rated.rating, rated.low)
    assert (second.scores, second.gate, second.judge_checks) == ((), "blocked", "failed")
    assert cli(arena, "history").stdout.startswith("arena#2 has no score: it is quarantined.")


def test_gate_is_todays_and_no_outcome_is_read_for_it_again(memory_arena, monkeypatch):
    arena = memory_arena
    arena.settings["gates"] = [{"win_rate_above": "50%"}, {"judge": "approved"}]
    run(arena, 8)
    with monkeypatch.context() as patch:
        patch.delattr(kept, "result_of")
        assert past(arena)[0].gate == pairwise.gate(store=arena.store).verdict == "fail"
        pairwise.approve(arena.file, reason="Checked.", store=arena.store)
        assert past(arena)[0].gate == pairwise.gate(store=arena.store).verdict == "pass"


def test_compare_finds_a_change_task_by_task_although_the_intervals_overlap(memory_arena):
    arena = memory_arena
    run(arena, lambda n: 8 if n < 10 else 2)
    run(arena, lambda n: 8 if n < 4 else 2)
    assert "The intervals overlap." in cli(arena, "history").stdout
    for order, change in (("arena#1", "arena#2"), "worse"), (("arena#2", "arena#1"), "better"):
        assert pairwise.compare(*order, store=arena.store).reversals[0].change == change


def test_unknown_tournament_is_refused_with_the_nearest_name(memory_arena):
    run(memory_arena, 8)
    with pytest.raises(pairwise.NotFoundError, match='the nearest is "arena"'):
        pairwise.history("arenna", store=memory_arena.store)


@pytest.mark.parametrize(("name", "replaces"), [("new", None), ("newer", "new")])
def test_compare_lists_the_tasks_that_went_from_won_to_lost_and_back(memory_arena, name, replaces):
    arena = memory_arena
    before = run(arena, lambda n: {0: 8, 1: 2, 2: 8, 3: 5}.get(n, 8))
    run(arena, lambda n: {0: 2, 1: 8, 2: 5, 3: 2}.get(n, 8), name=name, tasks=15)
    [found] = pairwise.compare(before.batch, "latest", store=arena.store).reversals
    assert (found.candidate, found.replaces, found.opponent) == (name, replaces, "old")
    assert [[r.task for r in each] for each in (found.won_to_lost, found.lost_to_won)] == [
        ["t0"],
        ["t1"],
    ]
    assert found.change is None
    assert "Of 14 tasks that both batches compared, 1 went from won to lost" in (
        cli(arena, "compare", before.batch).stdout
    )
