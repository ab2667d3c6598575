"""Anthropic's Message Batches. A job has no name, so only its results prove that it is ours."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import chain, takewhile
from typing import IO, Any, Literal
from urllib.parse import quote

import httpx
from pydantic import AwareDatetime, BaseModel
from pydantic_core import to_json

from pairwise.providers.faults import json_in
from pairwise.providers.jobs.client import JobClient, Line, Remote, VendorError, broken_line
from pairwise.records.judging.jobs import ProviderJob
from pairwise.records.settings.models import Prompt

_KEPT = timedelta(days=29)
"""From the job's creation."""
_START, _END = b'{"requests":[', b"]}"
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}
"""What a live call would have got. Any other error is the server's."""


class _Counts(BaseModel):
    processing: int = 0
    succeeded: int = 0
    errored: int = 0
    canceled: int = 0
    expired: int = 0


class _Batch(BaseModel):
    id: str
    processing_status: str
    created_at: AwareDatetime
    request_counts: _Counts
    archived_at: str | None = None
    results_url: str | None = None

    def remote(self) -> Remote:
        counts, expire = self.request_counts, self.created_at + _KEPT
        if self.processing_status != "ended":  # The counts stay at 0 until then.
            return Remote(self.id, self.processing_status, None, None, expire)
        ending: Literal["completed", "expired", "cancelled"] = (
            "cancelled" if counts.canceled else "expired" if counts.expired else "completed"
        )
        return Remote(self.id, ending, ending, counts.succeeded, expire, (self.results_url or "",))


class _Page(BaseModel):
    data: list[_Batch]
    has_more: bool = False


class _ModelInfo(BaseModel):
    capabilities: dict[str, Any] | None = None


class AnthropicJobs(JobClient):
    max_requests, max_bytes = 100_000, 256_000_000 - len(_START + _END)

    def line(self, custom_id: str, prompt: Prompt) -> bytes:
        return to_json({"custom_id": custom_id, "params": self._body(prompt)}) + b"\n"

    def check(self) -> bool:
        next(self._newest_first(limit=1), None)
        url = self._protocol.url
        path = f"{url.path.removesuffix('/messages')}/models/{quote(self._model.model, safe='')}"
        with suppress(VendorError):  # A gateway need not pass this route on.
            match self._call(_ModelInfo, "GET", url.copy_with(path=path)).capabilities:
                case {"batch": {"supported": False}}:
                    return False
        return True

    def prepare(self, job: ProviderJob, file: IO[bytes]) -> ProviderJob:
        newest = next(self._newest_first(limit=1), None)
        return job.but(listed_from=newest and newest.created_at)

    def create(self, job: ProviderJob, file: IO[bytes]) -> Remote:
        size = file.seek(0, os.SEEK_END) - 1  # Without the last line feed.
        file.truncate(size)
        file.seek(0)
        chunks = (chunk.replace(b"\n", b",") for chunk in iter(partial(file.read, 1 << 20), b""))
        length = str(size + len(_START + _END))
        headers = {"content-type": "application/json", "content-length": length}
        body = chain([_START], chunks, [_END])
        return self._call(_Batch, "POST", self._url(), headers=headers, content=body).remote()

    def find(self, job: ProviderJob, known: set[str]) -> Remote | Literal["absent", "unsure"]:
        since, unsure = job.listed_from, False
        for batch in takewhile(lambda b: not since or b.created_at >= since, self._newest_first()):
            if batch.id in known or sum(dict(batch.request_counts).values()) != job.requests:
                continue
            remote = batch.remote()
            lines = self.results(remote) if remote.ending and not batch.archived_at else ()
            first = next((line.custom_id for line in lines if line.custom_id), None)
            if first and first.startswith(job.id):
                return remote
            unsure |= first is None
        return "unsure" if unsure else "absent"

    def poll(self, id: str) -> Remote:
        return self._call(_Batch, "GET", self._url(id)).remote()

    def results(self, remote: Remote) -> Iterator[Line]:
        """The key goes to no other host than the user named, whatever `results_url` says."""
        own, given = self._url(remote.id, "results"), httpx.URL(remote.results[0])
        same_host = (given.scheme, given.netloc) == (own.scheme, own.netloc)
        return map(self._result, self._lines(given if same_host else own))

    def cancel(self, id: str) -> Remote:
        return self._call(_Batch, "POST", self._url(id, "cancel")).remote()

    def clean_up(self, job: ProviderJob) -> None:
        if job.vendor_id:
            self._delete(self._url(job.vendor_id))

    def _result(self, raw: str) -> Line:
        match json_in(raw):
            case {"custom_id": str(id), "result": {"type": "succeeded", "message": message}}:
                return Line(id, self._reply(200, message, raw))
            case {"custom_id": str(id), "result": {"type": "canceled" | "expired"}}:
                return Line(id, None)
            case {
                "custom_id": str(id),
                "result": {"error": {"error": {"type": str(kind)}} as body},
            }:
                return Line(id, self._reply(_STATUSES.get(kind, 500), body, raw))
            case {"custom_id": str(id)}:
                return broken_line(id, raw)
        return broken_line(None, raw)

    def _newest_first(self, limit: int = 100) -> Iterator[_Batch]:
        url = self._url().copy_set_param("limit", limit)
        while True:
            page = self._call(_Page, "GET", url)
            yield from page.data
            if not (page.has_more and page.data):
                return
            url = url.copy_set_param("after_id", page.data[-1].id)

    def _url(self, *parts: str) -> httpx.URL:
        url = self._protocol.url
        quoted = (quote(part, safe="") for part in parts)
        return url.copy_with(path="/".join([url.path, "batches", *quoted]))
