import sys

import pairwise
from tests.arena import write_jsonl


def same_but(arena, changed, tasks=12):
    arena.field({"old": 5, "new": 5}, tasks=tasks)
    rows = [{"task_id": f"t{n}", "output": f"answer 0.{n}, quality 5"} for n in range(tasks)]
    for n in range(changed):
        rows[n]["output"] = f"answer 1.{n}, quality 9"
    write_jsonl(arena.folder / "outputs-1.jsonl", rows)


def test_identical_outputs_tie_without_a_call_and_are_counted(arena):
    same_but(arena, changed=3)
    plan, result = arena.dry_run(), arena.run()
    assert (plan.identical, plan.paid_pairs) == (9, 3)
    assert (result.pairs.planned, result.pairs.judged, result.pairs.identical) == (12, 12, 9)
    assert len(arena.calls(result.batch, "pair")) == 6
    best = result.ranking[0]
    assert (best.candidate, best.wins, best.ties, best.losses) == ("new", 3, 9, 0)
    report = pairwise.render(pairwise.scorecard(store=arena.store), "markdown")
    assert "In 9 of 12 comparisons the outputs are identical" in report


def test_result_says_when_nothing_changed(arena):
    same_but(arena, changed=0)
    result = arena.run()
    assert (result.status, arena.calls(result.batch, "pair")) == ("trusted", [])
    assert "Nothing differs" in pairwise.render(pairwise.scorecard(store=arena.store), "markdown")


def test_outputs_that_are_still_to_be_produced_are_not_planned_as_identical(files):
    command = [sys.executable, "-c", "print(1)"]
    files.settings["candidates"] = [{"name": name, "command": command} for name in "ab"]
    plan = files.dry_run()
    assert (plan.identical, plan.paid_pairs) == (0, 10)
