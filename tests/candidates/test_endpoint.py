import asyncio
import json
import socket

import httpx
import pytest
from httpx_aiohttp import HttpxAiohttpClient

from pairwise.candidates.endpoint import call_endpoint
from pairwise.providers.sign_in import Signer
from pairwise.records.inputs.tasks import Task
from pairwise.records.settings.candidates import HttpCandidate

KEY = "k3y-" + "9f8e7d6c5b4a"
TASK = Task(id="t1", prompt="Hello", reference="the answer")


def reply(status, body=b"", header="content-type: application/json"):
    return f"HTTP/1.1 {status} X\r\n{header}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body


@pytest.fixture(params=[httpx.AsyncClient, HttpxAiohttpClient])
def call(request):
    """Calls a loopback server that sends `response`, or nothing while it is None."""

    async def exchange(response, settings):
        async def serve(reader, writer):
            try:
                call.request = await reader.readuntil(b"}\n")
                writer.write(await reader.read() if response is None else response)
            finally:
                writer.close()

        async with (
            await asyncio.start_server(serve, "127.0.0.1", 0) as server,
            request.param(trust_env=False) as client,
        ):
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/run"
            candidate = HttpCandidate(**{"name": "a", "url": url, "api_key_env": "KEY", **settings})
            return await call_endpoint(candidate, TASK, 1, client, Signer(candidate, {"KEY": KEY}))

    def call(response, **settings):
        return asyncio.run(exchange(response, settings))

    return call


def test_endpoint_gets_the_task_and_key_but_not_the_reference(call):
    output = call(reply(200, b'{"output": "Hi", "cost": 0.01, "trace": 7}'))
    head, body = call.request.split(b"\r\n\r\n")
    assert f"Bearer {KEY}".encode() in head
    assert json.loads(body) == {"id": "t1", "prompt": "Hello", "tags": [], "trial": 1}
    assert (output.text, output.cost, output.trial, output.crash) == ("Hi", 0.01, 1, None)


def test_reply_that_is_not_json_is_the_text(call):
    assert call(reply(200, "Grüße".encode(), "content-type: text/plain")).text == "Grüße"


@pytest.mark.parametrize(
    ("response", "settings", "crash"),
    [
        (reply(500, b"Traceback"), {}, "HTTP 500"),
        (reply(422), {}, "HTTP 422"),
        (reply(403, b"Request blocked: prompt injection"), {}, "HTTP 403"),
        (reply(200, b'{"answer": 1}'), {}, "`output`"),
        (reply(200, b"[" * 5000), {}, "not a JSON object"),
        (reply(200, b"\xff"), {}, "not UTF-8"),
        (reply(200, b"x" * 99), {"max_output_bytes": 10}, "more than 10 bytes"),
        (None, {"timeout": 1}, "timed out after 1 s"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_candidates_own_fault_is_a_crash(call, response, settings, crash):
    assert crash in call(response, **settings).crash


def test_outage_is_not_the_candidates_fault(call):
    limited = call(reply(429, header="retry-after: 7"))
    assert (limited.answer.detail, limited.remedy, limited.wait) == ("HTTP 429", "slow_down", 7)
    assert call(reply(498)).remedy == call(reply(503, b"Slow Down")).remedy == "slow_down"
    for response in reply(503), b"", b"not http\r\n\r\n", reply(200, b"cut short")[:-3]:
        assert call(response).remedy == "retry"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert call(b"", url=f"http://127.0.0.1:{closed.getsockname()[1]}").remedy == "retry"


@pytest.mark.parametrize("status", [401, 404, 407, 307])
def test_wrong_key_or_address_is_not_worth_another_attempt(call, status):
    assert call(reply(status, header="location: /elsewhere")).remedy == "stop"


def test_key_that_the_endpoint_echoes_is_masked(call):
    assert call(reply(500, f"bad {KEY}".encode())).stderr == "bad [masked: API_KEY]"
    assert KEY not in call(reply(401, f"bad {KEY}".encode())).model_dump_json()
