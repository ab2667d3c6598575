"""Look at what the store holds."""

from pairwise.batch.results.current import result_of
from pairwise.records.results.batch import Result
from pairwise.records.versions.history import BatchSummary
from pairwise.store.store import StoreRef, open_store


def batches(*, store: StoreRef = None) -> list[BatchSummary]:
    """Every batch, the newest first."""
    with open_store(store) as opened:
        return opened.batches.summaries()


def show(batch: str, *, store: StoreRef = None) -> Result:
    """A batch's result. `batch` may be "latest"."""
    with open_store(store) as opened:
        return result_of(opened, batch)
