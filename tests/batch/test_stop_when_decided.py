"""`stop: when_decided` through whole batches. tests/ranking/schedules has the error rates."""

import re
import threading
from collections import Counter

import pytest

import pairwise
from pairwise.errors import ConflictError, InputError
from tests.arena import write_jsonl
from tests.commands import document, shown
from tests.judge_server import by_quality, verdict

PRICE = {"input": 2, "output": 8}
GATE = {"win_rate_above": "50%"}


def mostly(n):
    """Against a 5, it wins nine tasks in ten."""
    return 1 if n % 10 == 3 else 9


def field(arena, new=mostly, tasks=120, tags=None, **settings):
    arena.field({"old": 5, "new": new}, tasks=tasks)
    if tags:
        rows = ({"id": f"t{n}", "prompt": f"real task {n}", "tags": tags(n)} for n in range(tasks))
        write_jsonl(arena.folder / "tasks.jsonl", rows)
    arena.settings.update({"stop": "when_decided", "incumbent": "old", "gates": [GATE], **settings})


@pytest.fixture
def arena(memory_arena, monkeypatch):
    monkeypatch.setattr("pairwise.calls.rate_limits._FIRST_RATE", 10_000)
    memory_arena.anchors = memory_arena.anchors[:4]
    memory_arena.judge["price"] = PRICE
    memory_arena.settings["calibration"] = {"planted": False}
    field(memory_arena)
    return memory_arena


def paid(arena, result):
    return [call for call in arena.calls(result.batch, "pair") if call.sent]


def judged_tasks(arena, result):
    return {call.pair.task for call in arena.calls(result.batch, "pair")}


def gate(arena, **options):
    return pairwise.gate("latest", store=arena.store, **options)


def number(seen):
    return int(found[1]) if (found := re.match(r"real task (\d+)", seen.task)) else None


def test_clear_gate_stops_early_says_what_it_saved_and_resume_goes_to_the_end(arena):
    result = arena.run()
    stopping, (duel,) = result.stopping, result.rankings.overall.head_to_head
    assert (result.status, result.stopped_early) == ("trusted", True)
    assert (stopping.overall.tasks, stopping.overall.of_tasks) == (30, 120)
    assert (result.pairs.planned, result.pairs.judged, len(paid(arena, result))) == (30, 30, 60)
    assert judged_tasks(arena, result) != {f"t{n}" for n in range(30)}
    assert result.judge.health.stages[-1].stage == "closing"
    assert (stopping.saved_pairs, stopping.saved_calls) == (90, 180)
    assert len(arena.calls(result.batch, "sample")) == 20

    # The headline, the gate and the history give one interval, which is wider than a plain one.
    (condition,) = gate(arena).conditions
    (score,) = pairwise.history(store=arena.store).batches[0].scores
    assert condition.verdict == "pass"
    assert (condition.low, condition.high) == (duel.low, duel.high) == (score.low, score.high)
    (plain,) = pairwise.rank(result.to_polars("outcomes")).head_to_head
    assert plain.rate == duel.rate
    assert duel.low < plain.low - 0.03
    screen = " ".join(shown(arena, "show").split())
    assert "after 30 of 120 tasks in a random order" in screen
    assert re.search(r"Stopping saved 180 calls \(\d+%, about \$0\.\d+\).* pairwise resume", screen)
    assert "stopped after 30 tasks" in " ".join(shown(arena, "history").split())

    assert arena.resume(wait=False).stopped_early
    assert document(arena, "resume", "latest", "--until-decided")["pairs"]["judged"] == 30
    whole = arena.resume(who="Ada")
    assert (whole.batch, whole.status, whole.stopped_early) == (result.batch, "trusted", False)
    assert (whole.pairs.judged, len(paid(arena, whole))) == (120, 240)
    assert len(arena.calls(result.batch, "sample")) == 20 + 2 * 20 + 24
    later = sum(call.cost for call in paid(arena, whole)[60:])
    assert stopping.saved_cost == pytest.approx(later, rel=0.02)
    assert whole.stopping.overall.risk_share == 0.5
    assert [(d.kind, d.who) for d in whole.decisions] == [("judge_to_end", "Ada")]
    assert "on 120 tasks" in gate(arena).conditions[0].detail
    assert arena.resume().spend == whole.spend

    # Verdicts that cost nothing are never left out.
    again = arena.run()
    assert (again.pairs.reused, again.stopped_early, again.ranking) == (120, False, whole.ranking)


