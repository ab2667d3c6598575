"""Keep what is slow about the newest large batches ready in memory, also after each label."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pairwise.launch.work_ahead import work_ahead
from pairwise.review.current_result import result_of
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.review.people.conclusion import with_headlines
from pairwise.review.people.ranked_batch import ranked_batch
from pairwise.service.gate_verdicts import gate_verdicts
from pairwise.service.pair_index import index_of
from pairwise.store.batches.derived import Stamps
from pairwise.store.store import Store

LARGE_PAIRS = 5000
"""A smaller batch is quick enough when it is asked for."""
_NEWEST, _LOOKED_AT = 3, 50
_TICK_SECONDS = 2
_START_SECONDS = 3

_log = logging.getLogger("pairwise.server")


class WarmUp:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: dict[str, tuple[str, Stamps]] = {}
        self._large: set[str] = set()
        self._working = threading.Lock()

    @contextmanager
    def running(self) -> Iterator[None]:
        ended = threading.Event()

        def work() -> None:
            while not ended.wait(_TICK_SECONDS):
                self._try()

        threading.Thread(target=work, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def begin(self) -> None:
        """Wait for as long as it takes if all is stored. Any more goes on in the background."""
        (first := threading.Thread(target=self._try, daemon=True)).start()
        first.join(_START_SECONDS)

    def _try(self) -> None:
        try:
            with self._working:
                self.advance()
        except Exception:  # A request that needs the same work reports the cause.
            _log.debug("Cannot warm up the newest batches.", exc_info=True)

    def advance(self) -> None:
        store, warm = self._store, 0
        ended = [each for each in store.batches.summaries(limit=_LOOKED_AT) if each.headline]
        stamps, before = store.derived.stamps_of([each.batch for each in ended]), self._seen
        self._seen = {each.batch: (each.status, stamps[each.batch]) for each in ended}
        self._large &= set(stamps)
        for each in ended:
            batch = each.batch
            due = warm < _NEWEST and before.get(batch) != self._seen[batch]
            if due and store.batches.result(batch).pairs.planned >= LARGE_PAIRS:
                self._large.add(batch)
                self._warm(batch, stamps[batch])
            warm += batch in self._large
        if before != self._seen:
            list(gate_verdicts(store, with_headlines(ended, store)))

    def _warm(self, batch: str, stamps: Stamps) -> None:
        store = self._store
        work_ahead(store, result := result_of(store, batch))
        index_of(store, batch, stamps.outcomes).load_texts()
        if result.rankings:
            ranked_batch(store, batch)
            revised_ranking(store, result)
