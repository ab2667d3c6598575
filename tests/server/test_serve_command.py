import json
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import psutil
import pytest

from pairwise.api import tokens
from pairwise.errors import InputError, MissingExtraError
from tests.commands import document, invoke, shown
from tests.judge_server import by_quality
from tests.service import serving, submission, wait_for, wait_for_processes


@contextmanager
def served(files, log, *options):
    """`pairwise serve` in a process of its own, which is killed without warning."""
    command = files.command("serve", "--port=0", "--max-running=1", "--judge", str(files.file))
    with log.open("w") as sink:
        process = subprocess.Popen([*command, *options], cwd=files.folder, stdout=sink, stderr=sink)
    try:
        url = wait_for(lambda: re.search(r"serving at (\S+)\n", log.read_text()), 60)[1]
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
            assert client.get("/health").json() == {"status": "ok"}
            client.process = psutil.Process(process.pid)
            yield client
    finally:
        process.kill()
        process.wait()


@pytest.mark.slow
def test_second_process_answers_is_replaced_and_ends_with_the_first(files):
    def others():
        return [each for each in client.process.children() if "spawn_main" in str(each.cmdline())]

    files.write()
    with served(files, log := files.folder / "log", "--processes=2") as client:
        token = tokens.create("ci", "reader", store=files.store)
        client.headers["authorization"] = f"Bearer {token}"
        assert wait_for_processes(client, 2) == {"", "2"}
        (killed,) = others()
        killed.kill()
        wait_for(lambda: "Process 2 ended with -9" in log.read_text())
        assert wait_for_processes(client, 2) == {"", "2"}
        (second,) = others()
    wait_for(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)
    assert not re.search("Traceback|Warning", log.read_text())


@pytest.mark.ray
def test_batches_take_turns_and_outlive_the_service(files):
    go = threading.Event()
    files.server.reply = lambda seen: go.wait(100) and by_quality(seen)
    first_log, second_log = files.folder / "first.log", files.folder / "second.log"

    def status(batch):
        return client.get(batch).json()["status"]

    try:
        with served(files, first_log) as client:
            (link,) = re.findall(r"http\S+code=\S+", first_log.read_text())
            assert client.get(link, headers={"sec-fetch-site": "none"}).status_code == 303
            assert client.get("/api/v1/batches").json() == {"items": [], "next": None}
            token = shown(files, "token", "create", "ci", "--role", "operator").strip()
            client.headers["authorization"] = f"Bearer {token}"
            running, waiting = (
                client.post("/api/v1/batches", json=submission(name=name)).headers["location"]
                for name in ("first", "second")
            )
            wait_for(lambda: files.server.requests)
        with served(files, second_log, "--processes=2") as client:
            client.headers["authorization"] = f"Bearer {token}"
            client.headers["connection"] = "close"  # Either process may take each request.
            assert (status(running), status(waiting)) == ("running", "queued")
            assert client.post(f"{waiting}/cancel").json()["status"] == "incomplete"
            assert client.post(f"{waiting}/resume").json()["status"] == "queued"
            go.set()
            wait_for(lambda: status(running) != "running")
            go.clear()
            assert client.get(running).json()["ranking"][0]["candidate"] == "good"
            wait_for(lambda: status(waiting) == "running")
            assert client.post(f"{waiting}/cancel").status_code == 202
            go.set()
            wait_for(lambda: status(waiting) != "running")
            assert status(waiting) == "incomplete"
    finally:
        go.set()
    assert "GET /sign-in 303" in first_log.read_text()
    assert first_log.read_text().count(link.partition("=")[2]) == 1
    assert "code=" not in second_log.read_text()
    assert token not in first_log.read_text() + second_log.read_text()


def test_token_is_shown_once_stored_hashed_and_revoked_at_once(files):
    with serving(files.store) as service:
        token = document(files, "token", "create", "ana", "--role", "reviewer")["token"]
        with pytest.raises(InputError, match="already a token"):
            invoke(files, "token", "create", "ana")
        client = service.client()
        link = shown(files, "token", "link", "ana", "--url", service.url).strip()
        client.get(link, headers={"sec-fetch-site": "none"})
        assert client.get("/api/v1/batches").status_code == 200
        stored = b"".join(path.read_bytes() for path in files.folder.glob("store.db*"))
        for secret in token, link.partition("=")[2], *client.cookies.values():
            assert secret.encode() not in stored
        assert re.search(r"ana\s+reviewer", shown(files, "token", "list"))
        invoke(files, "token", "revoke", "ana")
        assert client.get("/api/v1/batches").status_code == 401
    listed = document(files, "token", "list")
    assert [each["name"] for each in listed if each["revoked"]] == ["ana"]
    assert token not in json.dumps(listed)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["token", "create", "\x1b[2J"], "printable"),
        (["token", "revoke", "nobody"], "No token in use"),
        (["serve", "--url", "https://pairwise.test/?below"], "perhaps a path"),
        (["serve", "--url", "https://pairwise.test/a/../b"], "perhaps a path"),
        (["serve", "--url", "http://inner", "--url", "https://pairwise.test/a"], "first --url"),
        (["serve", "--port", "0", "--url", "https://pairwise.test/api"], "service's own"),
        (["serve", "--port", "0", "--address", "http://127.0.0.1:1"], "PostgreSQL"),
    ],
)
def test_mistake_is_explained(files, arguments, cause):
    with pytest.raises(InputError, match=cause):
        invoke(files, *arguments)


def test_port_in_use_is_explained_before_a_store_is_made(files):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        invoke(files, "serve", "--port", taken.getsockname()[1])
    assert not files.store.exists()


def test_without_the_extra_serve_names_it_and_tokens_still_work(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    with pytest.raises(MissingExtraError, match="`server` extra"):
        invoke(files, "serve")
    assert shown(files, "token", "create", "ana").startswith("pw_")


def test_help_imports_no_server():
    command = [sys.executable, "-X", "importtime", "-m", "pairwise", "serve", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "pairwise.cli.commands.serve" in done.stderr
    assert not re.search(r"fastapi|uvicorn|starlette", done.stderr)


def test_link_has_the_address_at_which_this_store_was_last_served(files):
    invoke(files, "token", "create", "vera")
    for store, port in (files.folder / "other.db", 8400), (files.store, 8411):
        tokens.note_address("http://127.0.0.1:8411", store=store)
        assert f"http://127.0.0.1:{port}/sign-in?code=" in shown(files, "token", "link", "vera")
