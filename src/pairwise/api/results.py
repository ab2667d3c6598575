"""Look at what the store holds."""

from typing import NamedTuple

from pairwise.api.result_views import remember
from pairwise.records.results.batch import Result
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import BatchSummary, Status
from pairwise.review.current_result import result_of
from pairwise.review.people.conclusion import with_headlines
from pairwise.store.store import StoreRef, open_store


class BatchState(NamedTuple):
    """Where a batch stands. Cheaper to read than its result."""

    batch: str
    status: Status
    was_quarantined: bool

    @property
    def under_way(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def ranked(self) -> bool:
        return self.status in ("trusted", "released")


def batches(
    *,
    status: Status | None = None,
    after: str | None = None,
    limit: int | None = None,
    store: StoreRef = None,
) -> list[BatchSummary]:
    """Every batch, or those of one `status`, the newest first. `after` is the id of one."""
    with open_store(store) as opened:
        found = opened.batches.summaries(limit=limit, after=after, status=status)
        return with_headlines(found, opened)


def show(batch: str, *, store: StoreRef = None) -> Result:
    """A batch's result. `batch` may be "latest"."""
    with open_store(store) as opened:
        return remember(result_of(opened, batch), store)


def counts(*, store: StoreRef = None) -> dict[Status, int]:
    with open_store(store) as opened:
        return opened.batches.counts()


def find(batch: str, *, store: StoreRef = None) -> str:
    """A batch's id, from that id or "latest". The functions below take an id."""
    with open_store(store) as opened:
        return opened.batches.find(batch)


def state(batch: str, *, store: StoreRef = None) -> BatchState:
    with open_store(store) as opened:
        status = opened.batches.status(batch)
        held = status in ("quarantined", "released", "rejected") or (
            status != "trusted"
            and any(d.kind == "release" for d in opened.batches.decisions(batch))
        )
    return BatchState(batch, status, held)


def settings(batch: str, *, store: StoreRef = None) -> Tournament:
    """The tournament that a batch froze."""
    with open_store(store) as opened:
        return opened.batches.setup(batch).tournament
