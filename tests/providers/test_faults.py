import json

import pytest

from pairwise.candidates.model import output_of
from pairwise.providers.faults import FAULTS
from pairwise.records.inputs.tasks import Task, Turn
from pairwise.records.settings.models import Prompt
from tests.judge_server import Response, verdict
from tests.manual import ROOT
from tests.providers.test_hosted import call, chat, error, stopped

NEXT = {
    "retry": "try again",
    "wait": "wait",
    "slow_down": "slow down",
    "none": "refused",
    "stop": "stop",
}
TASK = Task(id="t", prompt="p")


def test_manual_prints_the_table():
    rows = [f"| {f.what} | {NEXT[f.remedy]} | {f.advice} |".replace("|  |", "| |") for f in FAULTS]
    table = "\n".join(["|---|---|---|", *rows])
    assert f"{table}\n\n" in (ROOT / "docs/reference/failures.md").read_text(), table


def ended(finish, **choice):
    return Response({"choices": [{"finish_reason": finish, **choice}]})


IN_FLIGHT = {
    "message": "Retry, or add credits",
    "metadata": {"reason": "in_flight_budget_exhausted"},
}
CASES = {
    ("unparseable", "retry"): [
        error(400, code="json_validate_failed", failed_generation="insufficient_quota"),
    ],
    ("unavailable", "retry"): [
        chat("abort", content=verdict("A")),
        chat("insufficient_system_resource", content=verdict("A")),
        ended("stop", message={"content": verdict("A")}, error={"code": 502}),
        ended("stop"),
    ],
    ("cut_off", "retry"): [
        chat("model_length", content=verdict("A")),
        ended("stop", native_finish_reason="MAX_TOKENS", message={"content": verdict("A")}),
    ],
    ("unavailable", "slow_down"): [
        error(402, {"retry-after": "2"}, **IN_FLIGHT),
        error(503, message="Slow Down"),
        error(498),
        error(400, type="ThrottlingException"),
        error(429, message="Quota exceeded, please check your plan and billing details."),
    ],
    ("refused", "none"): [
        ended("content_filter: PROHIBITED_CONTENT"),
        error(200, code="content_filter"),
        ended("RECITATION", message=None),
        chat("content_filter: SAFETY", content=verdict("A")),
        error(403, message="Request blocked: prompt injection patterns detected"),
        error(403, metadata={"flagged_input": "my credit balance is too low"}),
        *(error(400, code=code) for code in ("invalid_prompt", "cyber_policy", "bio_policy")),
    ],
    ("rejected", "stop"): [
        error(407),
        error(400, message="This organization has been disabled."),
        error(400, message="Your organization must be verified to use this model."),
        error(400, message="User location is not supported for the API use."),
        error(400, code="billing_hard_limit_reached"),
        error(400, code="model_decommissioned"),
        error(403, message="Key limit exceeded"),
        error(402, {"retry-after": "2"}, message="Insufficient credits"),
    ],
    ("rejected", "none"): [Response({"detail": [{"msg": "bad", "input": "api key expired"}]}, 422)],
}


@pytest.mark.parametrize("expected", CASES, ids=" ".join)
def test_failure_is_sorted_by_what_it_says_of_the_next_call(server, expected):
    for response in CASES[expected]:
        exchange = call(server, response)
        assert (exchange.answer.kind, exchange.remedy) == expected, response


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_verdict_in_a_reasoning_field_is_kept_and_not_read(server, field):
    exchange = call(server, chat(content=None, **{field: verdict("A")}))
    assert f"`message.{field}`" in exchange.answer.detail
    assert "structured_output: false" in exchange.answer.detail
    assert verdict("A") in exchange.whole_reply
    assert call(server, chat(content="Yes", **{field: "Hm"})).answer == "Yes"


def test_part_of_an_answer_is_no_output_unless_the_models_own_cap_cut_it(server):
    def output(response, provider="openai"):
        return output_of(call(server, response, provider), TASK, 0)

    assert output(chat("abort", content="Half")) is None
    assert output(chat(content=None, reasoning="All")) is None
    assert "content_filter" in output(chat("content_filter", content="Half")).crash
    assert "refusal" in output(stopped("refusal"), "anthropic").crash
    assert output(chat("length", content="Half", reasoning="Hm")).text == "Half"


def test_server_without_system_messages_names_the_setting_that_mends_it(server):
    for status, message in (
        (500, "System role not supported"),
        (400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        (400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
        (400, "role 'system' is not supported on this model"),
        (400, "This model doesn't support system messages."),
        (400, "Conversation roles must alternate user/assistant/user/assistant/..."),
    ):
        refusal = call(server, error(status, message=message))
        assert "`system_message: false`" in refusal.answer.detail, message

    call(server, "ok", system_message=False)
    assert server.requests[-1].body["messages"] == [
        {"role": "user", "content": "rubric\n\noutputs"}
    ]
    history = Turn(role="user", content="1"), Turn(role="assistant", content="2")
    call(
        server,
        "ok",
        "anthropic",
        Prompt(system="0", history=history, user="3"),
        system_message=False,
    )
    assert "system" not in json.dumps(body := server.requests[-1].body)
    assert [message["content"] for message in body["messages"]] == ["0\n\n1", "2", "3"]
