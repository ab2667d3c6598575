"""The real service on loopback, in a thread of the test's process."""

import re
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx

from pairwise.server.lifecycle import listening

NAMES = {"reader": "rita", "reviewer": "vera", "operator": "otto"}


class Served:
    """Has a token for each role, under the names in `NAMES`."""

    def __init__(self, app, store, url, stack):
        self.app, self.store, self.url, self._stack = app, store, url, stack
        for token in store.tokens.all():
            if token.name in NAMES.values() and not token.revoked:
                store.tokens.revoke(token.name)
        self.tokens = {role: store.tokens.create(name, role) for role, name in NAMES.items()}

    def client(self, role=None):
        """An HTTP client with this role's bearer token, or with none."""
        headers = {"authorization": f"Bearer {self.tokens[role]}"} if role else {}
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False
        )
        self._stack.callback(client.close)
        return client

    def link(self, role):
        """A sign-in link: `page.goto(served.link("reviewer"))` signs a browser in."""
        return f"{self.url}/sign-in?code={self.store.tokens.issue_pass('link', NAMES[role])}"


@contextmanager
def serving(location, *, judges=(), urls=(), at_once=2):
    """Serve the store at `location`, offering the judges of these tournament files."""
    with ExitStack() as stack:
        options = {"judges": judges, "urls": urls, "address": None, "at_once": at_once}
        service = stack.enter_context(listening(location, host="127.0.0.1", port=0, **options))
        thread = threading.Thread(target=service.run, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, service.server, "should_exit", True)
        url = f"http://127.0.0.1:{service.listener.getsockname()[1]}"
        yield Served(service.server.config.app, service.service.store, url, stack)


def submission(qualities=None, tasks=6, **more):
    """A body for the judge of an `Arena`. Each output states its quality."""
    return {
        "name": "nightly",
        "judge": "arena",
        "tasks": [{"id": f"t{n}", "prompt": f"real task {n}"} for n in range(tasks)],
        "candidates": [
            {
                "name": name,
                "outputs": [
                    {"task_id": f"t{n}", "output": f"answer {n}, quality {quality}"}
                    for n in range(tasks)
                ],
            }
            for name, quality in (qualities or {"good": 8, "poor": 2}).items()
        ],
        **more,
    }


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return found


def wait_for_processes(client, count):
    """The names in `/metrics`, once that many processes have answered. The first has none."""
    names = set()

    def all_answered():
        metrics = client.get("/metrics", headers={"connection": "close"}).raise_for_status().text
        first = [""] if "process_cpu_seconds_total" in metrics else []
        names.update(first, re.findall(r'process="(\d+)"', metrics))
        return len(names) == count

    wait_for(all_answered)
    return names
