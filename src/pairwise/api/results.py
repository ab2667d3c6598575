"""Look at what the store holds."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from pairwise.api.result_views import remember
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import Result
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import PUBLISHED, BatchSummary, Status
from pairwise.review.current_result import result_of
from pairwise.review.people.conclusion import with_headlines
from pairwise.store.store import StoreRef, open_store

_RECENT_CALLS = 100
_MIXED_CALLS = 8

Stage = Literal["starting", "outputs", "checks", "pairs", "stopping"]


class Activity(NamedTuple):
    stage: Stage
    calls: int
    """How many of the newest calls were looked at."""
    failures: list[Failure]
    """Among those, the newest first."""


class BatchState(NamedTuple):
    """Where a batch stands. Cheaper to read than its result."""

    batch: str
    status: Status
    was_quarantined: bool
    name: str
    """The short one."""

    @property
    def under_way(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def ranked(self) -> bool:
        return self.status in PUBLISHED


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
        return BatchState(batch, status, held, opened.batches.short_name(batch))


def activity(batch: str, *, store: StoreRef = None) -> Activity:
    """What the driver of a running batch is doing, by what it last stored."""
    with open_store(store) as opened:
        stopping, begun, planned = opened.batches.driver_state(batch)
        recent = opened.calls.latest(batch, _RECENT_CALLS) if begun else []
    failures = [call.reply for call in recent if isinstance(call.reply, Failure)]
    # Anchors are mixed in among the pairs, so the newest call alone does not tell.
    on_pairs = any(call.purpose == "pair" for call in recent[:_MIXED_CALLS])
    stage: Stage = "pairs" if on_pairs else "checks" if planned else "outputs"
    return Activity(
        "stopping" if stopping else stage if begun else "starting", len(recent), failures
    )


def with_gates(
    summaries: Iterable[BatchSummary], *, store: StoreRef = None
) -> Iterator[tuple[BatchSummary, str | None]]:
    """Each batch with the verdict of its gates, or None if it has no ranking or no gate."""
    from pairwise.service.gate_verdicts import gate_verdicts

    with open_store(store) as opened:
        yield from gate_verdicts(opened, summaries)


def settings(batch: str, *, store: StoreRef = None) -> Tournament:
    """The tournament that a batch froze."""
    with open_store(store) as opened:
        return opened.batches.setup(batch).tournament
