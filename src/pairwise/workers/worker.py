"""The actor: a queue of jobs, of which it runs so many at a time.

Jobs arrive and results leave in bundles, because a Ray message per call would cost more than
the call. The next job starts without asking the driver, so a slow call holds up no other.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from pairwise.errors import PairwiseError
from pairwise.records.judging.calls import Exchange

Handler = Callable[[Any], Awaitable[Any]]
Bundle = list[tuple[str, Any]]
"""Jobs or results, each under its key."""

_LINGER = 0.03
"""Seconds that a result waits for others to share its message."""
_HEARTBEAT = 2
"""Seconds after which a worker answers without results, so that silence means trouble."""


@dataclass(frozen=True)
class ClosingHandler:
    """A handler with connections to close once its worker has no more use for it."""

    handle: Handler
    close: Callable[[], Awaitable[None]]

    def __call__(self, job: Any) -> Awaitable[Any]:
        return self.handle(job)


def release() -> str:
    return version("pairwise-judge")


class Worker:
    """Runs jobs, each exactly once. It never retries and never writes to the store."""

    def __init__(self) -> None:
        self._close_handler: Callable[[], Awaitable[None]] | None = None
        self._slots = 0
        self._jobs: deque[tuple[str, Any]] = deque()
        self._running: dict[str, asyncio.Task[None]] = {}
        self._results: Bundle = []
        self._answer = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._is_due = False

    async def start(self, make_handler: Callable[[], Handler], drivers: str) -> str | None:
        """Get ready for jobs, or say why that is not possible."""
        if release() != drivers:
            return f"A worker has pairwise {release()} and the driver {drivers}. Install the same."
        await self.close()  # A worker goes from one pool to the next.
        try:
            self._handler = make_handler()
        except PairwiseError as error:
            return str(error)
        if isinstance(self._handler, ClosingHandler):
            self._close_handler = self._handler.close
        return None

    async def exchange(self, jobs: Bundle, slots: int, recall: bool) -> Bundle:
        """Take jobs, and wait for results. A newer call takes over the waiting.

        `recall` hands back the jobs that have not started, with the result None.
        """
        self._slots = slots
        self._jobs += jobs
        if recall:
            self._hand_back()
        self._fill()
        self._answer.set()
        self._answer = answer = asyncio.Event()
        if not self._is_due:
            with suppress(TimeoutError):
                await asyncio.wait_for(answer.wait(), _HEARTBEAT)
        if answer is not self._answer:
            return []
        results, self._results, self._is_due = self._results, [], False
        return results

    async def close(self) -> None:
        """Cancel running jobs, so that they end their processes and remove their folders."""
        self._jobs.clear()
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)
        close, self._close_handler = self._close_handler, None
        if close:
            await close()

    def _fill(self) -> None:
        while self._jobs and len(self._running) < self._slots:
            key, job = self._jobs.popleft()
            self._running[key] = asyncio.create_task(self._run(key, job))

    async def _run(self, key: str, job: Any) -> None:
        try:
            result = await self._handler(job)
        except Exception as error:  # A job without a result would leave the driver waiting.
            result = Exchange.lost(f"the worker failed: {error!r}")
        del self._running[key]
        self._results.append((key, result))
        refused = isinstance(result, Exchange) and result.remedy in ("slow_down", "stop")
        if refused:
            self._hand_back()
        self._fill()
        if refused or not self._running:
            self._report()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_LINGER, self._report)

    def _hand_back(self) -> None:
        if self._jobs:
            self._results += [(key, None) for key, _ in self._jobs]
            self._jobs.clear()
            self._report()

    def _report(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._is_due = None, True
        self._answer.set()
