"""What `pairwise anchors` reports."""

from datetime import date
from typing import Literal

from pairwise.records.base import Record
from pairwise.records.judging.checks import AnchorFlaw
from pairwise.records.judging.pairs import Winner

AnchorUse = Literal["counted", "new", "example"]
"""Only the first counts toward checks. "new" was added or edited since the approval."""


class ListedAnchor(Record):
    id: str
    category: str | None
    slice: Literal["core", "recent"]
    expected_winner: Winner
    critical: bool
    added: date | None
    use: AnchorUse | None
    """Null where no judge is known."""
    right_in_baseline: int | None
    """In how many of the two orders. Null where no baseline has this anchor."""


class AnchorList(Record):
    judge: str | None
    """Whose baseline the anchors were looked up in."""
    anchors: tuple[ListedAnchor, ...]
    flaws: tuple[AnchorFlaw, ...]
