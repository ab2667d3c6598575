"""OpenAI's Batch API and Anthropic's Message Batches on loopback, with a bill of their own.

It shares no code with pairwise. Live calls go to the `JudgeServer` that it extends.
"""

import json
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes
from itertools import count
from urllib.parse import parse_qs, urlsplit

from tests.judge_server import RESET, JudgeServer, Response, Seen, _Handler

PRICE = {"input": 2, "output": 10}
_CUSTOM_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def error(status, message, kind="invalid_request_error", code=None):
    details = {"type": kind, "message": message, "code": code, "param": None}
    return Response({"type": "error", "error": details}, status)


@dataclass
class Job:
    id: str
    vendor: str
    requests: list
    """Custom ids with their bodies."""
    given: dict
    created: float = field(default_factory=time.time)
    status: str = "in_progress"
    done: int = 0
    lines: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    files: tuple = (None, None)
    results: list = field(default_factory=list)
    deleted: bool = False

    @property
    def ended(self):
        return self.status not in ("in_progress", "cancelling")


class JobServer(JudgeServer):
    """A job runs when it is first polled, unless `holding`; then `end` runs it.

    `before(step)` and `after(step)` can put a `Response` or `RESET` in place of a step's reply.
    """

    def __init__(self):
        super().__init__()
        self._server.RequestHandlerClass = _JobHandler
        self.jobs, self.files, self.steps = [], {}, []
        self.before = self.after = lambda step: None
        self.reply_in_job = None
        self.mangle = lambda lines: lines
        self.holding, self.listed, self.offered = False, True, True
        self.max_requests, self.max_queued_tokens = 100_000, None
        self.billed = Counter()
        """How often a job was paid for each prompt."""
        self.dollars = Counter()
        self._ids, self._lock = count(1), threading.RLock()

    def respond(self, seen):
        response = super().respond(seen)
        self._bill("live", response, 1)
        return response

    def end(self, job, ending="completed", share=1.0):
        """Run that share of the requests, and end the job."""
        with self._lock:
            live, self.reply = self.reply, self.reply_in_job or self.reply
            path = "/v1/messages" if job.vendor == "anthropic" else "/v1/chat/completions"
            for number, (id, body) in enumerate(job.requests):
                response = None
                if number < share * len(job.requests):
                    seen = Seen(path, {}, body)
                    response = JudgeServer.respond(self, seen)
                    self.requests.pop()
                    account = "pairs in jobs" if "real task" in seen.user else "other jobs"
                    if self._bill(account, response, 0.5):
                        self.billed[seen.user] += 1
                        job.done += 1
                job.lines.append(_LINES[job.vendor](id, response, ending))
            self.reply, job.status = live, ending
            job.lines.reverse()
            if job.vendor == "openai":
                good = [x for x in job.lines if (x["response"] or {}).get("status_code") == 200]
                bad = [x for x in job.lines if (x["response"] or {}).get("status_code") != 200]
                parts = self.mangle(_texts(good)), _texts(bad)
                job.files = tuple(
                    self._file("out", p, "batch_output")["id"] if p else None for p in parts
                )
                job.lines = [None] * len(job.lines)
            else:
                job.results = self.mangle(_texts(job.lines))

    def serve(self, method, target, headers, content):
        url = urlsplit(target)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        for verb, pattern, step, handle in self._routes():
            if verb == method and (found := re.fullmatch(f"/v1/{pattern}", url.path)):
                self.steps.append(step)
                if instead := self.before(step):
                    return instead
                with self._lock:
                    response = handle(
                        *found.groups(), query=query, headers=headers, content=content
                    )
                return self.after(step) or response
        return error(404, "Not found", "not_found_error")

    def _routes(self):
        return [
            ("POST", "files", "upload", self._upload),
            ("GET", "files", "list files", self._list_files),
            ("GET", "files/([^/]+)/content", "download", self._content),
            ("DELETE", "files/([^/]+)", "delete", self._delete_file),
            ("POST", "batches", "create", self._create_openai),
            ("POST", "messages/batches", "create", self._create_anthropic),
            ("GET", "(?:messages/)?batches", "list", self._list),
            ("GET", "(?:messages/)?batches/([^/]+)", "poll", self._poll),
            ("POST", "(?:messages/)?batches/([^/]+)/cancel", "cancel", self._cancel),
            ("GET", "messages/batches/([^/]+)/results", "download", self._results),
            ("DELETE", "messages/batches/([^/]+)", "delete", self._delete_job),
            ("GET", "models/([^/]+)", "model", self._model),
        ]

    def _bill(self, account, response, factor):
        usage = getattr(response, "status", 0) == 200 and response.body.get("usage")
        if usage:
            tokens_in, tokens_out = usage.values()
            self.dollars[account] += factor * (2 * tokens_in + 10 * tokens_out) / 1e6
        return bool(usage)

    def _file(self, name, lines, purpose):
        id, content = f"file-{next(self._ids)}", b"".join(lines)
        about = {"id": id, "object": "file", "bytes": len(content), "created_at": int(time.time())}
        self.files[id] = (
            about | {"filename": name, "purpose": purpose, "status": "processed"},
            content,
        )
        return self.files[id][0]

    def _upload(self, headers, content, **_):
        boundary = message_from_bytes(
            f"content-type: {headers['content-type']}".encode()
        ).get_boundary()
        parts = {}
        for part in content.split(f"--{boundary}".encode())[1:-1]:
            head, _, body = part[2:-2].partition(b"\r\n\r\n")
            about = message_from_bytes(head)
            parts[about.get_param("name", header="content-disposition")] = (
                about.get_filename(),
                body,
            )
        name, body = parts["file"]
        if parts["purpose"][1] != b"batch" or not name.endswith(".jsonl") or len(body) > 200e6:
            return error(400, "Invalid file for purpose batch")
        return Response(self._file(name, [body], "batch"))

    def _list_files(self, query, **_):
        files = [about for about, _ in self.files.values() if about["purpose"] == query["purpose"]]
        return Response({"object": "list", "data": files, "has_more": False})

    def _content(self, id, **_):
        return Response(self.files[id][1]) if id in self.files else error(404, "No such file")

    def _delete_file(self, id, **_):
        deleted = {"id": id, "object": "file", "deleted": True}
        return Response(deleted) if self.files.pop(id, None) else error(404, "No such file")

    def _create_openai(self, content, **_):
        given = json.loads(content)
        if given["input_file_id"] not in self.files or given["completion_window"] != "24h":
            return error(400, "Invalid input_file_id or completion_window")
        lines = list(map(json.loads, self.files[given["input_file_id"]][1].splitlines()))
        job = Job(
            f"batch_{next(self._ids)}",
            "openai",
            [(x["custom_id"], x["body"]) for x in lines],
            given,
        )
        if not self._valid(job, 50_000) or any(x["url"] != given["endpoint"] for x in lines):
            job.errors = [{"code": "invalid_request", "message": "The file is not valid."}]
        elif not self.offered:
            message = "The provided model is not supported by the Batch API."
            job.errors = [{"code": "model_not_found", "message": message}]
        elif self._overfills(job):
            message = (
                f"Enqueued token limit reached. Limit: {self.max_queued_tokens:,} enqueued tokens."
            )
            job.errors = [{"code": "token_limit_exceeded", "message": message}]
        self.jobs.append(job)
        shown = self._shown(job) | {"status": "validating", "errors": None}
        job.status = "failed" if job.errors else job.status
        return Response(shown)

    def _create_anthropic(self, content, headers, **_):
        requests = [(x["custom_id"], x["params"]) for x in json.loads(content)["requests"]]
        job = Job(f"msgbatch_{next(self._ids)}", "anthropic", requests, {})
        if len(content) > 256e6:
            return error(413, "Request exceeds the maximum size", "request_too_large")
        if not self._valid(job, 100_000) or "anthropic-version" not in headers:
            return error(400, "The requests are not valid.")
        if self._overfills(job):
            return error(429, "The processing queue is full.", "rate_limit_error")
        self.jobs.append(job)
        return Response(self._shown(job))

    def _overfills(self, job):
        queued = (_tokens(each) for each in [*self.jobs, job] if not each.ended)
        return self.max_queued_tokens and sum(queued) > self.max_queued_tokens

    def _valid(self, job, most):
        ids = [id for id, _ in job.requests]
        fits = 0 < len(ids) <= min(most, self.max_requests)
        return fits and len(set(ids)) == len(ids) and all(map(_CUSTOM_ID.fullmatch, ids))

    def _list(self, query, **_):
        """In pages of at most two, so that a client has to follow them."""
        jobs = [job for job in reversed(self.jobs) if self.listed and not job.deleted]
        if after := query.get("after") or query.get("after_id"):
            jobs = jobs[[job.id for job in jobs].index(after) + 1 :]
        page = jobs[: min(int(query.get("limit", 20)), 2)]
        for job in page if query.get("limit") != "1" else ():
            self._advance(job)
        ends = {"first_id": page[0].id, "last_id": page[-1].id} if page else {}
        data = list(map(self._shown, page))
        return Response({"object": "list", "data": data, "has_more": len(jobs) > len(page), **ends})

    def _job(self, id):
        return next((job for job in self.jobs if job.id == id and not job.deleted), None)

    def _advance(self, job):
        if not (self.holding or job.ended):
            self.end(job, *(("cancelled", 0.5) if job.status == "cancelling" else ()))

    def _poll(self, id, **_):
        if not (job := self._job(id)):
            return error(404, "No such batch", "not_found_error")
        self._advance(job)
        return Response(self._shown(job))

    def _cancel(self, id, **_):
        if (job := self._job(id)).ended:
            return error(400, "The batch has ended.")
        job.status = "cancelling"
        return Response(self._shown(job))

    def _results(self, id, **_):
        job = self._job(id)
        return Response(b"".join(job.results)) if job and job.ended else error(404, "No results")

    def _delete_job(self, id, **_):
        if not (job := self._job(id)) or not job.ended:
            return error(400 if job else 404, "It cannot be deleted.")
        job.deleted = True
        return Response({"id": id, "message_batch_id": id, "type": "message_batch_deleted"})

    def _model(self, id, **_):
        return Response({"id": id, "capabilities": {"batch": {"supported": self.offered}}})

    def _shown(self, job):
        total = len(job.requests)
        if job.vendor == "openai":
            return job.given | {
                "id": job.id,
                "object": "batch",
                "status": job.status,
                "created_at": int(job.created),
                "output_file_id": job.files[0],
                "error_file_id": job.files[1],
                "errors": {"object": "list", "data": job.errors} if job.errors else None,
                "request_counts": {
                    "total": total,
                    "completed": job.done,
                    "failed": len(job.lines) - job.done,
                },
            }
        counts = dict.fromkeys(["succeeded", "errored", "canceled", "expired"], 0)
        counts |= Counter(line["result"]["type"] for line in job.lines)
        status = "ended" if job.ended else job.status.replace("ll", "l")
        return {
            "id": job.id,
            "type": "message_batch",
            "processing_status": status,
            "created_at": datetime.fromtimestamp(job.created, UTC).isoformat(),
            "expires_at": datetime.fromtimestamp(job.created + 86_400, UTC).isoformat(),
            "request_counts": counts | {"processing": total - len(job.lines)},
            "results_url": f"{self.url}/messages/batches/{job.id}/results" if job.ended else None,
        }


