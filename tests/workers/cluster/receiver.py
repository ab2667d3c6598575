"""A webhook's receiver, which checks signatures with the scheme's reference library."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + "c2VjcmV0IG9mIHRoaXJ0eS10d28gYnl0ZXMsIG9rYXk="


class Receiver:
    """Answers with each of `statuses` in turn, and then with 204.

    `messages` has those whose signature held on arrival: one is good for only five minutes.
    """

    def __init__(self, host="127.0.0.1", statuses=()):
        self.requests = requests = []
        self.messages = messages = []
        statuses = iter(statuses)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                requests.append((body, dict(self.headers)))
                messages.append(Webhook(SECRET).verify(*requests[-1]))
                self.send_response(next(statuses, 204))
                self.send_header("location", "/elsewhere")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((host, 0), Handler)
        url = f"http://{host}:{self._server.server_port}/hooks/s3cret-path"
        self.environment = {"PAIRWISE_WEBHOOK_URL": url, "PAIRWISE_WEBHOOK_SECRET": SECRET}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
