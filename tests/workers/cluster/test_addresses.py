"""What is said about an address that is no usable cluster. No Ray runs here."""

import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import pairwise


@contextmanager
def answering(status, body):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, json.dumps({"ray_version": "2.9.0"}), "has Ray 2.9.0, and pairwise here has Ray"),
        (200, "<html>Welcome</html>", "is not a Ray cluster's Jobs API"),
        (401, "", "wants a token"),
    ],
)
def test_other_servers_are_named(files, status, body, cause):
    with answering(status, body) as address, pytest.raises(pairwise.InputError, match=cause):
        pairwise.submit(files.write(), address=address)


@pytest.mark.parametrize(("listens", "cause"), [(False, "refused"), (True, "no answer in time")])
def test_closed_and_silent_ports_are_named(files, listens, cause):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        with pytest.raises(pairwise.InputError, match=f"Cannot reach the Jobs API .*{cause}"):
            pairwise.submit(files.write(), address=f"http://127.0.0.1:{port.getsockname()[1]}")


@pytest.mark.ray
def test_run_names_a_head_that_is_not_there_and_stores_no_batch(files):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{port.getsockname()[1]}"
        done = files.cli("run", "--address", address)
    assert done.returncode == 2
    assert address in done.stderr
    assert not files.store.exists()


def test_submit_refuses_a_store_in_a_file(files):
    done = files.cli("submit", "--address", files.server.url)
    assert done.returncode == 2
    assert "would vanish" in done.stderr
    assert not files.server.requests
