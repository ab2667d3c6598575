"""Two batches side by side, with what changed between them."""

from pairwise.api.results import show
from pairwise.records.results.comparisons import (
    Contrast,
)
from pairwise.report.contrast import contrast
from pairwise.store.store import StoreRef, open_store


def compare(before: str, after: str, *, store: StoreRef = None) -> Contrast:
    """Ratings in two batches, and whether a difference can be put down to one cause."""
    with open_store(store) as opened:
        results = show(before, store=opened), show(after, store=opened)
        old, new = (
            [candidate.name for candidate in result.candidates]
            or [c.name for c in opened.batches.setup(result.batch).tournament.candidates]
            for result in results
        )
    return contrast(*results, old, new)
