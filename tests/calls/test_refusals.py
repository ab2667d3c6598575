import json
import math

from pairwise.calls.retries import Streak
from pairwise.providers.faults import OTHER
from pairwise.records.judging.calls import Exchange
from tests.judge_server import Response, by_quality
from tests.providers.test_hosted import chat, error
from tests.providers.test_sign_in import counting

REJECTED, ANSWERED = OTHER.exchange("HTTP 400"), Exchange(answer="text")


def test_only_failures_of_several_tasks_in_a_row_are_general():
    def is_general(tasks, oldest_in_flight=math.inf):
        streak = Streak()
        for ticket, task in enumerate("." + tasks):
            streak.add(ticket, task, ANSWERED if task == "." else REJECTED)
        return bool(streak.general_failure(oldest_in_flight, has_untried=True))

    assert is_general("abcde")
    assert not is_general("ab" * 50)
    assert not is_general("abcd.efgh")
    assert not is_general("abcde", oldest_in_flight=3)


def test_unknown_400_for_the_whole_account_stops_the_batch(arena):
    arena.field({"good": 8, "poor": 2}, tasks=100)
    arena.judge["concurrency"] = 2
    arena.server.reply = lambda s: error(400) if len(arena.pair_calls) > 10 else by_quality(s)
    result = arena.run()
    assert result.status == "incomplete"
    assert "fails every call: HTTP 400" in result.reasons[0]
    assert len(arena.pair_calls) < 60


def test_verdicts_in_the_reasoning_field_stop_the_batch_early_and_are_stored(arena):
    arena.judge["concurrency"] = 2
    arena.server.reply = lambda seen: chat(content=None, reasoning=by_quality(seen))
    result = arena.run()
    assert result.status == "incomplete"
    assert "`message.reasoning` (set `structured_output: false`" in result.reasons[0]
    assert len(arena.server.requests) < 30
    assert all('"winner"' in call.raw for call in arena.calls(result.batch))


def test_guardrail_that_blocks_every_anchor_is_not_drift(arena):
    arena.server.reply = lambda _: error(403, message="Request blocked.")
    result = arena.run()
    assert (result.status, "Request blocked" in result.reasons[0]) == ("incomplete", True)


def test_batch_outlasts_expiring_tokens_and_refusals_of_single_calls(arena):
    accepted = []

    def reply(seen):
        token = seen.headers["authorization"]
        if accepted.count(token) >= 40:
            return Response({"error": {"message": f"{token} has expired"}}, 401)
        accepted.append(token)
        if "prompt" in seen.body:
            return Response({"output": "quality 9"})
        if len(accepted) == 20:
            return error(400, code="json_validate_failed")
        if "real task 3" in seen.user and "answer 0" in seen.a and "answer 1" in seen.b:
            return error(403, message="Request blocked: prompt injection patterns detected")
        return by_quality(seen)

    command = counting(arena.folder / "runs")
    arena.field({"good": 8, "poor": 2}, tasks=30)
    arena.judge["api_key_command"] = command
    arena.settings["candidates"].append(
        {"name": "live", "url": arena.server.url, "api_key_command": command}
    )
    arena.server.reply = reply
    result = arena.run()
    assert (result.status, result.pairs.failed) == ("trusted", 1)
    assert len(set(accepted)) > 3
    stored = json.dumps([call.model_dump() for call in arena.calls(result.batch)])
    assert not any(token.split()[1] in stored for token in accepted)