def _tokens(job):
    return sum(len(json.dumps(body)) for _, body in job.requests) // 5


def _texts(lines):
    return [json.dumps(line, ensure_ascii=False).encode() + b"\n" for line in lines]


def _openai_line(id, response, ending):
    line = {"id": f"batch_req_{id}", "custom_id": id, "response": None, "error": None}
    if response is None:
        return line | {"error": {"code": f"batch_{ending}", "message": "It was not run."}}
    return line | {
        "response": {"status_code": response.status, "request_id": "r", "body": response.body}
    }


def _anthropic_line(id, response, ending):
    if response is None:
        result = {"type": ending.replace("ll", "l")}
    elif response.status == 200:
        usage = response.body["usage"] | {"service_tier": "batch"}
        message = response.body | {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "usage": usage,
        }
        result = {"type": "succeeded", "message": message}
    else:
        result = {"type": "errored", "error": response.body}
    return {"custom_id": id, "result": result}


_LINES = {"openai": _openai_line, "anthropic": _anthropic_line}


class _JobHandler(_Handler):
    def do_POST(self):
        if self.path.endswith(("/chat/completions", "/messages")):
            return super().do_POST()
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.judge.serve(self.command, self.path, headers, content)
        if response is RESET:
            self.close_connection = True
            return None
        is_file = isinstance(response.body, bytes)
        body = response.body if is_file else json.dumps(response.body).encode()
        self.send_response(response.status)
        self.send_header("content-type", "application/binary" if is_file else "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)

    do_GET = do_DELETE = do_POST
