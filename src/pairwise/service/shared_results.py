"""A batch's gate and scorecard, worked out once however many readers ask for them."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from pairwise.errors import ConflictError
from pairwise.records.results.scorecards import Scorecard
from pairwise.records.settings.gates import GateResult
from pairwise.records.versions.history import PUBLISHED
from pairwise.report.gates.apply import apply_gates
from pairwise.report.gates.kept import kept_checks
from pairwise.report.gates.measures import Measures
from pairwise.report.scorecard import scorecard_of
from pairwise.review.current_result import result_of
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.store.store import Store

T = TypeVar("T")

_PATIENCE_SECONDS = 0.5
_PAGE_BYTES = 2**19
_background = ThreadPoolExecutor(2, "scorecard")


def shared_gate(store: Store, batch: str) -> GateResult:
    rules = store.batches.setup(batch).tournament
    if all(each.inform for each in rules.gates):
        raise ConflictError(f"Batch {batch} has no `gates` that decide, so there is none to pass.")
    result = result_of(store, batch)
    checked = kept_checks(store, result, rules) if result.rankings else None
    return apply_gates(rules, Measures(result, store), checked=checked)


def shared_scorecard(store: Store, batch: str, render: Callable[[Scorecard], T]) -> tuple[T, bool]:
    """Also whether it is whole: it lacks gates, examples and revision until they are worked out."""
    stamps, explanations = store.derived.stamps(batch), store.explanations.of(batch)

    def quick() -> T:
        card = Scorecard.of(result_of(store, batch))
        return render(card.model_copy(update={"explanations": explanations}))

    def begin() -> Future[T]:
        return _background.submit(copy_context().run, lambda: render(_whole(store, batch)))

    if store.batches.status(batch) not in PUBLISHED:
        return quick(), True
    stamp = stamps, store.history.credentials_stamp(), [(e.created, e.status) for e in explanations]
    whole = store.memory.get(key := (batch, render), stamp, begin, lambda _: _PAGE_BYTES)
    if not wait([whole], _PATIENCE_SECONDS).done:
        return store.memory.get((*key, "partial"), stamp, quick, lambda _: _PAGE_BYTES), False
    if whole.exception():
        store.memory.forget(key)  # The next reader tries again.
    return whole.result(), True


def _whole(store: Store, batch: str) -> Scorecard:
    result, rules = result_of(store, batch), store.batches.setup(batch).tournament
    checked = kept_checks(store, result, rules) if result.rankings else None
    return scorecard_of(store, result, rules, revised_ranking(store, result), checked=checked)
