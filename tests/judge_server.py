"""A judge on loopback that speaks the OpenAI and Anthropic protocols, and does as a test says."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    """A whole HTTP response, for when a test wants more than a reply's text."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


RESET = object()
"""Close the connection without a response."""


@dataclass
class Seen:
    """One request, with the packet's blocks picked out."""

    path: str
    headers: dict
    body: dict

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    def block(self, name):
        found = re.search(rf"<{name}-(\w{{12}})>\n(.*?)\n</{name}-\1>", self.user, re.DOTALL)
        return found[2] if found else ""

    @property
    def task(self):
        return self.block("task")

    @property
    def a(self):
        return self.block("output_A")

    @property
    def b(self):
        return self.block("output_B")


def verdict(winner, confidence=0.9, reason="It is better.", **more):
    return json.dumps({"reasons": [reason], "winner": winner, "confidence": confidence, **more})


def better(a, b):
    return "A" if a > b else "B" if b > a else "tie"


def quality(text):
    found = re.search(r"quality (\d+)", text)
    return int(found[1]) if found else 0


def by_quality(seen):
    """Prefers the output that states the higher "quality N"."""
    return verdict(better(quality(seen.a), quality(seen.b)))


def knowing(right):
    """Prefers a text that is among `right`, then an output that is about the task, as a planted
    one is not, and otherwise the text that sorts last."""

    def words(text):
        return set(re.findall(r"\w{3,}", text.lower()))

    def score(seen, own, other):
        text, reference, task = (
            seen.block(f"output_{own}"),
            seen.block("reference"),
            words(seen.task),
        )
        shared = [
            [len(task & words(seen.block(f"{part}_{side}"))) for side in (own, other)]
            for part in ("output", "diff", "trajectory")
        ]
        gives = bool(reference) and reference.lower() in text.lower()
        return text in right, gives, sum(ours > theirs for ours, theirs in shared), text

    return lambda seen: verdict(better(score(seen, "A", "B"), score(seen, "B", "A")))


class JudgeServer:
    """`reply(seen)` gives a reply's text, a `Response`, or `RESET`."""

    def __init__(self, reply=by_quality, host="127.0.0.1"):
        self.reply, self.model, self.requests = reply, "test-judge", []
        self._server = _Server((host, 0), _Handler)
        self._server.judge = self
        self.url = f"http://{host}:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def respond(self, seen):
        self.requests.append(seen)
        reply = self.reply(seen)
        if not isinstance(reply, str):
            return reply
        tokens_in, tokens_out = len(json.dumps(seen.body["messages"])) // 4, len(reply) // 4
        if seen.path.endswith("/messages"):
            body = {"content": [{"type": "text", "text": reply}], "stop_reason": "end_turn"}
            usage = {"input_tokens": tokens_in, "output_tokens": tokens_out}
        else:
            body = {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}
            usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
        return Response({**body, "model": self.model, "usage": usage})


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        """A client that hangs up is part of several tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.judge.respond(Seen(self.path, headers, body))
        if response is RESET:
            self.close_connection = True
            return
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        self.send_response(response.status)
        for name, value in {"content-type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
