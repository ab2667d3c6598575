import asyncio
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from pairwise.providers.hosted import HostedModel
from pairwise.providers.openai import OpenAI
from pairwise.providers.prices import Tariff
from pairwise.records.inputs.tasks import Turn
from pairwise.records.settings.models import Model, Price, Prompt, Usage
from tests.judge_server import RESET, JudgeServer, Response

KEY = "sk-live-0123456789abcdef"
PROMPT = Prompt(system="rubric", user="outputs", reply_schema={"type": "object"})


def call(server, reply, provider="openai", prompt=PROMPT, **settings):
    server.reply = reply if callable(reply) else lambda _: reply
    model = Model(provider=provider, model="m", base_url=server.url, api_key_env="K", **settings)

    async def once():
        hosted = HostedModel(model, {"K": KEY})
        try:
            return await hosted.complete(prompt)
        finally:
            await hosted.close()

    return asyncio.run(once())


def chat(finish="stop", **message):
    return Response({"choices": [{"message": message, "finish_reason": finish}]})


def error(status, headers=None, **fields):
    return Response({"error": {"message": "no", **fields}}, status, headers or {})


def test_openai_request_has_a_strict_schema_and_no_temperature(server):
    assert call(server, "hello").answer == "hello"
    (seen,) = server.requests
    assert seen.path == "/v1/chat/completions"
    assert seen.headers["authorization"] == f"Bearer {KEY}"
    assert set(seen.body) == {"model", "max_tokens", "messages", "response_format"}
    assert seen.body["response_format"]["json_schema"]["strict"] is True


