"""The example notebook in a real kernel, and what a session goes on to do. They share one Ray."""

import json
import os
import signal
import threading

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from tests.judge_server import better, verdict
from tests.manual import JUDGE_URL, ROOT


def by_reference(seen):
    reference = seen.block("reference")
    return verdict(better(reference in seen.a, reference in seen.b))


def execute(client, code):
    """What a cell displayed, as MIME bundles, and the error that it ended with."""
    shown = []
    reply = client.execute_interactive(
        code, timeout=240, output_hook=lambda message: shown.append(message["content"].get("data"))
    )["content"]
    error = f"{reply['ename']}: {reply['evalue']}" if reply["status"] == "error" else None
    return list(filter(None, shown)), error


def ray_of(kernel):
    below = psutil.Process(kernel.provisioner.pid).children(recursive=True)
    return [process for process in below if process.name() in ("raylet", "gcs_server")]


@pytest.mark.ray
def test_the_notebook_runs_and_its_session_survives_an_interrupt_on_one_ray(tmp_path, server):
    server.reply = by_reference
    cells = json.loads((ROOT / "examples/notebook/compare.ipynb").read_text())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    env = os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")}
    kernel, client = start_new_kernel(startup_timeout=240, cwd=tmp_path, env=env)
    try:
        pages, rays = [], []
        for cell in code:
            shown, error = execute(client, cell.replace(JUDGE_URL, server.url))
            assert error is None
            pages.append([bundle.get("text/html", "") for bundle in shown])
            rays.append(ray_of(kernel))
        *progress, scorecard = pages[2]
        assert any("<progress" in page and "Running looked_up" in page for page in progress)
        assert "looked_up beats today" in scorecard
        assert "polite" in pages[3][-1]
        assert len(rays[2]) == 2

        first = threading.Lock()

        def interrupt_once(seen):
            if first.acquire(blocking=False):
                os.killpg(kernel.provisioner.pgid, signal.SIGINT)  # As the stop button does.
            return by_reference(seen)

        server.reply = interrupt_once
        again = "pairwise.run(frame, candidates=['today', polite], judge=judge, fresh=True)"
        assert execute(client, again)[1].startswith("KeyboardInterrupt: Nothing that was stored")
        states = "pairwise.show('latest').status, pairwise.resume('latest').status"
        assert execute(client, states)[0][-1]["text/plain"] == "('incomplete', 'trusted')"
        assert ray_of(kernel) == rays[2]
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()
    _, left = psutil.wait_procs(rays[2], timeout=10)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
