"""Call an HTTP candidate on one task, once."""

import asyncio
import time
from functools import partial

import aiohttp
import httpx

from pairwise.candidates.protocol import request_for, with_answer, with_stderr_cut
from pairwise.processes.environment import value_masker
from pairwise.processes.masking import mask_output
from pairwise.providers.faults import json_in, read_fault, read_silence
from pairwise.providers.sign_in import Signer
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.candidates import HttpCandidate

_CONNECT_SECONDS = 10.0


async def call_endpoint(
    candidate: HttpCandidate, task: Task, trial: int, client: httpx.AsyncClient, signer: Signer
) -> Output | Exchange:
    """POST the task. An Exchange is a failure that says nothing about the candidate.

    The timeout runs from now, so `client` should have a connection free.
    """
    result = await signer.send(partial(_post, candidate, task, trial, client, signer))
    if isinstance(result, Exchange):
        return result
    secrets = {"API_KEY": "\n".join(signer.keys), "HEADER": "\n".join(signer.header_values)}
    return with_stderr_cut(mask_output(result, value_masker(secrets)))


async def _post(
    candidate: HttpCandidate,
    task: Task,
    trial: int,
    client: httpx.AsyncClient,
    signer: Signer,
    signed: dict[str, str],
) -> Output | Exchange:
    # Uncompressed, so that the limit on bytes also bounds memory.
    headers = {"content-type": "application/json", "accept-encoding": "identity", **signed}
    body = bytearray()
    started = time.monotonic()
    output = Output(task_id=task.id, trial=trial)
    try:
        async with (
            asyncio.timeout(candidate.timeout),
            client.stream(
                "POST",
                candidate.url,
                content=request_for(task, trial),
                headers=headers,
                # Connecting must give up first, or an outage would look like a slow candidate.
                timeout=httpx.Timeout(None, connect=min(_CONNECT_SECONDS, candidate.timeout / 2)),
                follow_redirects=False,
            ) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > candidate.max_output_bytes:
                    break
    except TimeoutError:
        output = output.model_copy(update={"crash": f"timed out after {candidate.timeout:g} s"})
    except (httpx.HTTPError, aiohttp.ClientError) as error:  # The transport maps only some.
        return read_silence(error, signer.masked(f"{type(error).__name__}: {error}"))
    else:
        if not response.is_success and (fault := _fault(response, bytes(body), signer)):
            return fault
        output = _read(output, response, bytes(body), candidate.max_output_bytes)
    return output.model_copy(update={"seconds": time.monotonic() - started})


def _fault(response: httpx.Response, body: bytes, signer: Signer) -> Exchange | None:
    """None where the candidate is at fault: it broke, or it refused this task."""
    raw = signer.masked(body.decode(errors="replace"))
    fault = read_fault(response.status_code, response.headers, json_in(raw), raw)
    assert isinstance(fault.answer, Failure)
    is_outside = fault.remedy in ("stop", "slow_down") or fault.answer.kind == "unavailable"
    return fault if is_outside and response.status_code != 500 else None


def _read(output: Output, response: httpx.Response, body: bytes, limit: int) -> Output:
    if len(body) > limit:
        crash = f"answered with more than {limit:,} bytes (`max_output_bytes`)"
        return output.model_copy(update={"crash": crash})
    if not response.is_success:
        stderr = body.decode(errors="replace").replace("\0", "\ufffd")
        return output.model_copy(update={"crash": f"HTTP {response.status_code}", "stderr": stderr})
    is_json = "json" in response.headers.get("content-type", "").lower()
    return with_answer(output, body, is_json=is_json)
