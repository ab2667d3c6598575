"""Ray as the driver sees it: a pool of workers for each kind of job."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from pairwise.records.inputs.tasks import Files
from pairwise.records.settings.candidates import CommandCandidate, HttpCandidate, LiveCandidate
from pairwise.records.settings.models import Model
from pairwise.workers import handlers, placement
from pairwise.workers.cluster.local_ray import local_ray
from pairwise.workers.idle import Spares
from pairwise.workers.worker import Handler

if TYPE_CHECKING:
    from pairwise.workers.pool import Pool

_OWN_GPU, _SHARED_GPU = 0.6, 0.1
"""Asking for over half keeps two copies of a model off one GPU. The rest is for a panel."""
_MAX_VERIFIERS = 4096


class Workers:
    """Opens pools. Each hands its idle actors on to the next, unless they hold a model."""

    def __init__(self, spares: Spares) -> None:
        self._spares = spares
        self._embedded = 0

    def for_model(self, model: Model) -> "AbstractContextManager[Pool]":
        handler = partial(handlers.model_handler, model)
        if model.provider == "local":
            return self._for_embedded(handler, model.concurrency)
        return self._for_calls(handler, model.concurrency)

    def for_candidate(
        self, candidate: LiveCandidate, folders: Mapping[str, Files]
    ) -> "AbstractContextManager[Pool]":
        handler: Callable[[], Handler]
        if isinstance(candidate, CommandCandidate):
            handler = partial(handlers.command_handler, candidate, folders)
            return self._for_calls(handler, candidate.concurrency)
        if isinstance(candidate, HttpCandidate):
            handler = partial(handlers.endpoint_handler, candidate)
            return self._for_calls(handler, candidate.concurrency)
        return self.for_model(candidate)

    def for_verifiers(self, folders: Mapping[str, Files]) -> "AbstractContextManager[Pool]":
        handler = partial(handlers.verifier_handler, folders)
        return _pool(handler, placement.for_commands, _MAX_VERIFIERS, self._spares)

    def _for_calls(
        self, handler: Callable[[], Handler], concurrency: int
    ) -> "AbstractContextManager[Pool]":
        places = partial(placement.for_calls, concurrency=concurrency)
        return _pool(handler, places, concurrency, self._spares)

    @contextmanager
    def _for_embedded(self, handler: Callable[[], Handler], concurrency: int) -> "Iterator[Pool]":
        share = _SHARED_GPU if self._embedded else _OWN_GPU
        places = partial(placement.for_embedded, concurrency=concurrency, gpu_share=share)
        self._embedded += 1
        try:
            with _pool(handler, places, concurrency) as pool:
                yield pool
        finally:
            self._embedded -= 1


def _pool(
    handler: Callable[[], Handler],
    places: Callable[[list[placement.Node]], list[placement.Seat]],
    concurrency: int,
    spares: Spares | None = None,
) -> "AbstractContextManager[Pool]":
    from pairwise.workers.pool import Pool  # Imports Ray, which must wait for `local_ray`.

    return closing(Pool(handler, places, concurrency, spares))


@contextmanager
def start_workers() -> Iterator[Workers]:
    """Start a private Ray and stop it afterwards, unless this process has joined one."""
    with local_ray() as spares:
        yield Workers(spares)
