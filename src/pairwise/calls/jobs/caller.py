"""`Caller.stream` for provider jobs: billing and retries, with no pacing and no waiting."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from pairwise.calls.caller import Reply, Request
from pairwise.calls.jobs.transport import JobTransport
from pairwise.calls.retries import UNUSABLE_RETRIES, remedy_for
from pairwise.errors import StoppedError
from pairwise.providers.prices import size_of
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Prompt
from pairwise.store.batches.provider_jobs import JobRequest

T = TypeVar("T")
A = TypeVar("A")

_CHUNK = 500


class JobCaller:
    """Calls one model in rounds. Each round is given every request that still lacks an answer."""

    def __init__(self, transport: JobTransport) -> None:
        self.transport, self._tracker = transport, transport.tracker
        self.given_up: Failure | None = None
        """Of the latest request that ran out of tries."""
        self.begin_round()

    def begin_round(self) -> None:
        self.transport.begin_round()
        self.replies = self.unanswered = 0
        self.error: StoppedError | None = None
        """Raised by the round, once all that was paid for is stored."""

    def stream(
        self,
        requests: Iterable[Request[T]],
        read: Callable[[T, Any], A | Failure],
        *,
        once: bool = False,
    ) -> Iterator[list[Reply[T, A]]]:
        """Yield the replies that jobs have brought, billed, and send the other requests.

        Store each list before taking the next. With `once`, nothing is sent or tried again.
        """
        left, tracker = iter(requests), self._tracker
        while chunk := list(islice(left, _CHUNK)):
            if tracker.controls.stop.is_set():
                raise StoppedError("It was interrupted.")
            found = self.transport.receive([request.key or "" for request in chunk])
            replies, done, failed, unsent = [], [], [], []
            for request, stored in zip(chunk, found, strict=True):
                if stored and stored.state == "answered":
                    replies.append(reply := self._reply(request, stored, read, once=once))
                    if once or not isinstance(reply.answer, Failure):
                        done.append(stored.id)
                        continue
                    tries = stored.tries + 1
                    stored = stored._replace(state="failed" if reply.final else "open", tries=tries)
                    failed.append(stored)
                if stored and stored.state == "failed":
                    answer = read(request.item, stored.exchange)
                    self.given_up = answer if isinstance(answer, Failure) else self.given_up
                elif not once:
                    unsent.append((request, stored))
            if replies:
                self.replies += len(replies)
                yield replies
                tracker.store.jobs.mark_read(tracker.lease, done, failed)
                tracker.controls.ledger.commit()
            self._send(unsent)
            tracker.controls.meter.show()

    def _send(self, unsent: list[tuple[Request[Any], JobRequest | None]]) -> None:
        if unsent and (overrun := self._tracker.controls.ledger.overrun):
            self._halt(f"cannot be held to `max_cost`: {overrun}")
        self.unanswered += len(unsent)
        for request, stored in unsent:
            assert request.key
            assert isinstance(request.payload, Prompt)
            if stored is None or stored.state == "open":
                self.transport.send(request.key, request.payload, stored.tries if stored else 0)

    def _reply(
        self,
        request: Request[T],
        stored: JobRequest,
        read: Callable[[T, Any], A | Failure],
        *,
        once: bool,
    ) -> Reply[T, A]:
        assert isinstance(request.payload, Prompt)
        billing, controls, exchange = self._tracker.billing, self._tracker.controls, stored.exchange
        request.size, request.job = size_of(request.payload), stored.job
        worst = self.transport.charge(billing.worst_cost(request.size))
        answer, bill = read(request.item, exchange), billing.bill(request.size, exchange, worst)
        controls.ledger.settle_from_job(self.transport.charge(stored.cost), worst, bill.charge)
        controls.meter.calls += bill.charge.calls
        controls.meter.cost += bill.cost or 0
        again = isinstance(answer, Failure) and self._retry(answer, exchange, stored.tries)
        return Reply(request, exchange, answer, bill, final=once or not again)

    def _retry(self, failure: Failure, exchange: Exchange, failed_before: int) -> bool:
        remedy, retries = remedy_for(exchange), self._tracker.model.retries
        if remedy == "stop":
            self._halt(f"cannot be used in provider jobs: {failure.detail}")
            return True
        # Each try may take a day, so errors get no more of them than unusable replies do.
        return remedy != "none" and failed_before < min(retries, UNUSABLE_RETRIES)

    def _halt(self, why: str) -> None:
        self.error = self.error or StoppedError(f"{self._tracker.owner} {why}")
        self.transport.full = True
