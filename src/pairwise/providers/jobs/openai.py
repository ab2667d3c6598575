"""OpenAI's Batch API: upload a file, and create a job that carries our id as metadata."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import IO, Any, Generic, Literal, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel
from pydantic_core import to_json

from pairwise.providers.faults import json_in
from pairwise.providers.jobs.client import JobClient, Line, Remote, broken_line
from pairwise.records.judging.jobs import ProviderJob
from pairwise.records.settings.models import Prompt

_ENDPOINT = "/v1/chat/completions"
_KEPT = timedelta(days=30)
"""From the job's end."""
_NEVER_RAN = "batch_expired", "batch_cancelled"
_ENDINGS = "completed", "expired", "cancelled", "failed"


class _File(BaseModel):
    id: str
    filename: str = ""


class _Counts(BaseModel):
    completed: int = 0


class _Error(BaseModel):
    code: str | None = None
    message: str | None = None


class _Errors(BaseModel):
    data: list[_Error] | None = None


class _Batch(_File):
    status: str
    created_at: int
    metadata: dict[str, Any] | None = None
    request_counts: _Counts | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    errors: _Errors | None = None

    def remote(self) -> Remote:
        first = next(iter((self.errors and self.errors.data) or ()), _Error())
        return Remote(
            self.id,
            self.status,
            next((ending for ending in _ENDINGS if ending == self.status), None),  # type: ignore[misc]
            self.request_counts.completed if self.request_counts else None,
            datetime.fromtimestamp(self.created_at, UTC) + _KEPT,
            tuple(filter(None, (self.output_file_id, self.error_file_id))),
            ": ".join(filter(None, (first.code, first.message)))[:300],
        )


F = TypeVar("F", bound=_File)


class _Page(BaseModel, Generic[F]):
    data: list[F]
    has_more: bool = False


class OpenAIJobs(JobClient):
    max_requests, max_bytes = 50_000, 200_000_000

    def line(self, custom_id: str, prompt: Prompt) -> bytes:
        request = {"custom_id": custom_id, "method": "POST", "url": _ENDPOINT}
        return to_json(request | {"body": self._body(prompt)}) + b"\n"

    def check(self) -> bool:
        self._call(_Page[_Batch], "GET", self._url("batches").copy_merge_params({"limit": 1}))
        return True

    def prepare(self, job: ProviderJob, file: IO[bytes]) -> ProviderJob:
        files = {"file": (_file_name(job), file, "application/jsonl")}
        sent = self._call(_File, "POST", self._url("files"), data={"purpose": "batch"}, files=files)
        return job.but(files=(sent.id,))

    def create(self, job: ProviderJob, file: IO[bytes]) -> Remote:
        body = {
            "input_file_id": job.files[0],
            "endpoint": _ENDPOINT,
            "completion_window": "24h",
            "metadata": {"pairwise_job": job.id},
        }
        return self._call(_Batch, "POST", self._url("batches"), json=body).remote()

    def find(self, job: ProviderJob, known: set[str]) -> Remote | Literal["absent"]:
        """The order of the list is not documented, so all of it is read."""
        for batch in self._all(_Page[_Batch], self._url("batches")):
            if (batch.metadata or {}).get("pairwise_job") == job.id:
                return batch.remote()
        return "absent"

    def poll(self, id: str) -> Remote:
        return self._call(_Batch, "GET", self._url("batches", id)).remote()

    def results(self, remote: Remote) -> Iterator[Line]:
        for file in remote.results:
            yield from map(self._result, self._lines(self._url("files", file, "content")))

    def cancel(self, id: str) -> Remote:
        return self._call(_Batch, "POST", self._url("batches", id, "cancel")).remote()

    def clean_up(self, job: ProviderJob) -> None:
        files = job.files
        if not files:  # The reply to the upload was lost, if there was one.
            listed = self._all(_Page[_File], self._url("files").copy_add_param("purpose", "batch"))
            files = tuple(file.id for file in listed if file.filename == _file_name(job))
        for file in files:
            self._delete(self._url("files", file))

    def _result(self, raw: str) -> Line:
        match json_in(raw):
            case {"custom_id": str(id), "response": {"status_code": int(status), "body": body}}:
                return Line(id, self._reply(status, body, raw))
            case {"custom_id": str(id), "error": {"code": code}} if code in _NEVER_RAN:
                return Line(id, None)
            case {"custom_id": str(id), "error": dict(error)}:
                return Line(id, self._reply(200, {"error": error}, raw))
            case {"custom_id": str(id)}:
                return broken_line(id, raw)
        return broken_line(None, raw)

    def _all(self, kind: type[_Page[F]], url: httpx.URL) -> Iterator[F]:
        url = url.copy_set_param("limit", 100)
        while True:
            page = self._call(kind, "GET", url)
            yield from page.data
            if not (page.has_more and page.data):
                return
            url = url.copy_set_param("after", page.data[-1].id)

    def _url(self, *parts: str) -> httpx.URL:
        url = self._protocol.url
        base = url.path.removesuffix("/chat/completions")
        return url.copy_with(path="/".join([base, *(quote(part, safe="") for part in parts)]))


def _file_name(job: ProviderJob) -> str:
    return f"pairwise-{job.id}.jsonl"
