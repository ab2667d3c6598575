"""Work out what is slow about the newest large batches before anyone asks for it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pairwise.records.results.pair_search import PairFilter
from pairwise.records.versions.history import BatchSummary
from pairwise.review.current_result import result_of
from pairwise.service.gate_verdicts import gate_verdicts
from pairwise.service.pair_index import index_of
from pairwise.service.shared_results import stamped
from pairwise.store.store import Store

LARGE_PAIRS = 5000
"""A smaller batch is quick enough when it is asked for."""
_NEWEST = 3
_TICK_SECONDS = 2
_QUIET_SECONDS = 30
"""After a label. Someone who is labelling would otherwise wait behind this work each time."""

_log = logging.getLogger("pairwise.server")


class WarmUp:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._labels: dict[str, int] = {}
        self._due: dict[str, float] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        ended = threading.Event()

        def work() -> None:
            while not ended.wait(_TICK_SECONDS):
                try:
                    self.advance()
                except Exception:  # A request that needs the same work reports the cause.
                    _log.debug("Cannot warm up the newest batches.", exc_info=True)

        threading.Thread(target=work, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def advance(self) -> None:
        counts, now = self._store.history.label_counts(), time.monotonic()
        for each in self._store.batches.summaries(limit=_NEWEST, status="trusted"):
            batch, labels = each.batch, counts.get(each.batch, 0)
            if self._labels.get(batch) != labels:
                self._due[batch] = now + _QUIET_SECONDS * (batch in self._labels)
                self._labels[batch] = labels
            if batch in self._due and self._due[batch] <= now:
                del self._due[batch]
                self._warm(each)

    def _warm(self, summary: BatchSummary) -> None:
        store = self._store
        if store.batches.result(summary.batch).pairs.planned < LARGE_PAIRS:
            return
        index_of(store, summary.batch).matching(PairFilter(search="a"))  # This reads the texts.
        ranked = stamped(store, result_of(store, summary.batch))
        ranked.checked().result()
        ranked.revised().result()
        list(gate_verdicts(store, [summary]))