def test_order_is_the_same_until_the_seed_or_an_output_changes(arena):
    first, same = arena.run(), arena.run()
    assert judged_tasks(arena, first) == judged_tasks(arena, same)
    assert (same.pairs.reused, same.stopping.saved_calls) == (30, 180)
    assert same.stopping.saved_cost > 0
    field(arena, lambda n: 8 if n == 0 else mostly(n))
    assert len(judged_tasks(arena, arena.run()) & judged_tasks(arena, first)) < 20
    field(arena, seed=1)
    assert len(judged_tasks(arena, arena.run()) & judged_tasks(arena, first)) < 20


def test_one_close_challenger_keeps_the_batch_going_unless_its_gate_only_informs(arena):
    field(arena, tasks=50)
    arena.add("level", lambda n: 4 + 2 * (n % 2))
    arena.settings["schedule"] = "incumbent"
    result = arena.run()
    assert (result.stopped_early, result.pairs.judged) == (False, 100)
    assert [c.verdict for c in gate(arena).conditions] == ["pass", "inconclusive"]
    assert "stopped" not in shown(arena, "show")

    arena.settings["gates"] = [GATE | {"candidates": "new"}, GATE | {"inform": True}]
    assert arena.run(fresh=True).stopping.overall.tasks == 30


def test_gate_that_clearly_fails_stops_too(arena):
    field(arena, lambda n: 10 - mostly(n))
    assert arena.run().stopped_early
    assert gate(arena).verdict == "fail"


def test_verifier_gates_see_every_output_and_win_rates_only_the_tasks_reached(arena):
    field(arena, gates=[GATE, {"no_new_failures": "tests"}, {"pass_rate": "80%"}])
    arena.settings["candidates"] = []
    arena.add("old", 5, lambda n: {"checks": {"tests": True}})
    arena.add("new", 9, lambda n: {"checks": {"tests": n % 10 > 0}})
    result = arena.run()
    wins, failures, rate = gate(arena).conditions
    assert result.stopped_early
    assert result.pairs.planned == result.rankings.overall.tasks == 30
    assert result.pairs.decided_by_verifier < 12
    assert wins.value == pytest.approx(result.pairs.judged / 30)
    assert (failures.value, rate.value) == (12, 0.9)


def test_tag_gate_gets_its_tasks_and_they_do_not_tilt_the_ranking(arena):
    def billing(n):
        return n % 8 == 0

    gates = [GATE, GATE | {"tag": "billing"}]
    field(
        arena, lambda n: 1 if billing(n) else 9, 200, lambda n: "billing" * billing(n), gates=gates
    )
    result = arena.run()
    overall, tag = result.stopping.overall, result.stopping.by_tag["billing"]
    assert overall.tasks == result.rankings.overall.tasks == 30
    assert 20 <= tag.tasks == result.rankings.by_tag["billing"].tasks <= tag.of_tasks == 25
    assert 30 < result.pairs.judged < 55
    whole, on_tag = gate(arena).conditions
    assert (whole.verdict, on_tag.verdict) == ("pass", "fail")
    assert whole.value == pytest.approx(result.rankings.overall.head_to_head[0].rate)
    assert [(r.tag, r.losses) for r in result.regressions] == [("billing", tag.tasks)]
    drawn = pairwise.confirm(result.batch, pairs=100, store=arena.store).items
    assert len(drawn) == 30
    assert pairwise.audit(result.batch, sample=100, store=arena.store).routed_at_random == 30
    (turned,) = pairwise.compare(result.batch, result.batch, store=arena.store).reversals
    assert turned.tasks == 30

    file, other = arena.folder / "batch.jsonl.gz", arena.folder / "other.db"
    pairwise.export_batch(result.batch, file, store=arena.store)
    pairwise.import_batch(file, store=other)
    assert pairwise.gate(store=other).conditions == (whole, on_tag)


