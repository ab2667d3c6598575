"""Send requests over any transport: within the budget and rate limits, billed, and with retries.

Retries happen here and not in the transport, because each one is a call that the budget must
allow, and because all workers must back off together.
"""

import heapq
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar

from pairwise.calls.billing import FREE, Bill, Billing
from pairwise.calls.budget import Charge
from pairwise.calls.controls import Controls
from pairwise.calls.rate_limits import Pacer, Stamp
from pairwise.calls.retries import Streak, Tries, remedy_for
from pairwise.calls.transport import Transport
from pairwise.errors import StoppedError
from pairwise.providers.prices import size_of
from pairwise.records.judging.calls import Exchange, is_unanswered
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Prompt

T = TypeVar("T")
A = TypeVar("A")

WORKER_RETRIES = 2
"""For commands and verifiers, which are tried again only when their worker is lost."""
_OUTAGE_REQUESTS = 3
"""So many requests out of retries, with no answer between them, are an outage."""
_TICK, _MIN_TICK = 0.2, 0.02


@dataclass(slots=True, eq=False)
class Request(Generic[T]):
    """`payload` goes to the transport; `item` stays here, for whoever reads the reply."""

    item: T
    payload: object
    key: str | None = None
    """A name that is the same after a resume. A request without one is given a number."""
    task: str | None = None
    """What a prompt is about, so that one bad task is not taken for a broken server."""
    size: int = field(init=False, default=0)
    """Of a prompt, in bytes."""
    job: str | None = field(init=False, default=None)
    """The provider job that answered it."""
    reserved: Charge = field(init=False, default=Charge())
    stamp: Stamp = field(init=False)
    tries: Tries = field(init=False)


class Reply(NamedTuple, Generic[T, A]):
    """How one try at a request ended."""

    request: Request[T]
    result: Any
    """What the transport gave."""
    answer: A | Failure
    """What was read from `result`."""
    bill: Bill
    final: bool
    """False where the request is to be tried again, by this run or after a resume."""


