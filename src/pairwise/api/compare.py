"""Two batches side by side, with what changed between them."""

from pairwise.api.results import show
from pairwise.records.results.comparisons import (
    Contrast,
)
from pairwise.report.contrast import contrast
from pairwise.report.reversals import reversals_between
from pairwise.store.store import StoreRef, open_store


def compare(before: str, after: str, *, store: StoreRef = None) -> Contrast:
    """Ratings in two batches, what changed, and the tasks that went from won to lost and back."""
    with open_store(store) as opened:
        results = show(before, store=opened), show(after, store=opened)
        old, new = (
            [candidate.name for candidate in result.candidates]
            or [c.name for c in opened.batches.setup(result.batch).tournament.candidates]
            for result in results
        )
        found = contrast(*results, old, new)
        shared = [name for name in new if name in old]
        turned = tuple(reversals_between(opened, *results, found.changes, shared))
    return found.model_copy(update={"reversals": turned})
