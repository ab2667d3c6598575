"""A batch proves its judge on its own outputs, with or without anchors."""

import pytest

import pairwise
from tests.arena import write_jsonl
from tests.checks.planted.subjects import SUBJECTS, diff, prompt, text
from tests.judge_server import Response, better, by_quality, quality, verdict


def reading(*blocks):
    def reply(seen):
        subject = seen.task.split()[-1].strip(".")
        scores = [
            (
                sum(subject in seen.block(f"{b}_{side}") for b in blocks),
                quality(seen.block(f"output_{side}")),
            )
            for side in "AB"
        ]
        return verdict(better(*scores))

    return reply


@pytest.fixture
def arena(memory_arena):
    """Two candidates with a text and a diff on each of 12 unrelated tasks, and no anchors."""
    arena, subjects = memory_arena, SUBJECTS[:12]
    arena.field({}, tasks=12)
    for name, grade in ("good", 8), ("poor", 2):
        arena.add(
            name, 0, lambda n, q=grade: {"output": text(subjects[n], q), "diff": diff(subjects[n])}
        )
    rows = ({"id": f"t{n}", "prompt": prompt(subject)} for n, subject in enumerate(subjects))
    write_jsonl(arena.folder / "tasks.jsonl", rows)
    del arena.settings["anchors"]
    arena.server.reply = reading("output", "diff")
    return arena


def test_judge_that_reads_is_trusted_without_anchors_at_the_planned_cost(arena):
    plan = arena.dry_run()
    assert [i.calls for i in plan.items if "planted" in i.what] == [8, 8]
    result = arena.run()
    assert (result.status, result.spend.calls) == ("trusted", plan.calls)
    assert [(p.part, p.calls, p.right) for p in result.planted] == [("text", 8, 8), ("diff", 8, 8)]
    assert [call.purpose for call in arena.calls(result.batch)[:16]] == ["planted"] * 16
    assert [(s.candidate, s.wins, s.ties) for s in result.ranking] == [
        ("good", 12, 0),
        ("poor", 0, 0),
    ]
    assert "add `anchors` to test" in result.judge.health.claim("unchanged").evidence

    again = arena.run()
    assert again.pairs.reused == 12
    assert [call.sent for call in arena.calls(again.batch, "planted")] == [True] * 16


def test_without_anchors_a_judge_can_be_approved_and_is_held_to_its_verdicts(arena):
    arena.run()
    assert pairwise.approve(arena.file, reason="It reads.", store=arena.store).approved
    assert (arena.run().status, arena.run().judge.approved) == ("trusted", True)
    arena.server.reply = lambda seen: verdict(better(quality(seen.b), quality(seen.a)))
    assert [alarm.check for alarm in arena.run().judge.health.alarms] == ["sample"]


def test_removing_approved_anchors_does_not_switch_them_off(arena):
    arena.settings["anchors"] = "anchors.yaml"
    assert pairwise.approve(arena.write(), reason="It passes.", store=arena.store).approved
    del arena.settings["anchors"]
    assert [alarm.check for alarm in arena.run().judge.health.alarms] == ["no_anchors"]


def test_judge_that_passes_anchors_but_skips_diffs_is_quarantined_reviewed_and_released(arena):
    arena.settings["anchors"], arena.server.reply = "anchors.yaml", reading("output")
    result = arena.run()
    assert (result.status, result.anchors.accuracy, result.pairs.judged) == ("quarantined", 1, 0)
    assert "does not read the diff" in result.reasons[0]

    view = pairwise.quarantine(result.batch, store=arena.store)
    missed = view.judges[0].checks[0].flips[0]
    subject = missed.task.split()[-1].strip(".")
    assert (diff(subject) in missed.a, diff(subject) in missed.b) == (True, False)
    assert "approve" not in [step.action for step in view.next_steps]

    pairwise.release(result.batch, reason="Diffs do not matter here.", store=arena.store)
    released = arena.resume()
    assert (released.status, released.ranking[0].candidate) == ("released", "good")
    assert released.judge.health.claim("reads_outputs").status == "waived"


def test_rubric_about_tone_is_told_from_blindness_by_asking_with_the_default_one(arena):
    def reply(seen):
        by_tone = "Judge the tone" in str(seen.body["messages"])
        return (by_quality if by_tone else reading("output", "diff"))(seen)

    arena.judge["rubric"], arena.server.reply = "Judge the tone.", reply
    result = arena.run()
    assert (result.status, [p.status for p in result.planted]) == ("trusted", ["ignored"] * 2)
    assert result.judge.health.claim("reads_outputs").status == "not_tested"
    arena.settings["calibration"] = {"required_parts": ["diff"]}
    assert arena.run().status == "quarantined"


def test_one_key_switches_planted_pairs_off(arena):
    arena.settings["calibration"], arena.server.reply = {"planted": False}, by_quality
    result = arena.run()
    assert (result.status, result.planted, arena.calls(result.batch, "planted")) == (
        "trusted",
        (),
        [],
    )
    assert "not tested: switched off" in pairwise.render(pairwise.scorecard(store=arena.store))


def test_planted_pair_that_a_filter_rejects_does_not_stop_the_batch(arena):
    reads = arena.server.reply

    def reply(seen):
        first = len(arena.server.requests) == 3
        return Response({"error": {"code": "content_filter"}}, 400) if first else reads(seen)

    arena.server.reply = reply
    result = arena.run()
    assert (result.status, [p.status for p in result.planted]) == ("trusted", ["read"] * 2)


@pytest.mark.parametrize("winner", ["A", "tie"])
def test_verdicts_that_carry_nothing_name_no_leader_and_pass_no_gate(memory_arena, winner):
    arena = memory_arena
    arena.field({"old": 5, "new": 6}, tasks=40)
    arena.settings |= {"incumbent": "old", "gates": [{"win_rate_above": "30%"}]}
    arena.server.reply = lambda seen: verdict(winner) if "real" in seen.task else by_quality(seen)
    result = arena.run()
    assert result.rankings.overall.leader is None
    assert result.rankings.overall.summary == result.uninformative
    assert result.uninformative.startswith("No leader")
    assert pairwise.gate(store=arena.store).verdict == "inconclusive"
