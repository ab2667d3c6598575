"""One batch's pairs under two versions of a judge."""

from datetime import datetime

from pairwise.records.base import Record, Share
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.checks import JudgeHealth
from pairwise.records.judging.plans import PlanItem
from pairwise.records.results.batch import Spend


class RatingShift(Record):
    """One candidate under both versions, on the same pairs."""

    candidate: str
    before: float
    after: float
    shift: float
    rank_before: int
    rank_after: int
    win_rate_shift: float
    """The change in its mean score, from -1 to 1."""
    low: float | None
    """With `high`, a 95% interval for `win_rate_shift`, paired and clustered by task."""
    high: float | None


class Overlap(Record):
    """What `pairwise judge overlap` found."""

    judge: str
    batch: str
    before: str
    """The version that judged the batch."""
    after: str
    pairs: int
    """Those that both versions judged in both orders."""
    failed: int
    """Those for which the new version gave no usable reply in some order."""
    agreement: Share | None
    """The share of pairs on which both name the same winner, or both a tie."""
    kappa: float | None
    reversals: int
    """Pairs with opposite winners."""
    examples: tuple[PairId, ...]
    """The first of the reversals."""
    shifts: tuple[RatingShift, ...] | None
    """Null where the batch has no ranking, or the new version failed on too many pairs."""
    health: JudgeHealth
    """The new version on the anchors."""
    warnings: tuple[str, ...]
    spend: Spend
    at: datetime
    seed: int
    sitting: str
    """Names its calls in the store."""


class OverlapPlan(Record):
    """What an overlap run will cost if no call is repeated."""

    judge: str
    batch: str
    before: str
    after: str
    pairs: int
    calls: int
    cost: float | None
    """US dollars; null where the price is not known."""
    items: tuple[PlanItem, ...]
