"""Follow a batch's provider jobs."""

from pairwise.api.results import show
from pairwise.calls.jobs.waiting import current_jobs
from pairwise.records.results.batch import Result
from pairwise.store.store import StoreRef, open_store


def job_status(batch: str, *, store: StoreRef = None) -> Result:
    """As `show`, with `jobs` as their vendors see them now. It collects and spends nothing."""
    with open_store(store) as opened:
        result = show(batch, store=opened)
        jobs = tuple(current_jobs(opened, result.batch))
    return result.model_copy(update={"jobs": jobs or result.jobs})
