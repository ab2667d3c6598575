"""What is booked for a call, and for a batch, against what the server would bill."""

import asyncio
import socket
import time

import pytest

from pairwise.calls.billing import Billing
from pairwise.calls.budget import Charge
from pairwise.judges.packets import Packets
from pairwise.providers import hosted
from pairwise.providers.prices import size_of
from pairwise.records.settings.judges import Judge
from pairwise.records.settings.models import Model, Prompt
from pairwise.store.store import open_store
from tests.billing_server import PRICE, Biller
from tests.judge_server import RESET, Response, by_quality

PROMPT = Prompt(system="rubric", user="outputs")
OWN = {"input": 2, "output": 10}


def booked(server, reply, **settings):
    """One real call's cost, its charge to the budget, and what was reserved for it."""
    server.reply = reply if callable(reply) else lambda _: reply
    model = Model(**{"provider": "openai", "model": "m", "price": OWN, **settings})
    address = {"base_url": model.base_url or server.url}

    async def once():
        connection = hosted.HostedModel(model.model_copy(update=address), {})
        try:
            return await connection.complete(PROMPT)
        finally:
            await connection.close()

    billing = Billing(model)
    reserved = Charge(1, billing.worst_cost(size_of(PROMPT)))
    return *billing.bill(size_of(PROMPT), asyncio.run(once()), reserved)[1:3], reserved


def chat(text="x", finish="stop", tier=None, **usage):
    body = {"choices": [{"message": {"content": text}, "finish_reason": finish}]}
    return Response(body | {"usage": usage or None, "service_tier": tier})


def counted(tier=None, **usage):
    return chat(tier=tier, **{"prompt_tokens": 1000, "completion_tokens": 100, **usage})


def message(**usage):
    usage = {"input_tokens": 1000, "output_tokens": 100, **usage}
    return Response({"content": [{"type": "text", "text": "x"}], "usage": usage})


@pytest.fixture
def closed_port():
    with socket.socket() as bound:  # Bound and not listening, so nobody else can take it.
        bound.bind(("127.0.0.1", 0))
        yield bound


def url_of(bound):
    return f"http://127.0.0.1:{bound.getsockname()[1]}/v1"


