"""A batch's result as it stands now, which may be newer than what was last written."""

from pairwise.batch.results.approvals import with_credentials
from pairwise.batch.results.regressions import with_missing_regressions
from pairwise.records.results.batch import Result
from pairwise.review.people.conclusion import with_people
from pairwise.store.store import Store


def result_of(store: Store, batch: str) -> Result:
    """With today's approvals, labels and spend. `batch` may be "latest"."""
    result = with_credentials(store.batches.result(store.batches.find(batch)), store)
    result = with_missing_regressions(result, store)
    result = with_people(result, store)
    spend = store.calls.spend(result.batch)
    if spend.calls == result.spend.calls:
        return result
    # A driver is at work, or died at it, and has made calls since the result was written.
    pairs = result.pairs
    judged = store.calls.verdict_count(result.batch, result.judge.name) // 2 + pairs.identical
    pending = max(pairs.planned - pairs.decided_by_verifier - judged, 0)
    planned = pairs.decided_by_verifier + judged + pending  # A schedule in rounds grows.
    pairs = pairs.model_copy(
        update={"planned": planned, "judged": judged, "failed": 0, "pending": pending}
    )
    return result.model_copy(update={"pairs": pairs, "spend": spend})
