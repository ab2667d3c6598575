"""The pairs that a candidate lost."""

from pairwise.errors import InputError
from pairwise.records.results.scorecards import Losses
from pairwise.report.losses import losses_of
from pairwise.review.current_result import result_of
from pairwise.store.store import StoreRef, open_store


def losses(
    batch: str = "latest",
    *,
    candidate: str | None = None,
    opponent: str | None = None,
    tag: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    store: StoreRef = None,
) -> Losses:
    """A candidate's losses, the clearest first, each with its task, both outputs and the reasons.

    `candidate` defaults to the best one that is not the opponent or, without one, the incumbent.
    """
    if offset < 0 or (limit is not None and limit < 1):
        raise InputError("`limit` or `offset` is too low.\nThey start at 1 and at 0.")
    shown = slice(offset, limit and offset + limit)
    with open_store(store) as opened:
        return losses_of(opened, result_of(opened, batch), candidate, opponent, tag, shown)