def test_anthropic_request_caches_the_rubric_and_forces_no_tool(server):
    assert call(server, "hello", "anthropic").answer == "hello"
    (seen,) = server.requests
    assert seen.path == "/v1/messages"
    assert seen.headers["anthropic-version"] == "2026-10-21"
    assert set(seen.body) == {"model", "max_tokens", "system", "messages", "output_config"}
    assert seen.body["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_conversation_is_sent_as_messages(server, provider):
    history = Turn(role="user", content="1"), Turn(role="assistant", content="2")
    call(server, "4", provider, Prompt(history=history, user="3"))
    assert [message["content"] for message in server.requests[0].body["messages"]] == [*"123"]


def test_each_host_gets_its_own_dialect():
    def protocol(url):
        return OpenAI(Model(provider="openai", model="m", base_url=url))

    assert "max_completion_tokens" in protocol(None).request(PROMPT)
    assert protocol("https://openrouter.ai/api/v1").request(PROMPT)["plugins"] == [
        {"id": "context-compression", "enabled": False}
    ]
    azure = protocol("https://x.openai.azure.com/openai/deployments/d?api-version=1")
    assert azure.key_header == "api-key"
    assert str(azure.url).endswith("/deployments/d/chat/completions?api-version=1")


def test_usual_key_is_not_sent_to_another_server_unasked():
    assert Model(provider="openai", model="m").key_variable == "OPENAI_API_KEY"
    assert Model(provider="openai", model="m", base_url="http://127.0.0.1:1").key_variable is None


def test_extra_body_cannot_lift_the_cap_that_a_budget_reserves():
    with pytest.raises(ValueError, match="may not set max_tokens"):
        Model(provider="openai", model="m", extra_body={"max_tokens": 8000})


def stopped(reason):
    return Response({"content": [{"type": "text", "text": "{"}], "stop_reason": reason})


@pytest.mark.parametrize(
    ("provider", "response", "kind"),
    [
        ("openai", chat(content=None), "empty"),
        ("openai", chat(content=" ", reasoning='{"winner": "A"}'), "empty"),
        ("openai", chat(content=None, refusal="I cannot"), "refused"),
        ("openai", chat("length", content='{"winner": "A"}'), "cut_off"),
        ("openai", chat("content_filter", content="x"), "refused"),
        ("openai", Response({"choices": []}), "unavailable"),
        ("openai", Response("<html>sign in</html>"), "unavailable"),
        ("anthropic", stopped("refusal"), "refused"),
        ("anthropic", stopped("max_tokens"), "cut_off"),
        ("anthropic", stopped("model_context_window_exceeded"), "too_long"),
        ("anthropic", stopped("schema_enforcement_failed"), "unparseable"),
        ("anthropic", Response({"content": [{"type": "thinking", "thinking": "A"}]}), "empty"),
    ],
)
def test_a_200_is_not_a_verdict(server, provider, response, kind):
    assert call(server, response, provider).answer.kind == kind


@pytest.mark.parametrize(
    ("response", "kind", "remedy"),
    [
        (error(408), "unavailable", "retry"),
        (error(409), "unavailable", "retry"),
        (error(500), "unavailable", "retry"),
        (error(529, type="overloaded_error"), "unavailable", "retry"),
        (RESET, "unavailable", "retry"),
        (error(429, code="rate_limit_exceeded"), "unavailable", "slow_down"),
        (error(500, {"x-should-retry": "false"}), "unavailable", "none"),
        (error(400, {"x-should-retry": "true"}), "unavailable", "retry"),
        (error(429, {"retry-after": "3600"}), "unavailable", "stop"),
        (error(401), "rejected", "stop"),
        (error(403), "rejected", "stop"),
        (error(404), "rejected", "stop"),
        (error(429, type="insufficient_quota"), "rejected", "stop"),
        (error(429, code="credit_balance_exhausted"), "rejected", "stop"),
        (error(429, code="organization_usage_limit_exceeded"), "rejected", "stop"),
        (error(429, code="project_spend_limit_exceeded"), "rejected", "stop"),
        (error(402, type="billing_error"), "rejected", "stop"),
        (error(400, message="You have reached your API usage limits"), "rejected", "stop"),
        (error(429, details={"error_code": "enforced_spend_limit_reached"}), "rejected", "stop"),
        (error(200, code=402), "rejected", "stop"),
        (error(200, code=429), "unavailable", "slow_down"),
        (error(200, code=502), "unavailable", "retry"),
        (Response([{"error": {"message": "API key not valid"}}], 400), "rejected", "stop"),
        (error(400, code="content_filter"), "refused", "none"),
        (error(503, code="content_filter_error"), "unavailable", "retry"),
        (error(400, code="context_length_exceeded"), "too_long", "none"),
        (error(400, message="prompt is too long: 300000 tokens"), "too_long", "none"),
        (error(400, type="exceed_context_size_error"), "too_long", "none"),
        (error(500, message="Context size has been exceeded."), "too_long", "none"),
        (error(400), "rejected", "none"),
    ],
)
def test_errors_are_classified_by_body_first(server, response, kind, remedy):
    exchange = call(server, response)
    assert (exchange.answer.kind, exchange.remedy) == (kind, remedy)


def test_refused_schema_names_the_setting(server):
    refusal = error(400, message="Unknown field response_format")
    assert "structured_output: false" in call(server, refusal).answer.detail


def test_wait_comes_from_either_header_in_any_form(server):
    assert call(server, error(429, {"retry-after-ms": "250", "retry-after": "9"})).wait == 0.25
    assert call(server, error(503, {"retry-after": "9"})).wait == 9
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    assert 50 < call(server, error(429, {"retry-after": later})).wait <= 100
    assert call(server, error(429, {"retry-after": "soon"})).wait is None


def test_stalled_or_absent_server_is_a_failure_to_retry(server):
    stalled = call(server, lambda _: time.sleep(2) or "late", timeout=0.1)
    assert "0.1 s" in stalled.answer.detail
    with JudgeServer() as gone:
        pass
    assert (stalled.remedy, call(gone, "never").remedy) == ("retry", "retry")


def test_key_that_a_server_echoes_is_masked(server):
    assert KEY not in call(server, error(401, message=f"Bad key {KEY}")).model_dump_json()


def test_anthropic_input_tokens_include_the_cached_ones(server):
    usage = {"input_tokens": 1, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 100}
    body = {"content": [{"type": "text", "text": "x"}], "usage": {**usage, "output_tokens": 5}}
    assert call(server, Response(body), "anthropic").usage == Usage(
        input_tokens=111, output_tokens=5, cache_read_tokens=100, cache_write_tokens=10
    )
    assert call(server, chat(content="x")).usage is None


def test_price_is_the_users_or_the_tables_and_never_a_guess():
    usage = Usage(input_tokens=1000, output_tokens=100)

    def cost(model="gpt-4o", **settings):
        return Tariff(Model(provider="openai", model=model, **settings)).cost(usage)

    assert cost(price=Price(input=2, output=10)) == pytest.approx(0.003)
    assert cost() > 0
    assert cost("no-such-model") is None
    assert cost(base_url="http://127.0.0.1:8000/v1") is None
