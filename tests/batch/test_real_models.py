"""Real models, the smallest that there is. It cannot judge, and the product has to say so."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

import pairwise

pytestmark = pytest.mark.model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_embedded_candidates_and_judge_run_on_ray(arena):
    embedded = {"provider": "local", "model": MODEL}
    arena.field({"recorded": 1}, tasks=2)
    arena.settings["candidates"].append({"name": "live", "max_output_tokens": 4, **embedded})
    arena.anchors = arena.anchors[:4]
    arena.settings.update(judge=embedded)
    result = arena.run()
    assert (result.status, result.candidates[1].outputs) == ("quarantined", 2)
    assert result.judge.health.alarms[0].evidence[0].reasons[0].startswith("Next-token odds")
    anchors = [call.reply.unswapped(call.swapped) for call in arena.calls(result.batch, "anchor")]
    assert anchors[::2] == anchors[1::2]


def test_model_that_does_not_load_is_bad_input(arena):
    arena.settings["judge"] = {"provider": "local", "model": str(arena.folder)}
    with pytest.raises(pairwise.InputError, match="cannot be loaded"):
        arena.run()


@pytest.fixture
def transformers_serve():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--dtype", "float32"]
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)]) as process:
        try:
            for _ in range(600):
                assert process.poll() is None
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health")
                    break
                except httpx.TransportError:
                    time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_unusable_replies_of_a_real_server_show_as_failures(arena, transformers_serve):
    arena.anchors = arena.anchors[:2]
    arena.judge.update(model=MODEL, base_url=transformers_serve, rubric="Pick the better one.")
    arena.judge.update(max_output_tokens=12, retries=0, concurrency=1)
    result = arena.run()
    assert (result.status, result.anchors.accuracy) == ("quarantined", 0)
    assert result.judge.reported_models == (f"{MODEL}@main",)
    calls = arena.calls(result.batch)
    assert {call.reply.kind for call in calls} <= {"cut_off", "unparseable"}
    assert all(call.raw and call.usage.input_tokens for call in calls)
    assert sum(failure.count for failure in result.judge.failures) == len(calls) == 4
