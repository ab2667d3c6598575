"""What both vendors' job APIs have in common. Each method makes its requests once."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any, ClassVar, Literal, NamedTuple, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from pairwise.errors import InputError
from pairwise.providers.faults import NO_REPLY, json_in, read_fault, read_silence
from pairwise.providers.hosted import protocol_for, read_response, ssl_context
from pairwise.providers.sign_in import Signer
from pairwise.records.base import digest
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.jobs import ProviderJob
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Model, Prompt

M = TypeVar("M", bound=BaseModel)

_TIMEOUT = httpx.Timeout(600, connect=10)
_MAY_HAVE_HAPPENED = 408, 409, 499


class VendorError(Exception):
    """A request to a job API failed. `status` is 0 where no response came."""

    def __init__(self, exchange: Exchange, status: int = 0) -> None:
        assert isinstance(exchange.answer, Failure)
        super().__init__(exchange.answer.detail)
        self.exchange, self.status = exchange, status
        self.passing = exchange.remedy not in ("none", "stop")
        """Another try may succeed."""
        refused = 300 <= status < 500 and status not in _MAY_HAVE_HAPPENED
        self.had_no_effect = refused or not exchange.sent


class Remote(NamedTuple):
    """A job as its vendor sees it."""

    id: str
    status: str
    ending: Literal["completed", "expired", "cancelled", "failed"] | None
    answered: int | None
    results_expire: datetime
    results: tuple[str, ...] = ()
    """Where they are: files' ids, or a URL."""
    error: str = ""
    """Why it failed."""

    @property
    def may_be_cancelled(self) -> bool:
        return not (self.ending or self.status in ("cancelling", "canceling", "finalizing"))


class Line(NamedTuple):
    """One line of a job's results."""

    custom_id: str | None
    """None if the line cannot be read."""
    reply: Exchange | None
    """None for a request that never ran."""


class JobClient(ABC):
    """For one model. A job's file has one `line` for each request."""

    max_requests: ClassVar[int]
    max_bytes: ClassVar[int]

    def __init__(self, model: Model, environ: Mapping[str, str]) -> None:
        self._model, self._protocol = model, protocol_for(model)
        self._signer = Signer(model, environ, self._protocol.key_header)
        try:
            self._http = httpx.Client(
                headers=self._protocol.headers, timeout=_TIMEOUT, verify=ssl_context()
            )
        except ImportError:  # For any SOCKS proxy in the environment, used or not.
            raise InputError(
                "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a SOCKS proxy, which provider jobs "
                "cannot use.\nName an HTTP proxy there, or unset it."
            ) from None

    @abstractmethod
    def line(self, custom_id: str, prompt: Prompt) -> bytes: ...

    @abstractmethod
    def check(self) -> bool:
        """Raises if the server has no such API. False if it says that the model is not offered."""

    @abstractmethod
    def prepare(self, job: ProviderJob, file: IO[bytes]) -> ProviderJob:
        """All that comes before `create`. It buys nothing."""

    @abstractmethod
    def create(self, job: ProviderJob, file: IO[bytes]) -> Remote:
        """Buys the job. The vendor does not notice if it is called twice."""

    @abstractmethod
    def find(self, job: ProviderJob, known: set[str]) -> Remote | Literal["absent", "unsure"]:
        """After a `create` that got no reply. `known` are the ids of other jobs."""

    @abstractmethod
    def poll(self, id: str) -> Remote: ...

    @abstractmethod
    def results(self, remote: Remote) -> Iterator[Line]: ...

    @abstractmethod
    def cancel(self, id: str) -> Remote: ...

    @abstractmethod
    def clean_up(self, job: ProviderJob) -> None:
        """Delete what the job has left at the vendor."""

    def key_check(self, job: str) -> str:
        """Empty for a token, which changes while the account stays the same."""
        return "" if self._model.has_token else digest(job, sorted(self._signer.keys))[:6]

    def close(self) -> None:
        self._http.close()

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        whole = self._model.system_message
        return self._protocol.request(prompt if whole else prompt.without_system_message())

    def _reply(self, status: int, body: Any, raw: str) -> Exchange:
        exchange = read_response(self._protocol, status, {}, body, raw)
        usage = exchange.usage and exchange.usage.model_copy(update={"tier": "batch"})
        return exchange.model_copy(update={"usage": usage})

    def _call(self, kind: type[M], method: str, url: httpx.URL, **sent: Any) -> M:
        with self._open(method, url, **sent) as response:
            try:
                return kind.model_validate_json(response.read())
            except ValidationError:
                detail = f"the response to {method} {url.path} is not that of a batch API"
                raise VendorError(NO_REPLY.exchange(detail), response.status_code) from None

    def _delete(self, url: httpx.URL) -> None:
        try:
            with self._open("DELETE", url):
                pass
        except VendorError as error:
            if error.status != 404:
                raise

    def _lines(self, url: httpx.URL) -> Iterator[str]:
        """Split at line feeds alone: JSON may hold the other line breaks of Unicode as they are."""
        with self._open("GET", url) as response:
            rest = b""
            for chunk in response.iter_bytes():
                *whole, rest = (rest + chunk).split(b"\n")
                yield from map(self._text, filter(bytes.strip, whole))
            yield from map(self._text, filter(bytes.strip, [rest]))

    def _text(self, line: bytes) -> str:
        return self._signer.masked(line.decode(errors="replace"), is_answer=True)

    @contextmanager
    def _open(
        self, method: str, url: httpx.URL, headers: Mapping[str, str] | None = None, **sent: Any
    ) -> Iterator[httpx.Response]:
        signed = {**(headers or {}), **self._signer.headers()}
        try:
            with self._http.stream(method, url, headers=signed, **sent) as response:
                if response.is_success:
                    yield response
                    return
                raw = self._signer.masked(response.read().decode(errors="replace"))
        except httpx.HTTPError as error:
            cause = self._signer.masked(str(error)) or type(error).__name__
            silence = read_silence(error, f"no reply from {url.netloc.decode()}: {cause}")
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
            raise VendorError(silence.model_copy(update={"sent": not unsent})) from None
        fault = read_fault(response.status_code, response.headers, json_in(raw), raw)
        if fault.bad_key and self._signer.replace_token():
            fault = fault.model_copy(update={"remedy": "retry", "wait": 0})
        raise VendorError(fault, response.status_code)


def broken_line(custom_id: str | None, raw: str) -> Line:
    return Line(custom_id, Exchange.lost("the job's result for it cannot be read", raw[:10_000]))
