"""The workers for one kind of job, on whichever nodes the cluster has at the moment."""

import time
from collections.abc import Callable, Sequence

import ray
from ray.exceptions import RayError

from pairwise.errors import InputError, PairwiseError, StoppedError
from pairwise.records.judging.calls import Exchange
from pairwise.workers.idle import Spares
from pairwise.workers.placement import Node, Seat, shares
from pairwise.workers.remote import Remote
from pairwise.workers.worker import Bundle, Handler

_LOOK_SECONDS = 2
"""How often to look for new nodes."""
_RETRY_SECONDS = 30
"""How long a seat stays empty after its worker failed to start."""
_UNANSWERED = 8
_REST_SECONDS = 5
"""A worker whose calls all fail while another's do not gets none for this long. Failing is quick,
so it would otherwise draw in every job and every retry."""


class Pool:
    """Actors that together never have more than `concurrency` jobs in flight."""

    def __init__(
        self,
        make_handler: Callable[[], Handler],
        seats: Callable[[list[Node]], list[Seat]],
        concurrency: int,
        spares: Spares | None = None,
    ) -> None:
        """Returns once one worker is ready. The others take their share as they come."""
        self.concurrency = concurrency
        self.events: list[tuple[str, dict[str, object]]] = []
        """What happened to workers, for the log. Whoever reads it empties it."""
        self._make_handler, self._seats, self._spares = make_handler, seats, spares
        self._workers: dict[Seat, Remote] = {}
        self._empty_until: dict[Seat, float] = {}
        self._ticket, self._next_look = 0, 0.0
        try:
            while not self._ready:
                self.receive(0.2)
        except BaseException:
            self.close()
            raise

    def room(self, depth: int) -> int:
        """How many jobs `send` takes now, if workers hold `depth` jobs for each slot."""
        return sum(worker.room(depth) for worker in self._ready)

    def send(self, jobs: Sequence[object], depth: int) -> range:
        """Hand out jobs, and return their tickets."""
        tickets = range(self._ticket, self._ticket + len(jobs))
        self._ticket = tickets.stop
        room = {worker: worker.room(depth) for worker in self._ready}
        bundles: dict[Remote, Bundle] = {}
        for job in zip(tickets, jobs, strict=True):
            worker = max(room, key=room.__getitem__)
            room[worker] -= 1
            bundles.setdefault(worker, []).append(job)
        for worker, bundle in bundles.items():
            worker.send(bundle)
        return tickets

    def receive(self, timeout: float) -> Bundle:
        """Results by ticket: None for a recalled job, a failed Exchange where a worker died."""
        self._fill_seats()
        for worker in self._ready:
            if worker.tickets and not worker.awaited:
                worker.send([])
        owners = {ref: worker for worker in self._workers.values() for ref in worker.awaited}
        if not owners:
            time.sleep(timeout)
        done, _ = ray.wait(list(owners), timeout=timeout) if owners else ([], [])
        if done and len(owners) > 1:
            done, _ = ray.wait(list(owners), num_returns=len(owners), timeout=0)
        results = [result for ref in done for result in self._take(owners[ref], ref)]
        for worker in self._ready:
            if worker.is_silent:
                results += self._lose(worker, "it went silent")
        self._balance()
        return results

    def recall(self) -> None:
        """Take back the jobs that have not started. They return through `receive`."""
        for worker in self._ready:
            if len(worker.tickets) > worker.slots:
                worker.send([], recall=True)

    def close(self) -> None:
        """Keep idle workers as spares. End the others, and whatever they still run."""
        if closing := [worker.actor.close.remote() for worker in self._ready if worker.tickets]:
            ray.wait(closing, num_returns=len(closing), timeout=2)
        for worker in self._workers.values():
            if self._spares and worker.is_ready and not worker.tickets:
                self._spares.keep(worker.seat.node.id, worker.actor)
            else:
                ray.kill(worker.actor)
        self._workers.clear()

    @property
    def _ready(self) -> list[Remote]:
        return [worker for worker in self._workers.values() if worker.is_ready]

    def _fill_seats(self) -> None:
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = now + _LOOK_SECONDS
        for seat in self._seats(live_nodes()):
            if seat not in self._workers and now >= self._empty_until.get(seat, 0):
                spare = self._spares.take(seat.node.id) if self._spares else None
                self._workers[seat] = Remote(seat, self._make_handler, spare)

    def _take(self, worker: Remote, ref: object) -> Bundle:
        if self._workers.get(worker.seat) is not worker:
            return []
        worker.awaited.remove(ref)
        try:
            answer = ray.get(ref)
        except RayError as error:
            if worker.is_ready or worker.was_spare:
                return self._lose(worker, type(error).__name__)
            cause = "A worker died as it started; it may lack memory, or pairwise."
            return self._give_up(worker, StoppedError(cause))
        if worker.is_ready:
            worker.take(answer)
            return answer  # type: ignore[no-any-return]
        if answer:
            return self._give_up(worker, InputError(answer))
        worker.is_ready = True
        self._note("worker ready", worker)
        return []

    def _lose(self, worker: Remote, cause: str) -> Bundle:
        self._remove(worker)
        self._next_look = 0
        self._note("worker lost", worker, cause=cause, calls=len(worker.tickets))
        return [(ticket, Exchange.lost("a worker died")) for ticket in worker.tickets]

    def _give_up(self, worker: Remote, error: PairwiseError) -> Bundle:
        self._remove(worker)
        self._empty_until[worker.seat] = time.monotonic() + _RETRY_SECONDS
        self._note("worker did not start", worker, cause=str(error))
        if not self._workers:
            raise error
        return []

    def _remove(self, worker: Remote) -> None:
        del self._workers[worker.seat]
        ray.kill(worker.actor)

    def _balance(self) -> None:
        """Move slots toward even shares. A slot changes hands only once its call has ended."""
        ready, now = self._ready, time.monotonic()
        for worker in ready:
            if worker.unanswered >= _UNANSWERED and any(not other.unanswered for other in ready):
                worker.unanswered, worker.rests_until = _UNANSWERED - 1, now + _REST_SECONDS
        awake = [worker for worker in ready if worker.rests_until <= now] or ready
        fair = dict(zip(awake, shares([w.seat for w in awake], self.concurrency), strict=True))
        for worker in ready:
            # After a rest, one call at a time must show that the worker is well again.
            on_trial = worker.rests_until and worker.unanswered
            worker.share = min(fair.get(worker, 0), 1 if on_trial else self.concurrency)
            worker.slots = min(worker.slots, max(worker.share, len(worker.tickets)))
        for worker in ready:
            free = self.concurrency - sum(other.slots for other in ready)
            worker.slots += max(min(worker.share - worker.slots, free), 0)

    def _note(self, event: str, worker: Remote, **details: object) -> None:
        self.events.append((event, {"node": worker.seat.node.address, **details}))


def live_nodes() -> list[Node]:
    return sorted(
        Node(
            node["NodeID"],
            node["NodeManagerAddress"],
            int(node["Resources"].get("CPU", 0)),
            int(node["Resources"].get("GPU", 0)),
        )
        for node in ray.nodes()
        if node["Alive"]
    )
