"""Each batch's gate verdict, for lists that are read again every few seconds."""

import threading
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache

from pairwise.batch.results.approvals import with_credentials
from pairwise.records.versions.history import BatchSummary
from pairwise.report.gates.kept import Verdict, kept_verdict
from pairwise.store.store import Store

_working = threading.Lock()
"""So that readers who come at once wait for one answer, and do not each work it out."""


def gate_verdicts(
    store: Store, batches: Iterable[BatchSummary]
) -> Iterator[tuple[BatchSummary, Verdict | None]]:
    """None for a batch without a ranking, or without a gate that decides."""
    labels = store.history.label_counts()
    # A calibration grows too old by the day.
    credentials = store.history.credentials_stamp(), f"{datetime.now(UTC):%F %H}"
    for each in batches:
        stamp = each.created, credentials, each.headline  # A batch that stopped early may go on.
        ranked = each.status in ("trusted", "released")
        yield (
            each,
            _verdict(store, each.batch, labels.get(each.batch, 0), stamp) if ranked else None,
        )


@lru_cache(maxsize=4096)
def _verdict(store: Store, batch: str, labels: int, _stamp: object) -> Verdict | None:
    rules = store.batches.setup(batch).tournament
    if not rules.gates:
        return None
    result = with_credentials(store.batches.result(batch), store)
    with _working:
        return kept_verdict(store, result, rules, store.history.gate_verdict(batch), labels)
