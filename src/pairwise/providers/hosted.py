"""One request to a model behind an API. Retries are the caller's, who holds the budget."""

import asyncio
import os
import ssl
import time
from collections.abc import AsyncIterator, Mapping
from functools import cache, partial

import aiohttp
import httpx
from httpx_aiohttp import HttpxAiohttpClient
from pydantic_core import to_json

from pairwise.providers.anthropic import Anthropic
from pairwise.providers.faults import NO_REPLY, error_in, json_in, read_fault, read_silence
from pairwise.providers.openai import OpenAI
from pairwise.providers.sign_in import Signer
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Model, Prompt, Usage

MAX_RESPONSE_BYTES = 10_000_000


def open_client(connections: int) -> httpx.AsyncClient:
    """httpx on aiohttp's transport: httpx's own pool stalls past about 50 calls in flight."""
    limits = httpx.Limits(max_connections=connections, max_keepalive_connections=connections)
    # None of httpx's timeouts limits a whole call, so callers set a deadline of their own.
    timeout = httpx.Timeout(None, connect=10)
    return HttpxAiohttpClient(limits=limits, timeout=timeout, verify=ssl_context())


def ssl_context() -> ssl.SSLContext:
    return _ssl_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _ssl_context(*_variables: str | None) -> ssl.SSLContext:
    """One for each value of the variables that httpx reads: certificates take 0.1 s to load."""
    return httpx.create_ssl_context()


class _Body:
    """A request's body, which notes whether the connection ever asked for it.

    The type of an error cannot tell: the transport raises `ConnectError` after sending, too.
    """

    def __init__(self, content: bytes) -> None:
        self.content, self.sent = content, False

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self.sent = True
        yield self.content


class HostedModel:
    """A connection to one model."""

    def __init__(self, model: Model, environ: Mapping[str, str]) -> None:
        self._protocol = protocol_for(model)
        self._signer = Signer(model, environ, self._protocol.key_header)
        self._headers = {**self._protocol.headers, "content-type": "application/json"}
        self._system_message = model.system_message
        self._timeout = model.timeout
        self._client = open_client(model.concurrency)

    async def complete(self, prompt: Prompt) -> Exchange:
        """Send the prompt once. Whatever the server or the network does, this returns."""
        prompt = prompt if self._system_message else prompt.without_system_message()
        return await self._signer.send(partial(self._send, to_json(self._protocol.request(prompt))))

    async def _send(self, content: bytes, signed: dict[str, str]) -> Exchange:
        started, request = time.monotonic(), _Body(content)
        try:
            async with asyncio.timeout(self._timeout):
                exchange = await self._post(request, signed)
        except TimeoutError:
            exchange = NO_REPLY.exchange(f"no reply within {self._timeout:g} s (`timeout`)")
        except (httpx.HTTPError, aiohttp.ClientError, OSError) as error:
            cause = self._signer.masked(str(error)) or type(error).__name__
            host = self._protocol.url.netloc.decode()
            exchange = read_silence(error, f"no reply from {host}: {cause}")
        seconds = time.monotonic() - started
        return exchange.model_copy(update={"seconds": seconds, "sent": request.sent})

    async def _post(self, request: _Body, signed: dict[str, str]) -> Exchange:
        headers = {**self._headers, **signed, "content-length": str(len(request.content))}
        received = bytearray()
        async with self._client.stream(
            "POST", self._protocol.url, content=request, headers=headers
        ) as response:
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > MAX_RESPONSE_BYTES:
                    detail = f"the response is over {MAX_RESPONSE_BYTES:,} bytes"
                    failure = Failure(kind="cut_off", detail=detail)
                    return Exchange(answer=failure, unread_bytes=len(received))
        raw = self._signer.masked(received.decode(errors="replace"), is_answer=response.is_success)
        status, body = response.status_code, json_in(raw)
        return read_response(self._protocol, status, response.headers, body, raw)

    async def close(self) -> None:
        await self._client.aclose()


def protocol_for(model: Model) -> Anthropic | OpenAI:
    return Anthropic(model) if model.provider == "anthropic" else OpenAI(model)


def read_response(
    protocol: Anthropic | OpenAI, status: int, headers: Mapping[str, str], body: object, raw: str
) -> Exchange:
    """A response is billed by the counts that it carries, whatever else is wrong with it."""
    is_page = body is None and raw.lstrip().startswith("<")
    usage = Usage() if is_page else protocol.usage(body)
    if error_in(body) or not 200 <= status < 300:
        exchange = read_fault(status, headers, body, raw)
    else:
        try:
            exchange = protocol.read(body)
        except (LookupError, TypeError, AttributeError, ValueError):
            # The model said nothing here: this is a proxy's page or another API's answer.
            detail = "the response is no chat completion (check `base_url`)"
            exchange = NO_REPLY.exchange(detail, raw=raw[:10_000])
    return exchange.model_copy(update={"usage": usage or exchange.usage})
