"""Slow work on a batch that has a ranking, done once however many readers ask for it.

Gates and a revised ranking read every outcome, which takes seconds on a large batch.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, TypeVar

from pairwise.batch.results.approvals import with_credentials
from pairwise.batch.results.regressions import with_missing_regressions
from pairwise.errors import ConflictError
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Scorecard
from pairwise.records.review.audits import Revision
from pairwise.records.settings.gates import GateResult
from pairwise.report.gates.apply import Checked, apply_gates, check_candidates
from pairwise.report.gates.measures import Measures
from pairwise.report.scorecard import scorecard_of
from pairwise.review.current_result import result_of
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.review.people.conclusion import with_people
from pairwise.store.store import Store

T = TypeVar("T")

_KEPT = 256
_PATIENCE_SECONDS = 0.1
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
        key = self.store, self.batch, (work, *filter(callable, given))
        with _lock:
            before, future = _work.pop(key, (None, None))
            if future is None or before != self.stamp or (future.done() and future.exception()):
                future = _background.submit(
                    copy_context().run, work, self.store, self.result, *given
                )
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
    """`result` has today's credentials and labels."""
    marks = [judge.calibration for judge in result.judges]
    marks += (c.calibration for each in result.candidates for c in each.criteria.values())
    now = datetime.now(UTC)
    stamp = (
        store.queue.label_count(result.batch),
        *((each.created, each.status) for each in store.explanations.of(result.batch)),
        result.people,
        result.stopped_early,
        *(judge.approved for judge in result.judges),
        *(mark and (mark.at, (now - mark.at).days) for mark in marks),
    )
    return Ranked(store, result.batch, stamp, result)


def shared_gate(store: Store, batch: str) -> GateResult:
    rules = store.batches.setup(batch).tournament
    if all(each.inform for each in rules.gates):
        raise ConflictError(f"Batch {batch} has no `gates` that decide, so there is none to pass.")
    result = result_of(store, batch)
    checked = stamped(store, result).checked().result() if result.rankings else None
    return apply_gates(rules, Measures(result, store), checked=checked)


def shared_scorecard(store: Store, batch: str, render: Callable[[Scorecard], T]) -> tuple[T, bool]:
    """Also whether it is whole: it lacks gates, examples and revision until they are worked out."""
    if store.batches.status(batch) not in ("trusted", "released"):
        card, found = Scorecard.of(result_of(store, batch)), store.explanations.of(batch)
        return render(card.model_copy(update={"explanations": found})), True
    final = _final(store, batch, repr(store.outcomes.stamp(batch)))
    ranked = stamped(store, with_people(with_credentials(final, store), store))
    whole: Future[T] = ranked.once(_whole, render, ranked.checked(), ranked.revised())
    if wait([whole], _PATIENCE_SECONDS).done:
        return whole.result(), True
    return _partial(ranked, render), False


def _whole(
    store: Store,
    result: Result,
    render: Callable[[Scorecard], Any],
    checked: Future[Checked],
    revised: Future[Revision | None],
) -> Any:
    rules = store.batches.setup(result.batch).tournament
    return render(scorecard_of(store, result, rules, revised.result(), checked=checked.result()))


@lru_cache(maxsize=16)
def _partial(ranked: Ranked, render: Callable[[Scorecard], Any]) -> Any:
    return render(Scorecard.of(ranked.result))


def _checked(store: Store, result: Result) -> Checked:
    return check_candidates(store.batches.setup(result.batch).tournament, Measures(result, store))


@lru_cache(maxsize=16)
def _final(store: Store, batch: str, _stamp: str) -> Result:
    """A ranking changes only if a batch that stopped early goes on."""
    return with_missing_regressions(store.batches.result(batch), store)
