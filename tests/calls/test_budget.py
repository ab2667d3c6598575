from collections import Counter

import pytest

import pairwise
from tests.judge_server import by_quality, verdict

EIGHT = {f"c{n}": n for n in range(8)}


def paid_pairs(arena, result):
    return {call.pair for call in arena.calls(result.batch, "pair") if call.sent}


def test_round_robin_that_does_not_fit_becomes_sparse_and_reproducible(arena):
    arena.field(EIGHT, tasks=20)
    arena.settings["budget"] = {"max_calls": 400}
    result = arena.run()
    assert (result.status, result.schedule) == ("trusted", "sparse")
    assert 360 < len(arena.server.requests) <= 400
    assert [standing.candidate for standing in result.ranking] == list(reversed(EIGHT))
    pairs = paid_pairs(arena, result)
    per_task = Counter(pair.task for pair in pairs).values()
    assert (len(per_task), max(per_task) - min(per_task) <= 1) == (20, True)
    arena.store = arena.folder / "other.db"
    assert paid_pairs(arena, arena.run()) == pairs


def test_budget_of_exactly_the_dry_runs_calls_is_enough(arena):
    arena.settings["budget"] = {"max_calls": arena.dry_run().calls}
    result = arena.run()
    assert (result.status, result.schedule, result.pairs.judged) == ("trusted", "round_robin", 30)


def test_retries_count_and_resume_can_raise_the_budget(arena):
    tried = set()

    def second_time(seen):
        fresh = "real" in seen.task and seen.user not in tried
        tried.add(seen.user)
        return "Hm." if fresh else by_quality(seen)

    arena.server.reply = second_time
    arena.settings["budget"] = {"max_calls": 130}
    result = arena.run()
    assert result.status == "incomplete"
    assert "--max-calls" in result.reasons[-1]
    assert arena.resume().status == "incomplete"
    assert len(arena.server.requests) <= 130
    assert arena.resume(max_calls=400).status == "trusted"


def test_cost_limit_holds_when_replies_are_longer_than_estimated(arena):
    arena.field(EIGHT, tasks=20)
    arena.judge.update(price={"input": 1, "output": 10}, max_output_tokens=1000)
    arena.settings["budget"] = {"max_cost": 1}
    arena.server.reply = lambda seen: by_quality(seen) + " " * 3000
    assert arena.dry_run().cost < 1
    result = arena.run()
    assert result.status == "incomplete"
    assert 0.8 < result.spend.cost <= 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"budget": {"max_calls": 30}}, "too small"),
        ({"budget": {"max_calls": 100}, "schedule": "round_robin"}, "does not fit"),
        ({"budget": {"max_cost": 5}}, "needs the price"),
    ],
)
def test_budget_that_cannot_work_is_refused_before_anything_is_stored(files, settings, cause):
    files.settings |= settings
    with pytest.raises(pairwise.InputError, match=cause):
        files.run()
    assert not files.store.exists()


def test_over_ten_thousand_calls_need_a_budget_or_a_yes(arena):
    arena.field(EIGHT, tasks=200)
    with pytest.raises(pairwise.InputError, match="--yes"):
        arena.run()
    arena.server.reply = lambda _: verdict("tie")
    assert arena.run(yes=True).status == "quarantined"


def test_incumbent_is_in_every_pair(arena):
    arena.settings.update(schedule="incumbent", incumbent="fair")
    result = arena.run()
    assert result.pairs.judged == 20
    assert all("fair" in pair for pair in paid_pairs(arena, result))


def test_adaptive_schedule_stops_once_the_winner_is_settled(arena):
    arena.field(EIGHT, tasks=200)
    arena.settings["schedule"] = "adaptive"
    result = arena.run()
    assert result.rankings.overall.adaptive.winner == "c7"
    assert result.pairs.judged == result.pairs.planned < 28 * 200 / 10


def test_added_candidate_pays_only_for_its_own_pairs(arena):
    first = arena.run()
    arena.add("best", 9)
    assert arena.dry_run().reused_calls == 60
    result = arena.run()
    assert (result.pairs.judged, result.pairs.reused) == (60, 30)
    assert all("best" in pair for pair in paid_pairs(arena, result))
    assert [s.candidate for s in result.ranking] == ["best", "good", "fair", "poor"]
    assert {call.reused_from for call in arena.calls(result.batch)} == {None, first.batch}
    assert arena.run(fresh=True).pairs.reused == 0


def test_only_trusted_batches_feed_the_cache(arena):
    arena.run()
    arena.add("best", 9)
    arena.server.requests.clear()
    arena.server.reply = lambda s: verdict("tie") if len(arena.pair_calls) > 60 else by_quality(s)
    assert arena.run().status == "quarantined"
    assert arena.dry_run().reused_calls == 60