CACHED = {"prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 200}}
CLAUDE = {"provider": "anthropic"}
FOR_AN_HOUR = {
    "cache_creation_input_tokens": 300,
    "cache_creation": {"ephemeral_1h_input_tokens": 100},
}


@pytest.mark.parametrize(
    ("reply", "settings", "millionths"),
    [
        (counted(), {}, 3000),
        (chat(prompt_tokens=500, completion_tokens=20, total_tokens=2020), {}, 16200),
        (counted(total_tokens=1100, completion_tokens_details={"reasoning_tokens": 80}), {}, 3000),
        (counted(completion_tokens_details={"reasoning_tokens": 400}), {}, 7000),
        (counted(total_tokens=5, prompt_tokens="1000", prompt_tokens_details=[]), {}, 3000),
        (counted("flex"), {}, 1500),
        (counted("priority"), {}, 6000),
        (counted("priority"), {"model": "gpt-5.5"}, 7500),
        (counted("priority"), {"price": OWN | {"tiers": {"priority": 1.5}}}, 4500),
        (counted("default"), {"extra_body": {"service_tier": "priority"}}, 3000),
        (counted(), {"extra_body": {"service_tier": "priority"}}, 6000),
        (counted(), {"extra_body": {"service_tier": "flex"}}, 3000),
        (counted("flex"), {"model": "gpt-5", "price": None}, 1125),
        (counted("priority"), {"model": "gpt-4o", "price": None}, 5950),
        (counted(**CACHED), {}, 3100),
        (counted(**CACHED), {"price": OWN | {"cached_input": 0.5, "cache_write": 3}}, 2300),
        (counted(prompt_cache_hit_tokens=500), {"price": PRICE}, 2100),
        (message(service_tier="priority"), CLAUDE, 3000),
        (message(speed="fast"), CLAUDE, 6000),
        (message(cache_read_input_tokens=1000), CLAUDE | {"price": PRICE}, 3200),
        (message(**FOR_AN_HOUR), CLAUDE, 3900),
        (message(**FOR_AN_HOUR), CLAUDE | {"model": "claude-sonnet-5", "price": None}, 3900),
        (Response(counted().body | {"choices": []}), {}, 3000),
        (Response(counted().body | {"error": {"code": 502}}), {}, 3000),
        (Response({"error": {"message": "busy"}}, 503), {}, 0),
        (Response("<html>sign in</html>"), {}, 0),
        (chat("", "length"), {"max_output_tokens": 100}, 1006),
        (chat("x" * 600), {"max_output_tokens": 100}, 1006),
        (chat("x" * 4000), {"max_output_tokens": 100}, 10006),
    ],
)
def test_call_is_booked_as_the_server_bills_it(server, reply, settings, millionths):
    cost, charge, _ = booked(server, reply, **settings)
    assert cost == charge.cost == pytest.approx(millionths / 1e6)


def test_response_too_large_to_read_is_booked_by_its_size(server, monkeypatch):
    monkeypatch.setattr(hosted, "MAX_RESPONSE_BYTES", 100_000)
    cost, _, reserved = booked(server, chat("x" * 200_000))
    assert cost >= 25_000 * 10 / 1e6 > reserved.cost


def test_call_that_never_left_counts_against_neither_limit(server, closed_port):
    nothing = 0, Charge()
    assert booked(server, "never", base_url=url_of(closed_port))[:2] == nothing
    closed_port.listen()  # It takes the connection, and never answers the TLS handshake.
    secure = url_of(closed_port).replace("http", "https")
    assert booked(server, "never", base_url=secure, timeout=0.05)[:2] == nothing


@pytest.mark.parametrize("reply", [RESET, lambda _: time.sleep(2)])
def test_call_that_left_and_got_no_reply_keeps_its_reservation(server, reply):
    cost, charge, reserved = booked(server, reply, timeout=0.5)
    assert (cost, charge) == (None, reserved)


def test_reservation_covers_the_dearest_tier_and_a_cache_write_of_the_whole_prompt(server):
    written = {"prompt_tokens_details": {"cache_write_tokens": 1000}}
    cost, _, reserved = booked(
        server,
        counted("priority", completion_tokens=2048, **written),
        extra_body={"service_tier": "fast"},
        price=OWN | {"cache_write": 8},
    )
    assert cost <= reserved.cost < 1.05 * cost


def test_dry_run_prices_the_tier_that_is_asked_for(files):
    files.judge["price"] = OWN
    candidate = {**files.judge, "name": "live"}
    files.settings["candidates"].append(candidate)
    default = files.dry_run().cost
    files.judge["extra_body"] = candidate["extra_body"] = {"service_tier": "flex"}
    assert files.dry_run().cost == pytest.approx(default / 2)


@pytest.mark.parametrize(
    ("name", "setting", "explicit"),
    [
        *((name, None, True) for name in ("gpt-5.6-sol", "openai/gpt-6-luna", "GPT-5.10")),
        *((name, None, False) for name in ("gpt-5.5", "gpt-4o", "gpt-35-turbo", "gpt-oss-120b")),
        ("my-deployment", True, True),
        ("gpt-5.6-sol", False, False),
    ],
)
def test_gpt_5_6_and_later_cache_the_rubric_alone(server, name, setting, explicit):
    booked(server, "x", model=name, cache_breakpoint=setting)
    body, mode = server.requests[0].body, {"mode": "explicit"}
    marked = [{"type": "text", "text": "rubric", "prompt_cache_breakpoint": mode}]
    assert body.get("prompt_cache_options") == (mode if explicit else None)
    assert [m["content"] for m in body["messages"]] == [marked if explicit else "rubric", "outputs"]


@pytest.mark.parametrize("setting", [None, True, False])
def test_cache_breakpoint_leaves_the_judge_version_as_it_was_released(setting):
    judge = Judge(provider="openai", model="gpt-5.6-sol", cache_breakpoint=setting)
    assert Packets(judge).version == "aac0ff58"


def charged(arena, result):
    """What counts against the budget."""
    with open_store(arena.store) as store:
        return Charge(*store.batches.committed(result.batch))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_batch_books_what_the_server_bills(arena, provider):
    faults = {3: "error with counts", 6: "reset", 20: "stall", 25: "overloaded", 60: "reset"}
    arena.server.reply = biller = Biller(faults | {70: "error with counts"}, stall=5)
    arena.judge.update(provider=provider, price=PRICE, timeout=1.5)
    arena.judge["extra_body"] = (
        {"service_tier": "priority"} if provider == "openai" else {"speed": "fast"}
    )
    arena.field({"good": 8})
    arena.settings["candidates"].append({**arena.judge, "name": "live", "system": "Be brief."})
    arena.settings["budget"] = {"max_cost": 20}
    result = arena.run()
    assert (result.status, result.reasons) == ("trusted", ())
    assert result.spend.cost == pytest.approx(biller.reported, rel=1e-9)
    assert result.spend.unpriced_calls == 3
    assert charged(arena, result).cost >= biller.reported + biller.unreported


def test_closed_port_leaves_the_whole_budget_for_a_resume(arena, closed_port):
    arena.judge.update(base_url=url_of(closed_port), price=PRICE, retries=0)
    arena.settings["budget"] = {"max_cost": 10, "max_calls": arena.dry_run().calls}
    result = arena.run()
    assert "not answering" in result.reasons[-1]
    assert (result.spend.calls, result.spend.cost, result.spend.unpriced_calls) == (0, 0, 0)
    assert charged(arena, result) == pytest.approx((0, 0))


def test_servers_bill_stays_within_max_cost(arena):
    arena.server.reply = biller = Biller(dict.fromkeys(range(5, 200, 25), "reset"))
    arena.judge.update(price=PRICE, extra_body={"service_tier": "priority"})
    arena.settings["budget"] = {"max_cost": 1}
    result = arena.run()
    assert "--max-cost" in result.reasons[-1]
    assert 0.5 < biller.reported + biller.unreported <= 1


@pytest.mark.parametrize("who", ["Judge", "Candidate"])
def test_first_reply_over_its_reservation_stops_and_a_resume_reserves_more(arena, who):
    def ignores_the_cap(seen):
        return (
            chat(by_quality(seen) + " " * 8000)
            if bool(seen.task) == (who == "Judge")
            else by_quality(seen)
        )

    arena.server.reply = ignores_the_cap
    arena.judge.update(price={"input": 0.1, "output": 10}, max_output_tokens=100)
    if who == "Candidate":
        arena.settings["candidates"][1:] = [{**arena.judge, "name": "live"}]
    arena.settings["budget"] = {"max_cost": 0.19}
    result = arena.run()
    assert f'{who} "' in result.reasons[-1]
    assert "cannot be held to `max_cost`" in result.reasons[-1]
    assert len(arena.server.requests) == 1
    assert 0.1 < arena.resume().spend.cost <= 0.19
    assert arena.resume(max_cost=10).status == "trusted"
