"""Keep a pool of workers busy: within the budget, with retries, and losing nothing on a stop.

Retries happen here and not in the workers, because each one is a call that the budget must allow,
and because all workers must back off together.
"""

import heapq
import math
import random
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pairwise.calls.budget import Charge
from pairwise.calls.controls import Controls
from pairwise.calls.pacing import Pacer, Stamp
from pairwise.calls.repeated_failures import Streak
from pairwise.errors import StoppedError
from pairwise.records.judging.calls import Exchange, Remedy, is_unanswered
from pairwise.records.judging.pairs import Failure

if TYPE_CHECKING:
    from pairwise.workers.pool import Pool

T = TypeVar("T")

UNUSABLE_RETRIES = 2
"""Fewer than for an error, since an unusable reply is paid for and tends to come again."""
_PATIENCE = 3
"""How many times `retries` a server gets that is rate limiting, or answering other calls."""
_OUTAGE_JOBS = 3
"""So many jobs out of retries, with no answer between them, are an outage."""
_TICK, _MIN_TICK = 0.2, 0.02


@dataclass(slots=True, eq=False)
class Job(Generic[T]):
    """`payload` goes to a worker; `item` stays here, for whoever reads the result."""

    item: T
    payload: object
    worst: Charge = field(default_factory=Charge)
    tokens: int = 0
    """An estimate, for the limit on tokens a minute."""
    task: str | None = None
    """What the prompt is about. None for one that is meant to overstrain the server."""
    stamp: Stamp = field(init=False)
    unusable: int = 0
    errors: int = 0
    silent: int = 0
    """Errors in a row during which the server answered nobody."""
    answers_seen: int = 0


