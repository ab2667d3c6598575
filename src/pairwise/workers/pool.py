"""The Ray transport: the workers for one kind of job, on whichever nodes the cluster has."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from pairwise.errors import InputError, PairwiseError, StoppedError
from pairwise.records.judging.calls import Exchange, is_unanswered
from pairwise.workers.idle import IdleActors
from pairwise.workers.placement import Node, Place, shares
from pairwise.workers.worker import Bundle, Handler, Worker, release

_LOOK_SECONDS = 2
"""How often to look for new nodes."""
_RETRY_SECONDS = 30
"""How long a place stays empty after its worker failed to start."""
_SILENCE = 60
"""Seconds without a heartbeat after which a worker counts as dead, whatever Ray thinks."""
_UNANSWERED = 8
_REST_SECONDS = 5
"""A worker whose calls all fail while another's do not gets none for this long. Failing is quick,
so it would otherwise draw in every job and every retry."""


class _Handle:
    """One worker as the driver sees it. Starts an actor or takes an idle one, and does not wait."""

    def __init__(self, place: Place, make_handler: Callable[[], Handler], idle: Any | None) -> None:
        self.place = place
        self.was_idle = idle is not None
        self.actor = _new_actor(place) if idle is None else idle
        self.awaited: list[Any] = [self.actor.start.remote(make_handler, release())]
        self.is_ready = False
        self.keys: set[str] = set()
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
        held = len(self.keys)
        return max((self.share if self.slots > self.share else depth * self.slots) - held, 0)

    def send(self, jobs: Bundle, *, recall: bool = False) -> None:
        if not self.awaited:
            self._heard = time.monotonic()
        self.keys.update(key for key, _ in jobs)
        self.awaited.append(self.actor.exchange.remote(jobs, self.slots, recall))

    def take(self, results: Bundle) -> None:
        self._heard = time.monotonic()
        for key, result in results:
            self.keys.remove(key)
            if result is not None:
                self.unanswered = self.unanswered + 1 if is_unanswered(result) else 0


def _new_actor(place: Place) -> Any:
    # No CPU is reserved, since workers mostly wait. Ray must not retry: that would pay twice.
    actor_class: Any = ray.remote(Worker).options(
        num_cpus=0,
        num_gpus=place.gpus,
        max_restarts=0,
        max_task_retries=0,
        scheduling_strategy=NodeAffinitySchedulingStrategy(place.node.id, soft=False),
    )
    return actor_class.remote()


class Pool:
    """Actors that together never have more than `concurrency` jobs in flight."""

    def __init__(
        self,
        make_handler: Callable[[], Handler],
        places: Callable[[list[Node]], list[Place]],
        concurrency: int,
        idle: IdleActors | None = None,
        depth: int = 1,
    ) -> None:
        """Returns once one worker is ready. Workers hold `depth` jobs for each slot."""
        self.concurrency, self._depth = concurrency, depth
        self.events: list[tuple[str, dict[str, object]]] = []
        self._make_handler, self._places, self._idle = make_handler, places, idle
        self._workers: dict[Place, _Handle] = {}
        self._empty_until: dict[Place, float] = {}
        self._next_look = 0.0
        try:
            while not self._ready:
                self.receive(0.2)
        except BaseException:
            self.close()
            raise

    def room(self) -> int:
        return sum(worker.room(self._depth) for worker in self._ready)

    def send(self, jobs: Sequence[tuple[str, object]]) -> None:
        room = {worker: worker.room(self._depth) for worker in self._ready}
        bundles: dict[_Handle, Bundle] = {}
        for job in jobs:
            worker = max(room, key=room.__getitem__)
            room[worker] -= 1
            bundles.setdefault(worker, []).append(job)
        for worker, bundle in bundles.items():
            worker.send(bundle)

    def receive(self, timeout: float) -> Bundle:
        """Results by key: None for a recalled job, a failed Exchange where a worker died."""
        self._fill_places()
        for worker in self._ready:
            if worker.keys and not worker.awaited:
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
        for worker in self._ready:
            if len(worker.keys) > worker.slots:
                worker.send([], recall=True)

    def close(self) -> None:
        """Keep idle workers for the next pool. End the others, and whatever they still run."""
        if closing := [worker.actor.close.remote() for worker in self._ready if worker.keys]:
            ray.wait(closing, num_returns=len(closing), timeout=2)
        for worker in self._workers.values():
            if self._idle and worker.is_ready and not worker.keys:
                self._idle.keep(worker.place.node.id, worker.actor)
            else:
                ray.kill(worker.actor)
        self._workers.clear()

    @property
    def _ready(self) -> list[_Handle]:
        return [worker for worker in self._workers.values() if worker.is_ready]

    def _fill_places(self) -> None:
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = now + _LOOK_SECONDS
        nodes = live_nodes()
        if not (nodes or self._workers):
            raise StoppedError("No node of the Ray cluster is alive. Start one, and then go on.")
        for place in self._places(nodes) if nodes else ():
            if place not in self._workers and now >= self._empty_until.get(place, 0):
                actor = self._idle.take(place.node.id) if self._idle else None
                self._workers[place] = _Handle(place, self._make_handler, actor)

    def _take(self, worker: _Handle, ref: object) -> Bundle:
        if self._workers.get(worker.place) is not worker:
            return []
        worker.awaited.remove(ref)
        try:
            answer = ray.get(ref)
        except RayError as error:
            if worker.is_ready or worker.was_idle:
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

    def _lose(self, worker: _Handle, cause: str) -> Bundle:
        self._remove(worker)
        self._next_look = 0
        self._note("worker lost", worker, cause=cause, calls=len(worker.keys))
        return [(key, Exchange.lost("a worker died")) for key in worker.keys]

    def _give_up(self, worker: _Handle, error: PairwiseError) -> Bundle:
        self._remove(worker)
        self._empty_until[worker.place] = time.monotonic() + _RETRY_SECONDS
        self._note("worker did not start", worker, cause=str(error))
        if not self._workers:
            raise error
        return []

    def _remove(self, worker: _Handle) -> None:
        del self._workers[worker.place]
        ray.kill(worker.actor)

    def _balance(self) -> None:
        """Move slots toward even shares. A slot changes hands only once its call has ended."""
        ready, now = self._ready, time.monotonic()
        for worker in ready:
            if worker.unanswered >= _UNANSWERED and any(not other.unanswered for other in ready):
                worker.unanswered, worker.rests_until = _UNANSWERED - 1, now + _REST_SECONDS
        awake = [worker for worker in ready if worker.rests_until <= now] or ready
        fair = dict(zip(awake, shares([w.place for w in awake], self.concurrency), strict=True))
        for worker in ready:
            # After a rest, one call at a time must show that the worker is well again.
            on_trial = worker.rests_until and worker.unanswered
            worker.share = min(fair.get(worker, 0), 1 if on_trial else self.concurrency)
            worker.slots = min(worker.slots, max(worker.share, len(worker.keys)))
        for worker in ready:
            free = self.concurrency - sum(other.slots for other in ready)
            worker.slots += max(min(worker.share - worker.slots, free), 0)

    def _note(self, event: str, worker: _Handle, **details: object) -> None:
        self.events.append((event, {"node": worker.place.node.address, **details}))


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
