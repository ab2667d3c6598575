"""A transport takes keyed requests and yields keyed replies. Ray workers are the one that ships.

It tries each request once. The budget, billing, rate limits and retries are the `Caller`'s.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from pairwise.records.inputs.tasks import Files
from pairwise.records.settings.candidates import WorkerCandidate
from pairwise.records.settings.models import Model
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
