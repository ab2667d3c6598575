import random
import threading
import time
from collections import Counter

import psutil
import pytest

import pairwise
from tests.judge_server import RESET, Response, by_quality


def garbled_when(condition):
    return lambda seen: "I like both." if condition(seen) else by_quality(seen)


def verdict_keys(arena, result):
    calls = arena.calls(result.batch, "pair")
    return Counter(call.key for call in calls if hasattr(call.reply, "winner"))


def test_unusable_reply_is_retried_then_stored_and_its_pair_does_not_count(arena):
    arena.field({"good": 8, "poor": 2}, tasks=40)
    arena.server.reply = garbled_when(lambda seen: seen.a.startswith("answer 0.7,"))
    result = arena.run()
    assert (result.status, result.pairs.judged, result.pairs.failed) == ("trusted", 39, 1)
    assert [(s.wins, s.ties) for s in result.ranking] == [(39, 0), (0, 0)]
    assert [(failure.kind, failure.count) for failure in result.judge.failures] == [
        ("unparseable", 1)
    ]
    assert [call.raw for call in arena.calls(result.batch)].count("I like both.") == 3


def test_candidate_without_enough_verdicts_leaves_the_batch_incomplete_until_excluded(arena):
    arena.server.reply = garbled_when(lambda seen: seen.a.startswith(("answer 2.0", "answer 2.1")))
    result = arena.run()
    assert (result.status, result.ranking) == ("incomplete", None)
    assert "poor 16 of 20" in result.reasons[0]
    with pytest.raises(pairwise.InputError, match="needs a --reason"):
        arena.resume(exclude=["poor"])
    with pytest.raises(pairwise.InputError, match='no candidate "pour"'):
        arena.resume(exclude=["pour"], reason="typo")

    result = arena.resume(exclude=["poor"], reason="breaks the judge", who="ci")
    assert [standing.candidate for standing in result.ranking] == ["good", "fair"]
    assert [(d.kind, d.subject, d.who) for d in result.decisions] == [("exclude", "poor", "ci")]


def test_failures_can_be_accepted_with_a_reason(arena):
    arena.server.reply = garbled_when(lambda seen: seen.task in ("real task 0", "real task 1"))
    paid = len(arena.calls(arena.run().batch, "pair"))
    result = arena.resume(accept_failures=True, reason="two odd tasks")
    assert (result.status, result.pairs.failed) == ("trusted", 6)
    assert "24 of 30 pairs" in " ".join(result.warnings)
    assert len(arena.calls(result.batch, "pair")) == paid


def test_errors_that_pass_are_retried(arena):
    chance = random.Random(1)
    faults = [RESET, Response({}, 500), Response({}, 429, {"retry-after-ms": "20"})]
    arena.server.reply = lambda s: chance.choice(faults) if chance.random() < 0.2 else by_quality(s)
    result = arena.run()
    assert (result.status, result.pairs.judged, result.anchors.accuracy) == ("trusted", 30, 1)
    assert result.spend.calls == len(arena.server.requests)


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (Response({"error": {"message": "Wrong key"}}, 401), "api_key_env"),
        (Response({"error": {"type": "insufficient_quota"}}, 429), "out of credit"),
    ],
)
def test_bad_key_or_empty_account_stops_at_once(arena, refusal, cause):
    arena.judge["concurrency"] = 2
    arena.server.reply = lambda _: refusal
    result = arena.run()
    assert result.status == "incomplete"
    assert cause in result.reasons[0]
    assert len(arena.server.requests) <= 4


def test_request_that_the_server_refuses_is_not_drift(arena):
    arena.server.reply = lambda _: Response({"error": {"message": "no response_format"}}, 400)
    result = arena.run()
    assert result.status == "incomplete"
    assert "structured_output: false" in result.reasons[0]


def test_outage_is_not_drift_and_resume_repeats_no_verdict_after_the_files_are_gone(arena):
    arena.field({"good": 8, "fair": 5, "poor": 2}, tasks=50)
    arena.judge.update(retries=1, concurrency=4)
    arena.server.reply = lambda s: (
        Response({}, 503) if len(arena.pair_calls) > 100 else by_quality(s)
    )
    result = arena.run()
    assert (result.status, result.ranking) == ("incomplete", None)
    assert "is not answering" in result.reasons[0]
    assert "--accept-failures" in result.reasons[1]
    assert len(arena.pair_calls) < 160

    for path in [*arena.folder.glob("*.jsonl"), *arena.folder.glob("*.yaml")]:
        path.unlink()
    arena.server.reply = by_quality
    arena.server.requests.clear()
    result = arena.resume(concurrency=8)
    assert (result.status, result.pairs.judged) == ("trusted", 150)
    assert set(verdict_keys(arena, result).values()) == {1}
    assert all(seen.task.startswith("anchor") for seen in arena.server.requests[:40])


def test_stop_keeps_the_calls_in_flight(arena):
    stop = threading.Event()

    def reply(seen):
        if len(arena.pair_calls) > 10:
            stop.set()
            time.sleep(0.5)
        return by_quality(seen)

    arena.judge["concurrency"] = 4
    arena.server.reply = reply
    result = arena.run(stop=stop)
    assert (result.status, result.reasons) == ("incomplete", ("It was interrupted.",))
    assert len(verdict_keys(arena, result)) == len(arena.pair_calls) < 60


def test_worker_that_dies_is_replaced(arena):
    killed = []

    def reply(seen):
        if "real" in seen.task and not killed:
            killed.append(True)
            for child in psutil.Process().children(recursive=True):
                if child.status() != "zombie" and "".join(child.cmdline()).startswith(
                    "ray::Worker"
                ):
                    child.kill()
                    killed.append(child.pid)
        return by_quality(seen)

    arena.server.reply = reply
    result = arena.run()
    assert len(killed) > 1
    assert (result.status, result.pairs.judged) == ("trusted", 30)


def test_output_over_the_limit_is_a_failure_or_a_recorded_cut(arena):
    arena.add("long", 9, lambda n: {"output": "quality 9 " + "x" * 500})
    arena.judge["max_output_chars"] = 400
    assert "30 pairs have an output over" in arena.dry_run().warnings[0]
    result = arena.run()
    assert (result.status, result.pairs.failed) == ("incomplete", 30)
    assert result.judge.failures[0].kind == "too_long"
    arena.judge["overflow"] = "cut"
    result = arena.run()
    assert (result.status, result.pairs.cut) == ("trusted", 30)


def test_acceptance_does_not_cover_failures_that_come_later(arena):
    stop = threading.Event()
    stop.set()
    arena.run(stop=stop)
    arena.server.reply = garbled_when(lambda seen: seen.task in ("real task 0", "real task 1"))
    assert arena.resume(accept_failures=True, reason="in advance").status == "incomplete"


def test_few_pairs_that_always_break_the_server_are_no_outage(arena):
    poison = ("real task 3", "real task 4")
    arena.field({"good": 8, "poor": 2}, tasks=60)
    arena.judge["retries"] = 1
    arena.server.reply = lambda s: Response({}, 500) if s.task in poison else by_quality(s)
    result = arena.run()
    assert (result.status, result.pairs.failed) == ("trusted", 2)
