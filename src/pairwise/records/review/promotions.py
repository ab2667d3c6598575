"""Labelled items that became anchors or golden rows, and a batch's whole share of the queue."""

from datetime import datetime
from typing import Literal

from pairwise.records.base import Record
from pairwise.records.review.agreement import Label
from pairwise.records.review.audits import Audit
from pairwise.records.review.queue import Case, HumanLabel, Item

Target = Literal["anchor", "golden"]
NOUNS: dict[Target, str] = {"anchor": "anchor", "golden": "golden row"}


class Change(Record):
    """A decision on an anchor or a golden row after it was made."""

    kind: Literal["edited", "withdrawn"]
    who: str
    at: datetime
    why: str


class Promotion(Record):
    """One anchor or golden row after a decision on it. Each decision appends a new one."""

    id: str
    """The anchor's or the row's."""
    item: str
    target: Target
    criterion: str | None = None
    """For a single output."""
    task: str
    reference: str | None = None
    outputs: tuple[str, ...]
    """In the order that the author of `reason` saw."""
    label: Label
    reviewers: tuple[str, ...]
    """All of them gave `label`."""
    reason: str
    critical: bool = False
    who: str
    """Who promoted it."""
    at: datetime
    mirrored: bool = False
    """`outputs` and `label` are in the reverse of the batch's order."""
    revision: int = 0
    """Numbers the decisions on it from 1. It is 0 in those that an older release stored."""
    change: Change | None = None
    """The edit or withdrawal that made it so."""

    @property
    def withdrawn(self) -> bool:
        return self.change is not None and self.change.kind == "withdrawn"


class Promoted(Record):
    """The anchors or golden rows that were made, changed or found."""

    promotions: tuple[Promotion, ...]
    written: int
    """How many were added to the file. It had the others."""
    refused: tuple[str, ...] = ()
    """For each labelled item that was left out, why."""
    notices: tuple[str, ...] = ()
    """On those that were there already, are suspended, or are out of date in the file."""


class QueueDump(Record):
    """All that the queue holds about one batch, for moving it to another store."""

    audit: Audit | None = None
    items: tuple[tuple[Item, Case], ...] = ()
    labels: tuple[HumanLabel, ...] = ()
    promotions: tuple[Promotion, ...] = ()