class Caller:
    """Calls one model, candidate or set of verifiers, which messages call `name`.

    With `billing`, payloads are prompts. `counts_calls` holds them to `max_calls` too.
    """

    def __init__(
        self,
        transport: Transport,
        name: str,
        controls: Controls,
        retries: int = WORKER_RETRIES,
        billing: Billing | None = None,
        *,
        counts_calls: bool = False,
    ) -> None:
        self._transport, self.name, self._controls = transport, name, controls
        self._retries, self._billing, self._calls_each = retries, billing, int(counts_calls)
        self._pacer = Pacer.of(billing.model) if billing else Pacer()
        self._sent: dict[str, Request[Any]] = {}
        self._waiting: list[tuple[float, int, Request[Any]]] = []
        self._order, self._streak = count(), Streak()
        self._answers = self._given_up = 0
        self._error: StoppedError | None = None
        self._has_untried = True
        """There are untried requests, which stopping at an outage would save."""
        self._first_alone = bool(controls.ledger.max_cost)
        """The first paid call goes alone, so a server that ignores the cap does so only once."""

    def stream(
        self,
        requests: Iterable[Request[T]],
        read: Callable[[T, Any], A | Failure],
        *,
        try_all: bool = False,
    ) -> Iterator[list[Reply[T, A]]]:
        """Yield every try as it ends, billed. Store each list before taking the next.

        `read` turns an item's result into an answer, or a failure, which is retried if that can
        help. `requests` is read only as the transport has room. A stop is raised after the last
        reply. An outage is such a stop, unless `try_all` is set.
        """
        fresh = map(self._priced, requests)
        self._error, self._waiting, self._given_up = None, [], 0
        self._has_untried = not try_all
        while True:
            if self._controls.stop.is_set():
                self._halt(StoppedError("It was interrupted."))
            if overrun := self._controls.ledger.overrun:
                self._halt(StoppedError(f"{self.name} cannot be held to `max_cost`: {overrun}"))
            exhausted = self._error is not None or self._send(fresh)
            if not self._sent:
                self._controls.ledger.commit()
                if self._error:
                    raise self._error
                if exhausted and not self._waiting:
                    return
            if results := self._receive():
                yield [self._reply(r, result, read(r.item, result)) for r, result in results]
                if not try_all:
                    self._stop_if_every_call_fails()
            self._controls.meter.show()

    def outage(self, failure: Failure) -> StoppedError:
        return StoppedError(f"{self.name} is not answering: {failure.detail}")

    def _priced(self, request: Request[T]) -> Request[T]:
        request.tries = Tries(self._retries, self._answers)
        if self._billing and isinstance(request.payload, Prompt):
            request.size = size_of(request.payload)
            request.reserved = Charge(self._calls_each, self._billing.worst_cost(request.size))
        return request

    def _send(self, fresh: Iterator[Request[T]]) -> bool:
        """Fill the transport, with retries that are due first. True once `fresh` has run out."""
        ledger, now, room = self._controls.ledger, time.monotonic(), self._transport.room()
        payloads: list[tuple[str, object]] = []
        exhausted = False
        while len(payloads) < room:
            if self._waiting and self._waiting[0][0] <= now:
                request = heapq.heappop(self._waiting)[2]
            elif len(self._waiting) >= 2 * self._transport.concurrency:
                break  # An outage must not use up a first try of every request there is.
            elif (new := next(fresh, None)) is not None:
                request = new
            else:
                exhausted, self._has_untried = True, False
                break
            must_wait = self._first_alone and request.reserved.cost and self._sent
            if must_wait or now < self._pacer.due:
                self._queue(request, 0)
                break
            if not ledger.reserve(request.reserved):
                self._queue(request, 0)  # Calls in flight may yet cost less than was reserved.
                if not self._sent:
                    self._halt(ledger.refusal(request.reserved))
                break
            tokens = self._billing.likely_tokens(request.size) if self._billing else 0
            request.stamp, key = self._pacer.send(now, tokens), request.key
            if key is None or key in self._sent:
                key = f"#{request.stamp.number}"
            self._sent[key] = request
            payloads.append((key, request.payload))
        if payloads:
            ledger.commit()
            self._transport.send(payloads)
        return exhausted

    def _receive(self) -> list[tuple[Request[Any], Any]]:
        timeout = _TICK
        if self._waiting and self._transport.room():
            due = max(self._waiting[0][0], self._pacer.due)
            timeout = min(max(due - time.monotonic(), _MIN_TICK), _TICK)
        results = []
        for key, result in self._transport.receive(timeout):
            request = self._sent.pop(key)
            if result is None:  # Recalled before it started.
                self._controls.ledger.settle(request.reserved, Charge())
                self._pacer.withdraw(request.stamp)
                self._queue(request, 0)
                continue
            if isinstance(result, Exchange) and (usage := result.usage):
                self._pacer.settle(request.stamp, usage.input_tokens + usage.output_tokens)
            if not is_unanswered(result):
                self._answers, self._given_up = self._answers + 1, 0
            self._first_alone = False
            self._streak.add(request.stamp.number, request.task, result)
            results.append((request, result))
        while self._transport.events:
            event, details = self._transport.events.pop(0)
            self._controls.meter.log(event, owner=self.name, **details)
        return results

    def _reply(self, request: Request[T], result: Any, answer: A | Failure) -> Reply[T, A]:
        bill = self._billing.bill(request.size, result, request.reserved) if self._billing else FREE
        self._controls.ledger.settle(request.reserved, bill.charge)
        self._controls.meter.calls += bill.charge.calls
        self._controls.meter.cost += bill.cost or 0
        again = isinstance(answer, Failure) and self._retry(request, answer, result)
        return Reply(request, result, answer, bill, final=not again)

    def _retry(self, request: Request[T], failure: Failure, exchange: Exchange) -> bool:
        """Try the request again if that can help. False means that the failure is final."""
        remedy, tries = remedy_for(exchange), request.tries
        if remedy == "stop":
            self._halt(StoppedError(f"{self.name} cannot be used: {failure.detail}"))
            return True
        if remedy == "none":
            return False
        if failure.kind != "unavailable":
            return tries.after_unusable_reply() and self._queue(request, 0)
        if remedy == "slow_down":
            self._back_off(request, exchange.wait)
        if tries.after_error(remedy, self._answers):
            return self._queue(request, tries.delay() if exchange.wait is None else exchange.wait)
        self._given_up += tries.met_only_silence
        if self._given_up >= _OUTAGE_REQUESTS and self._has_untried:
            self._halt(self.outage(failure))
        return False

    def _stop_if_every_call_fails(self) -> None:
        oldest = next((request.stamp.number for request in self._sent.values()), math.inf)
        if failure := self._streak.general_failure(oldest, has_untried=self._has_untried):
            self._halt(StoppedError(f"{self.name} fails every call: {failure.detail}"))

    def _back_off(self, request: Request[T], wait: float | None) -> None:
        now = time.monotonic()
        was_paused = now < self._pacer.paused_until
        if self._pacer.refused(request.stamp, now, wait) and not was_paused:
            self._transport.recall()
            seconds = round(self._pacer.paused_until - now, 3)
            self._controls.meter.log("rate limited", owner=self.name, pause=seconds)

    def _queue(self, request: Request[T], delay: float) -> bool:
        heapq.heappush(self._waiting, (time.monotonic() + delay, next(self._order), request))
        return True

    def _halt(self, error: StoppedError) -> None:
        if not self._error:
            self._error = error
            self._transport.recall()