def test_no_regression_never_passes_for_want_of_tasks(arena):
    def tags(n):
        return "rare" if n % 10 == 0 else "usual"

    field(arena, lambda n: 1 if n % 10 == 0 else 9, tags=tags)
    assert arena.run().regressions == ()
    assert "A regression on rare could be in the tasks" in " ".join(shown(arena, "show").split())
    arena.settings["gates"] = [{"no_regression": "any_tag"}]
    (later,) = gate(arena, tournament=arena.write()).conditions
    assert later.verdict == "inconclusive"
    assert "stopped before it could tell on rare" in later.detail

    result = arena.run()
    assert [each.tag for each in result.regressions] == ["rare"]
    assert (gate(arena).verdict, list(result.stopping.by_tag)) == ("fail", ["rare"])

    field(arena, lambda n: 5 if n % 10 == 0 else 9, tags=tags, gates=arena.settings["gates"])
    result = arena.run()
    assert (result.stopping.by_tag["rare"].tasks, result.stopping.overall.tasks) == (12, 30)
    assert gate(arena).verdict == "pass"


@pytest.mark.parametrize("incumbent", ["old", None])
def test_without_gates_it_stops_when_the_headline_is_clear(arena, incumbent):
    field(arena, gates=[], incumbent=incumbent)
    result = arena.run()
    assert result.stopped_early
    assert result.rankings.overall.summary.startswith("new beats old")


def test_with_a_control_it_stops_on_the_controlled_rating(arena):
    field(arena, gates=[], control="length")
    result = arena.run()
    assert (result.stopped_early, result.rankings.overall.control) == (True, "length")
    assert result.ranking[0].candidate == "new"


def test_trials_a_panel_and_a_sparse_schedule_take_whole_tasks(arena):
    arena.field({}, tasks=70)
    for name, quality in {"old": 5, "new": 9, "poor": 1, "worst": 0}.items():
        rows = [
            {"task_id": f"t{n}", "trial": t, "output": f"{name} {n}.{t}, quality {quality}"}
            for n in range(70)
            for t in range(2)
        ]
        write_jsonl(arena.folder / f"{name}.jsonl", rows)
        arena.settings["candidates"].append({"name": name, "outputs": f"{name}.jsonl"})
    arena.settings.update(opponents=1, gates=[], panel=[arena.judge | {"name": "second"}])
    result = arena.run()
    tasks = result.stopping.overall.tasks
    assert result.stopped_early
    assert set(Counter(call.pair.task for call in paid(arena, result)).values()) == {2 * 2 * 2 * 2}
    assert result.stopping.saved_calls == (70 - tasks) * 16
    assert {part.tasks for part in result.rankings.by_judge.values()} == {tasks}
    assert result.rankings.by_judge["second"].ranking == result.ranking


def test_skipped_outputs_count_against_a_stop_as_they_do_against_the_gate(arena):
    field(arena, 9, tasks=90)
    path = arena.folder / "outputs-1.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:48]))
    arena.settings["candidates"][1]["missing"] = "skip"
    assert not arena.run().stopped_early
    assert gate(arena).verdict == "inconclusive"


def test_judge_that_calls_every_pair_a_tie_decides_nothing_early(arena):
    field(arena, tasks=50, gates=[{"win_rate_above": "20%"}])
    arena.server.reply = lambda seen: by_quality(seen) if number(seen) is None else verdict("tie")
    result = arena.run()
    assert result.uninformative
    assert not result.stopped_early


def test_failures_in_the_first_look_take_more_tasks_and_a_crash_loses_none_of_them(arena):
    failing, seen_tasks, stop = set(), {}, threading.Event()

    def reply(seen):
        if (n := number(seen)) is not None:
            seen_tasks[n] = None
            failing.update([n] * (len(seen_tasks) <= 3))
            if len(seen_tasks) > 33:
                stop.set()
        return "No verdict." if n in failing else by_quality(seen)

    arena.judge.update(concurrency=1, retries=0)
    arena.server.reply = reply
    broken = arena.run(stop=stop)
    assert (broken.status, broken.stopping, broken.ranking) == ("incomplete", None, None)
    assert broken.pairs.failed == 3

    # The first look would now suffice, but verdicts of the second are paid for.
    arena.server.reply = by_quality
    result = arena.resume()
    assert (result.status, result.stopping.overall.tasks) == ("trusted", 45)
    assert len(judged_tasks(arena, result)) == 45
    assert len(paid(arena, result)) == 2 * 45 + 2 * 3


