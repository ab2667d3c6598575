"""Slow work on a batch that has a ranking, done once however many readers ask for it.

Gates and a revised ranking read every outcome, which takes seconds on a large batch.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, TypeVar

from pairwise.batch.results.approvals import with_credentials
from pairwise.records.results.batch import Result
from pairwise.records.review.audits import Revision
from pairwise.report.gates.apply import Checked, check_candidates
from pairwise.report.gates.measures import Measures
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.store.store import Store

T = TypeVar("T")

_KEPT = 256
_background = ThreadPoolExecutor(2, "ranked")
_lock = threading.Lock()
_work: OrderedDict[tuple[Store, str, object], tuple[object, Future[Any]]] = OrderedDict()
"""By batch and function, the newest stamp and its work. The least recently asked for is first."""


@dataclass(frozen=True)
class Ranked:
    """A batch that has a ranking, as it stood when one request read it."""

    store: Store
    batch: str
    stamp: tuple[object, ...]
    """All that can still change what is said of it, such as new labels."""
    result: Result = field(compare=False)

    def once(self, work: Callable[..., T], *given: object) -> Future[T]:
        """`work(store, result, *given)` in the background. One that failed is tried again.

        Work starts in the order in which it is asked for, so it may wait for futures in `given`.
        """
        key = self.store, self.batch, work
        with _lock:
            before, future = _work.pop(key, (None, None))
            if future is None or before != self.stamp or (future.done() and future.exception()):
                future = _background.submit(work, self.store, self.result, *given)
            _work[key] = self.stamp, future
            if len(_work) > _KEPT:
                _work.popitem(last=False)
        return future

    def checked(self) -> Future[Checked]:
        """What the batch's own gates find of its candidates."""
        return self.once(_checked)

    def revised(self) -> Future[Revision | None]:
        return self.once(revised_ranking)


def stamped(store: Store, result: Result) -> Ranked:
    """`result` has today's credentials."""
    marks = [judge.calibration for judge in result.judges]
    marks += (c.calibration for each in result.candidates for c in each.criteria.values())
    now = datetime.now(UTC)
    stamp = (
        store.queue.label_count(result.batch),
        *(judge.approved for judge in result.judges),
        *(mark and (mark.at, (now - mark.at).days) for mark in marks),
    )
    return Ranked(store, result.batch, stamp, result)


def read_ranked(store: Store, batch: str) -> Ranked:
    """For a batch that is known to have a ranking."""
    return stamped(store, with_credentials(_final(store, batch), store))


def _checked(store: Store, result: Result) -> Checked:
    return check_candidates(store.batches.setup(result.batch).tournament, Measures(result, store))


@lru_cache(maxsize=16)
def _final(store: Store, batch: str) -> Result:
    """Nothing writes to a batch once it has a ranking."""
    return store.batches.result(batch)
