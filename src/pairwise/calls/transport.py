"""A transport takes keyed requests and yields keyed replies. Ray workers are the live one.

It tries each request once. The budget, billing, rate limits and retries are the `Caller`'s.
Provider jobs, whose replies outlive a process, have both in `calls/jobs`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, Protocol

from pairwise.records.inputs.tasks import Files
from pairwise.records.settings.candidates import WorkerCandidate
from pairwise.records.settings.models import Model
from pairwise.workers.cluster.local_ray import end_idle_workers
from pairwise.workers.workers import start_workers


class Transport(Protocol):
    """The way to one model, one candidate, or the verifiers. Every key sent comes back once."""

    concurrency: int
    events: list[tuple[str, dict[str, object]]]
    """Names and details for the log. Whoever reads the list empties it."""

    def room(self) -> int:
        """How many more requests `send` takes now."""

    def send(self, requests: Sequence[tuple[str, object]]) -> None:
        """Take payloads by key, and return without waiting for replies."""

    def receive(self, timeout: float) -> Sequence[tuple[str, Any]]:
        """The replies that have come, in any order, after waiting at most `timeout` seconds.

        A failed request gives a failed `Exchange`, and one that was never started gives None.
        """

    def recall(self) -> None:
        """Give up the requests that have not started. They come back through `receive`."""


class Transports(Protocol):
    """Opens the transports of one run. `workers/handlers.py` lists each payload and its reply."""

    def for_model(self, model: Model) -> AbstractContextManager[Transport]: ...

    def for_candidate(
        self, candidate: WorkerCandidate, folders: Mapping[str, Files]
    ) -> AbstractContextManager[Transport]: ...

    def for_verifiers(self, folders: Mapping[str, Files]) -> AbstractContextManager[Transport]: ...


def start_transports() -> AbstractContextManager[Transports]:
    """The one place that chooses how requests travel."""
    return start_workers()


class OnDemand:
    """`Transports` that start when one is first used, and again after each `release`."""

    def __init__(self, on_start: Callable[[], None]) -> None:
        self._on_start, self._stack = on_start, ExitStack()
        self._started: Transports | None = None
        self._models: dict[_Reopened, tuple[Transport, ExitStack]] = {}

    @contextmanager
    def for_model(self, model: Model) -> Iterator[Transport]:
        """This one may stay open across a `release`."""
        handle = _Reopened(self, model)
        try:
            self.behind(handle)
            yield handle
        finally:
            self._close(handle)

    def for_candidate(
        self, candidate: WorkerCandidate, folders: Mapping[str, Files]
    ) -> AbstractContextManager[Transport]:
        return self.started().for_candidate(candidate, folders)

    def for_verifiers(self, folders: Mapping[str, Files]) -> AbstractContextManager[Transport]:
        return self.started().for_verifiers(folders)

    def started(self) -> Transports:
        if self._started is None:
            self._on_start()
            self._started = self._stack.enter_context(start_transports())
        return self._started

    def behind(self, handle: "_Reopened") -> Transport:
        if handle not in self._models:
            stack = ExitStack()
            self._models[handle] = (
                stack.enter_context(self.started().for_model(handle.model)),
                stack,
            )
        return self._models[handle][0]

    def release(self) -> None:
        """End every worker. No request may be in flight."""
        self.close()
        end_idle_workers()

    def close(self) -> None:
        for handle in list(self._models):
            self._close(handle)
        self._started = None
        self._stack.close()

    def _close(self, handle: "_Reopened") -> None:
        if opened := self._models.pop(handle, None):
            opened[1].close()


class _Reopened:
    def __init__(self, transports: OnDemand, model: Model) -> None:
        self._transports, self.model, self.concurrency = transports, model, model.concurrency
        self.events: list[tuple[str, dict[str, object]]] = []

    def room(self) -> int:
        return self._transports.behind(self).room()

    def send(self, requests: Sequence[tuple[str, object]]) -> None:
        self._transports.behind(self).send(requests)

    def receive(self, timeout: float) -> Sequence[tuple[str, Any]]:
        transport = self._transports.behind(self)
        self.events = transport.events
        return transport.receive(timeout)

    def recall(self) -> None:
        self._transports.behind(self).recall()