class Dispatcher(Generic[T]):
    """Feeds one pool. `owner` names who is called, for messages."""

    def __init__(
        self, pool: "Pool", owner: str, retries: int, controls: Controls, pacer: Pacer | None = None
    ) -> None:
        self._pool, self._owner, self._retries, self._controls = pool, owner, retries, controls
        self._pacer = pacer or Pacer()
        # As many jobs again wait in the workers, so that no slot idles while results are stored.
        # Under a set limit none may, since they would start whenever slots came free.
        self._depth = 1 if self._pacer.has_limits else 2
        self._sent: dict[int, Job[T]] = {}
        self._waiting: list[tuple[float, int, Job[T]]] = []
        self._order, self._streak = count(), Streak()
        self._answers = self._given_up = 0
        self._error: StoppedError | None = None
        self._can_spare = True
        """There are untried jobs, which stopping at an outage would spare."""
        self._first_alone = bool(controls.ledger.max_cost)
        """The first paid call goes alone, so a server that ignores the cap does so only once."""

    def stream(
        self, jobs: Iterable[Job[T]], *, try_all: bool = False
    ) -> Iterator[list[tuple[Job[T], Any]]]:
        """Yield attempts as they end. For each, settle `job.worst`; on a failure, call `retry`.

        `jobs` is read only as workers have room. A stop is raised after the last attempt.
        An outage is such a stop, unless `try_all` is set.
        """
        fresh = iter(jobs)
        self._error, self._waiting, self._given_up = None, [], 0
        self._can_spare = not try_all
        while True:
            if self._controls.stop.is_set():
                self._halt(StoppedError("It was interrupted."))
            if overrun := self._controls.ledger.overrun:
                self._halt(StoppedError(f"{self._owner} cannot be held to `max_cost`: {overrun}"))
            exhausted = self._error is not None or self._send(fresh)
            if not self._sent:
                self._controls.ledger.commit()
                if self._error:
                    raise self._error
                if exhausted and not self._waiting:
                    return
            if attempts := self._receive():
                yield attempts
                if not try_all:
                    self._stop_a_streak()
            self._controls.meter.show()

    def retry(self, job: Job[T], failure: Failure, remedy: Remedy, wait: float | None) -> bool:
        """Try the job again if that can help. False means that the failure is final."""
        if remedy == "stop":
            self._halt(StoppedError(f"{self._owner} cannot be used: {failure.detail}"))
            return True
        if remedy == "none":
            return False
        if failure.kind != "unavailable":
            job.unusable += 1
            return job.unusable <= min(self._retries, UNUSABLE_RETRIES) and self._queue(job, 0)

        if remedy == "slow_down":
            self._back_off(job, wait)
        job.silent = 1 if self._answers > job.answers_seen else job.silent + 1
        job.answers_seen = self._answers
        job.errors += remedy == "retry"
        if job.silent > self._retries * (_PATIENCE if remedy == "slow_down" else 1):
            self._given_up += 1
            if self._given_up >= _OUTAGE_JOBS and self._can_spare:
                self._halt(self.outage(failure))
            return False
        if job.errors > self._retries * _PATIENCE:
            return False
        delay = (
            min(0.5 * 2 ** (job.silent - 1), 8) * random.uniform(0.75, 1) if wait is None else wait
        )
        return self._queue(job, delay)

    def outage(self, failure: Failure) -> StoppedError:
        return StoppedError(f"{self._owner} is not answering: {failure.detail}")

    def _send(self, fresh: Iterator[Job[T]]) -> bool:
        """Fill the pool, with retries that are due first. True once `fresh` has run out."""
        ledger, now = self._controls.ledger, time.monotonic()
        room = self._pool.room(self._depth)
        jobs: list[Job[T]] = []
        exhausted = False
        while len(jobs) < room:
            if self._waiting and self._waiting[0][0] <= now:
                job = heapq.heappop(self._waiting)[2]
            elif len(self._waiting) >= 2 * self._pool.concurrency:
                break  # An outage must not use up a first try of every job there is.
            elif (new := next(fresh, None)) is not None:
                job, new.answers_seen = new, self._answers
            else:
                exhausted, self._can_spare = True, False
                break
            must_wait = self._first_alone and job.worst.cost and (jobs or self._sent)
            if must_wait or now < self._pacer.due:
                self._queue(job, 0)
                break
            if not ledger.reserve(job.worst):
                self._queue(job, 0)  # Calls in flight may yet cost less than was reserved.
                if not jobs and not self._sent:
                    self._halt(ledger.refusal(job.worst))
                break
            job.stamp = self._pacer.send(now, job.tokens)
            jobs.append(job)
        if jobs:
            ledger.commit()
            tickets = self._pool.send([job.payload for job in jobs], self._depth)
            self._sent.update(zip(tickets, jobs, strict=True))
        return exhausted

    def _receive(self) -> list[tuple[Job[T], Any]]:
        timeout = _TICK
        if self._waiting and self._pool.room(self._depth):
            due = max(self._waiting[0][0], self._pacer.due)
            timeout = min(max(due - time.monotonic(), _MIN_TICK), _TICK)
        attempts = []
        for ticket, result in self._pool.receive(timeout):
            job = self._sent.pop(ticket)
            if result is None:  # Recalled before it started.
                self._controls.ledger.settle(job.worst, Charge())
                self._pacer.withdraw(job.stamp)
                self._queue(job, 0)
                continue
            if isinstance(result, Exchange) and (usage := result.usage):
                self._pacer.settle(job.stamp, usage.input_tokens + usage.output_tokens)
            if not is_unanswered(result):
                self._answers, self._given_up = self._answers + 1, 0
            self._first_alone = False
            self._streak.add(ticket, job.task, result)
            attempts.append((job, result))
        while self._pool.events:
            event, details = self._pool.events.pop(0)
            self._controls.meter.log(event, owner=self._owner, **details)
        return attempts

    def _stop_a_streak(self) -> None:
        oldest = next(iter(self._sent), math.inf)
        if failure := self._streak.general_failure(oldest, can_spare=self._can_spare):
            self._halt(StoppedError(f"{self._owner} fails every call: {failure.detail}"))

    def _back_off(self, job: Job[T], wait: float | None) -> None:
        now = time.monotonic()
        was_paused = now < self._pacer.paused_until
        if self._pacer.refused(job.stamp, now, wait) and not was_paused:
            self._pool.recall()
            seconds = round(self._pacer.paused_until - now, 3)
            self._controls.meter.log("rate limited", owner=self._owner, pause=seconds)

    def _queue(self, job: Job[T], delay: float) -> bool:
        heapq.heappush(self._waiting, (time.monotonic() + delay, next(self._order), job))
        return True

    def _halt(self, error: StoppedError) -> None:
        if not self._error:
            self._error = error
            self._pool.recall()
