import json

import pytest

from tests.judge_server import Response, better, by_quality, quality, verdict
from tests.shared_data import shared_data


def contrary(seen):
    return verdict(better(quality(seen.b), quality(seen.a)), reason="Less is more.")


def wrong_on(*anchors):
    tasks = {f"anchor task {number}" for number in anchors}
    return lambda seen: contrary(seen) if seen.task in tasks else by_quality(seen)


def checks(result):
    return [(alarm.check, alarm.stage) for judge in result.judges for alarm in judge.health.alarms]


def test_judge_below_the_floor_is_quarantined_before_any_pair(arena):
    arena.server.reply = wrong_on(*range(6))
    result = arena.run()
    assert (result.status, result.ranking, result.rankings) == ("quarantined", None, None)
    assert (result.anchors.accuracy, checks(result)) == (0.7, [("floor", "opening")])
    assert arena.pair_calls == []
    missed = result.judge.health.alarms[0].evidence
    assert {item.subject for item in missed} == {f"anchor-{n}" for n in range(6)}
    assert {item.reasons for item in missed} == {("Less is more.",)}
    assert arena.resume() == result


def test_missed_critical_anchor_quarantines_above_the_floor(arena):
    arena.anchors[0]["critical"] = True
    arena.server.reply = wrong_on(0)
    assert checks(arena.run()) == [("critical", "opening")]


def test_unusable_replies_to_anchors_are_misses(arena):
    arena.server.reply = lambda _: "I like both."
    result = arena.run()
    assert (result.status, result.anchors.accuracy) == ("quarantined", 0)


def test_fall_from_the_baseline_is_caught_above_the_floor(arena):
    arena.settings["calibration"] = {"recheck": "full"}
    arena.anchors = [arena.anchor(number) for number in range(60)]
    assert not arena.run().judge.health.had_baseline
    arena.server.reply = wrong_on(*range(5))
    result = arena.run()
    assert result.anchors.accuracy > 0.9
    assert checks(result) == [("fall", "opening")]


def test_change_that_only_real_pairs_show_is_caught_although_all_verdicts_are_cached(arena):
    assert arena.run().status == "trusted"
    arena.server.reply = lambda seen: contrary(seen) if "real" in seen.task else by_quality(seen)
    result = arena.run()
    assert (result.anchors.accuracy, checks(result)) == (1, [("sample", "opening")])


def test_judge_that_changes_mid_batch_is_quarantined_and_spending_stops(arena):
    arena.field({"good": 8, "fair": 5, "poor": 2}, tasks=300)
    arena.judge["concurrency"] = 4
    requests = arena.server.requests
    arena.server.reply = lambda seen: contrary(seen) if len(requests) > 400 else by_quality(seen)
    result = arena.run()
    assert (result.status, result.ranking) == ("quarantined", None)
    assert {stage for _, stage in checks(result)} == {"during"}
    assert result.pairs.judged < result.pairs.planned / 2


def test_judge_that_changes_in_the_last_pairs_is_caught_at_the_close(arena):
    arena.server.reply = lambda s: contrary(s) if len(arena.pair_calls) > 55 else by_quality(s)
    result = arena.run()
    assert result.status == "quarantined"
    assert {stage for _, stage in checks(result)} == {"closing"}


@pytest.mark.parametrize("reports_usage", [True, False])
def test_server_that_cuts_long_prompts_is_caught(arena, reports_usage):
    arena.add("long", 9, lambda n: {"output": "quality 9. " + "Some more words. " * 1200})

    def reply(seen):
        seen.body["messages"][-1]["content"] = seen.user[-4096 * 4 :]
        text = by_quality(seen)
        return text if reports_usage else Response({"choices": [{"message": {"content": text}}]})

    arena.server.reply = reply
    assert checks(arena.run()) == [("padded", "opening")]


def test_one_drifted_member_quarantines_a_panels_batch(arena):
    arena.settings["panel"] = [{**arena.judge, "model": "other"}]
    arena.server.reply = lambda s: contrary(s) if s.body["model"] == "other" else by_quality(s)
    result = arena.run()
    assert (result.status, arena.pair_calls) == ("quarantined", [])
    assert result.reasons[0].startswith("other: ")


def test_draft_version_ranks_and_a_new_model_name_is_recorded(arena):
    first = arena.run()
    arena.server.model = "test-judge-2"
    assert "before, it was test-judge." in " ".join(arena.run().warnings)
    arena.judge["rubric"] = "Prefer quality."
    draft = arena.run()
    assert draft.judge.version != first.judge.version
    assert (draft.status, draft.judge.approved, draft.pairs.reused) == ("trusted", False, 0)
    assert not draft.judge.health.had_baseline


def test_few_shot_examples_are_no_anchors(arena):
    arena.judge["examples"] = [arena.anchor(0)]
    assert arena.run().judge.health.stages[0].score.calls == 38


def replaying(judge):
    """Gives what `judge` said of each LLMBar pair, in the order in which it is shown."""
    path = shared_data(f"llmbar/Natural/evaluators/{judge}/Vanilla/result.json")
    recorded = {}
    for row in json.loads(path.read_text()):
        one, two = row["output_1"].strip(), row["output_2"].strip()
        for order, shown, first in ("False", (one, two), "1"), ("True", (two, one), "2"):
            reply = row["results"][0][f"swap = {order}"]
            winner = "A" if reply["winner"] == first else "B"
            recorded[row["input"].strip(), *shown] = verdict(winner, reason=reply["completion"][0])

    def reply(seen):
        known = recorded.get((seen.task.strip(), seen.a.strip(), seen.b.strip()))
        return known or (by_quality(seen) if "real" in seen.task else Response({}, 413))

    return reply


@pytest.mark.parametrize(
    ("judge", "accuracy", "status"),
    [("GPT-4", 0.955, "trusted"), ("ChatGPT", 0.815, "quarantined")],
)
def test_recorded_judges_on_llmbar(arena, judge, accuracy, status):
    arena.settings["anchors"] = str(shared_data("llmbar/Natural/dataset.json"))
    arena.server.reply = replaying(judge)
    result = arena.run()
    assert (result.anchors.accuracy, result.status) == (pytest.approx(accuracy), status)
    assert bool(arena.pair_calls) == (status == "trusted")


def test_drift_that_an_outage_interrupts_is_caught_on_resume_although_the_judge_recovered(arena):
    arena.field({"good": 8, "poor": 2}, tasks=30)
    assert arena.run().status == "trusted"
    requests = arena.server.requests
    requests.clear()

    def drifting(seen):
        if len(requests) > 100:
            return Response({"error": {"type": "insufficient_quota"}}, 429)
        return contrary(seen) if len(requests) > 50 else by_quality(seen)

    arena.server.reply = drifting
    assert arena.run(fresh=True).status == "incomplete"
    arena.server.reply = by_quality
    result = arena.resume()
    assert (result.status, checks(result)) == ("quarantined", [("sample", "opening")])
    assert "just before the batch stopped" in result.reasons[0]
