"""One worker as the driver sees it: its actor, and the jobs that it holds."""

import time
from collections.abc import Callable
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from pairwise.records.judging.calls import is_unanswered
from pairwise.workers.placement import Seat
from pairwise.workers.worker import Bundle, Handler, Worker, release

_SILENCE = 60
"""Seconds without a heartbeat after which a worker counts as dead, whatever Ray thinks."""


class Remote:
    """Starts its actor, or takes a spare one, and does not wait for it."""

    def __init__(self, seat: Seat, make_handler: Callable[[], Handler], spare: Any | None) -> None:
        self.seat = seat
        self.was_spare = spare is not None
        self.actor = _new_actor(seat) if spare is None else spare
        self.awaited: list[Any] = [self.actor.start.remote(make_handler, release())]
        self.is_ready = False
        self.tickets: set[int] = set()
        self.slots = self.share = 0
        """The calls that it may have in flight now, and those that it is meant to have."""
        self.unanswered = 0
        """Its latest calls that the server did not answer, in a row."""
        self.rests_until = 0.0
        self._heard = time.monotonic()

    @property
    def is_silent(self) -> bool:
        return self.is_ready and bool(self.awaited) and time.monotonic() - self._heard > _SILENCE

    def room(self, depth: int) -> int:
        """How many more jobs it takes. With more slots than its share, it first works them off."""
        held = len(self.tickets)
        return max((self.share if self.slots > self.share else depth * self.slots) - held, 0)

    def send(self, jobs: Bundle, *, recall: bool = False) -> None:
        if not self.awaited:
            self._heard = time.monotonic()
        self.tickets.update(ticket for ticket, _ in jobs)
        self.awaited.append(self.actor.exchange.remote(jobs, self.slots, recall))

    def take(self, results: Bundle) -> None:
        self._heard = time.monotonic()
        for ticket, result in results:
            self.tickets.remove(ticket)
            if result is not None:
                self.unanswered = self.unanswered + 1 if is_unanswered(result) else 0


def _new_actor(seat: Seat) -> Any:
    # No CPU is reserved, since workers mostly wait. Ray must not retry: that would pay twice.
    actor_class: Any = ray.remote(Worker).options(
        num_cpus=0,
        num_gpus=seat.gpus,
        max_restarts=0,
        max_task_retries=0,
        scheduling_strategy=NodeAffinitySchedulingStrategy(seat.node.id, soft=False),
    )
    return actor_class.remote()
