"""Ray as the driver sees it: a pool of workers for each kind of job."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from pairwise.records.inputs.tasks import Files
from pairwise.records.settings.candidates import WorkerCandidate
from pairwise.records.settings.models import Model
from pairwise.workers import handlers, placement
from pairwise.workers.cluster.local_ray import local_ray
from pairwise.workers.idle import IdleActors
from pairwise.workers.worker import Handler

if TYPE_CHECKING:
    from pairwise.workers.pool import Pool

_OWN_GPU, _SHARED_GPU = 0.6, 0.1
"""Asking for over half keeps two copies of a model off one GPU. The rest is for a panel."""
_MAX_VERIFIERS = 4096
_DEPTH = 2
"""Jobs that a worker holds for each slot, so that none idles while results are stored."""


class Workers:
    """Opens pools. Each hands its idle actors on to the next, unless they hold a model."""

    def __init__(self, idle: IdleActors) -> None:
        self._idle = idle
        self._embedded = 0

    def for_model(self, model: Model) -> "AbstractContextManager[Pool]":
        handler = partial(handlers.model_handler, model)
        # Under a set limit no job may wait in a worker, since it would start when a slot came free.
        depth = 1 if model.requests_per_minute or model.tokens_per_minute else _DEPTH
        if model.provider == "local":
            return self._for_embedded(handler, model.concurrency, depth)
        places = partial(placement.for_calls, concurrency=model.concurrency)
        return _pool(handler, places, model.concurrency, self._idle, depth)

    def for_candidate(
        self, candidate: WorkerCandidate, folders: Mapping[str, Files]
    ) -> "AbstractContextManager[Pool]":
        if isinstance(candidate, Model):
            return self.for_model(candidate)
        handler = partial(handlers.candidate_handler, candidate, folders)
        places = partial(placement.for_calls, concurrency=candidate.concurrency)
        return _pool(handler, places, candidate.concurrency, self._idle, _DEPTH)

    def for_verifiers(self, folders: Mapping[str, Files]) -> "AbstractContextManager[Pool]":
        handler = partial(handlers.verifier_handler, folders)
        return _pool(handler, placement.for_commands, _MAX_VERIFIERS, self._idle, _DEPTH)

    @contextmanager
    def _for_embedded(
        self, handler: Callable[[], Handler], concurrency: int, depth: int
    ) -> "Iterator[Pool]":
        share = _SHARED_GPU if self._embedded else _OWN_GPU
        places = partial(placement.for_embedded, concurrency=concurrency, gpu_share=share)
        self._embedded += 1
        try:
            with _pool(handler, places, concurrency, None, depth) as pool:
                yield pool
        finally:
            self._embedded -= 1


def _pool(
    handler: Callable[[], Handler],
    places: Callable[[list[placement.Node]], list[placement.Place]],
    concurrency: int,
    idle: IdleActors | None,
    depth: int,
) -> "AbstractContextManager[Pool]":
    from pairwise.workers.pool import Pool  # Imports Ray, which must wait for `local_ray`.

    return closing(Pool(handler, places, concurrency, idle, depth))


@contextmanager
def start_workers() -> Iterator[Workers]:
    """Start a private Ray, which stays for later runs, unless this process has a Ray."""
    with local_ray(stay=True) as idle:
        yield Workers(idle)
