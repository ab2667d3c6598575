import math
from collections import Counter

import pytest

import pairwise
from tests.arena import write_jsonl
from tests.judge_server import better, by_quality, quality, verdict


def test_sound_judge_gives_a_ranking_from_both_orders(arena):
    plan, result = arena.dry_run(), arena.run()
    assert (result.status, result.reasons) == ("trusted", ())
    assert [standing.candidate for standing in result.ranking] == ["good", "fair", "poor"]
    assert (result.anchors.accuracy, result.anchors.mean_confidence) == (1, pytest.approx(0.9))
    assert (result.pairs.planned, result.pairs.judged, result.pairs.failed) == (30, 30, 0)
    assert result.spend.calls == plan.calls == len(arena.server.requests)
    assert pairwise.show("latest", store=arena.store) == result

    undefeated = result.ranking[0]
    assert math.isfinite(undefeated.rating)
    assert undefeated.low < undefeated.rating < undefeated.high

    shown = {(seen.a, seen.b) for seen in arena.pair_calls}
    assert len(shown) == 60
    assert shown == {(b, a) for a, b in shown}
    assert all(seen.task.startswith("anchor") for seen in arena.server.requests[:40])
    assert not any(name in seen.user for seen in arena.pair_calls for name in ("good", "poor"))
    assert all(call.raw == verdict(call.reply.winner) for call in arena.calls(result.batch))


def test_judge_that_picks_the_first_gives_ties_and_position_flips(arena):
    arena.server.reply = lambda seen: verdict("A") if "real" in seen.task else by_quality(seen)
    result = arena.run()
    assert {standing.rating for standing in result.ranking} == {1000}
    assert (result.judge.flip_rate, result.judge.first_position.rate) == (1, 1)
    assert result.rankings.overall.leader is None


def test_tags_and_dimensions_get_rankings_of_their_own(arena):
    arena.field({"coder": lambda n: 8 if n < 6 else 2, "writer": 5}, tasks=10)
    tags = ["code"] * 6 + ["prose"] * 4
    rows = ({"id": f"t{n}", "prompt": f"real task {n}", "tags": [tags[n]]} for n in range(10))
    write_jsonl(arena.folder / "tasks.jsonl", rows)
    arena.judge["dimensions"] = {"modesty": "claims less"}

    def reply(seen):
        a, b = quality(seen.a), quality(seen.b)
        return verdict(better(a, b), dimensions={"modesty": better(b, a)})

    arena.server.reply = reply
    rankings = arena.run().rankings
    leaders = {tag: part.ranking[0].candidate for tag, part in rankings.by_tag.items()}
    assert leaders == {"code": "coder", "prose": "writer"}
    assert rankings.overall.ranking[0].candidate == "coder"
    assert rankings.by_dimension["modesty"].ranking[0].candidate == "writer"


def test_length_bias_is_measured_and_can_be_held_equal(arena):
    arena.field({}, tasks=60)
    for name, padding in ("terse", lambda n: n % 5), ("wordy", lambda n: 1.5 + n % 7):
        arena.add(name, 5, lambda n, words=padding: {"output": "x" * int(1 + 40 * words(n))})
    arena.server.reply = lambda seen: (
        verdict(better(len(seen.a), len(seen.b))) if "real" in seen.task else by_quality(seen)
    )
    arena.settings["control"] = "length"
    overall = arena.run().rankings.overall
    assert overall.biases[0].feature == "length"
    assert overall.biases[0].low > 0.5
    assert overall.ranking[0].rating - 1000 < (overall.raw[0].rating - 1000) / 2


def test_anthropic_judge_ranks_and_its_key_is_stored_nowhere(arena):
    arena.judge.update(provider="anthropic", api_key_env="TEST_JUDGE_KEY")
    assert arena.run().status == "trusted"
    key = arena.server.requests[0].headers["authorization"].removeprefix("Bearer ")
    assert key.startswith("sk-test")
    assert not any(key.encode() in path.read_bytes() for path in arena.folder.glob("store.db*"))


def test_tournament_can_be_an_object(arena, monkeypatch):
    arena.write()
    monkeypatch.chdir(arena.folder)
    progress = []
    result = pairwise.run(pairwise.Tournament(**arena.settings), progress=progress.append)
    assert result.status == "trusted"
    assert (arena.folder / ".pairwise" / "store.db").exists()
    assert (30, 30) in {(step.done, step.total) for step in progress if step.unit == "pairs"}


def test_panel_is_ranked_together_and_each_member_alone(arena):
    def reply(seen):
        a, b = quality(seen.a), quality(seen.b)
        contrary = seen.body["model"] == "other" and "real" in seen.task and {a, b} == {8, 5}
        return verdict(better(b, a) if contrary else better(a, b))

    arena.server.reply = reply
    arena.settings["panel"] = [{**arena.judge, "model": "other"}]
    result = arena.run()
    leaders = {name: part.ranking[0].candidate for name, part in result.rankings.by_judge.items()}
    assert leaders == {"arena": "good", "other": "fair"}
    assert result.ranking[0].rating == pytest.approx(result.ranking[1].rating)
    assert result.pairs.disagreements == 10
    assert Counter(call.judge for call in arena.calls(result.batch, "pair")) == {
        "arena": 60,
        "other": 60,
    }