def test_judge_that_changes_before_the_close_is_quarantined_and_a_release_keeps_the_stop(arena):
    def reply(seen):
        late = len(arena.pair_calls) >= 60 and seen.task.startswith("anchor")
        return verdict("A") if late else by_quality(seen)

    arena.server.reply = reply
    result = arena.run()
    assert (result.status, result.stopping, result.pairs.judged) == ("quarantined", None, 30)
    assert document(arena, "review", "release", "latest", "--reason", "Known.")["stopping"]
    assert gate(arena).verdict == "pass"


def test_going_on_withdraws_the_ranking_until_the_end_and_keeps_peoples_labels(arena):
    result = arena.run()
    for item in pairwise.confirm(result.batch, pairs=3, who="Ada", store=arena.store).items:
        pairwise.label(item.id, winner="A", who="Ada", store=arena.store)
    assert pairwise.show(result.batch, store=arena.store).people.labels == 3
    short = arena.resume(max_calls=result.spend.calls + 100)
    assert (short.status, short.ranking, short.stopping) == ("incomplete", None, None)
    assert gate(arena).verdict == "blocked"
    whole = arena.resume(max_calls=1000)
    assert (whole.pairs.judged, whole.people.labels) == (120, 3)
    assert len(pairwise.confirm(result.batch, pairs=200, who="Ada", store=arena.store).items) == 117


def test_batch_keeps_its_ranking_if_its_judge_may_no_longer_go_on(arena):
    result = arena.run()
    arena.judge["rubric"] = "Prefer the higher quality."
    pairwise.approve(arena.write(), reason="Clearer.", store=arena.store)
    with pytest.raises(ConflictError, match="no longer the approved one"):
        pairwise.resume(result.batch, store=arena.store)
    assert pairwise.show(result.batch, store=arena.store).ranking == result.ranking


def test_batch_that_is_told_to_go_to_the_end_remembers_that_after_an_interrupt(arena):
    field(arena, tasks=50)
    (stop := threading.Event()).set()
    assert arena.run(stop=stop).status == "incomplete"
    assert arena.resume(to_end=True, stop=stop).status == "incomplete"
    assert arena.resume().pairs.judged == 50


def test_gate_on_labels_gets_enough_pairs_to_label(arena):
    field(arena, gates=[GATE, {"human_labels": 40}])
    assert arena.run().stopping.overall.tasks == 45


def test_table_stops_from_the_command_and_from_python(arena):
    rows = [
        {"question": f"real task {n}", "a": f"{n}, quality 5", "b": f"{n}: quality {mostly(n)}"}
        for n in range(60)
    ]
    write_jsonl(arena.folder / "sheet.jsonl", rows)
    judge = "--judge", "openai:test-judge", "--base-url", arena.server.url
    command = "run", "sheet.jsonl", "--candidates", "a,b", *judge, "--stop", "when_decided"
    assert document(arena, *command, "--dry-run")["looks"] == [30, 60]
    assert document(arena, *command)["stopping"]["saved_pairs"] == 30
    options = {"candidates": ["a", "b"], "judge": arena.judge, "store": arena.store}
    assert pairwise.run(rows, stop="when_decided", **options).stopped_early
    with pytest.raises(InputError, match="when_decided"):
        pairwise.run(rows, stop="soon", **options)


def test_adaptive_schedule_takes_no_second_rule(arena):
    field(arena, gates=[], schedule="adaptive")
    with pytest.raises(InputError, match="stops by a rule of its own"):
        arena.dry_run()


def test_dry_run_prices_each_choice_and_allows_for_the_looks_in_its_margin(arena):
    field(arena, tasks=1000)
    stopping = arena.dry_run()
    arena.settings["stop"] = "at_end"
    plain, screen = arena.dry_run(), " ".join(shown(arena, "run", "--dry-run").split())
    assert stopping.margins[0].margin / plain.margins[0].margin == pytest.approx(1.1, abs=0.01)
    assert [each.tasks for each in plain.early_stops] == [1000, 228, 152, 45]
    clear = plain.early_stops[2]
    assert plain.early_stops[0].calls == stopping.calls
    assert 2 * 152 < clear.calls < 2 * 152 + 80
    assert clear.cost_by_delivery["batch"] < clear.cost_by_delivery["live"] < plain.cost / 4
    assert "With `stop: when_decided` it could stop early" in screen
    assert re.search(r"65% .*152 .*\$\d", screen)
