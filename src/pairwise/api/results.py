"""Look at what the store holds."""

from pairwise.batch.results.approvals import with_credentials
from pairwise.records.results.batch import Result
from pairwise.records.versions.history import BatchSummary
from pairwise.store.store import Location, Store, open_store


def batches(*, store: Location = None) -> list[BatchSummary]:
    """Every batch, the newest first."""
    with open_store(store) as opened:
        return opened.batches.summaries()


def show(batch: str, *, store: Location = None) -> Result:
    """A batch's result. `batch` may be "latest"."""
    with open_store(store) as opened:
        return result_of(opened, batch)


def result_of(store: Store, batch: str) -> Result:
    """`show`, on a store that is open."""
    result = with_credentials(store.batches.result(store.batches.find(batch)), store)
    spend = store.calls.spend(result.batch)
    if spend.calls == result.spend.calls:
        return result
    # A driver is at work, or died at it, and has made calls since the result was written.
    pairs = result.pairs
    judged = store.calls.verdict_count(result.batch, result.judge.name) // 2
    pending = max(pairs.planned - pairs.decided_by_verifier - judged, 0)
    pairs = pairs.model_copy(update={"judged": judged, "failed": 0, "pending": pending})
    return result.model_copy(update={"pairs": pairs, "spend": spend})
