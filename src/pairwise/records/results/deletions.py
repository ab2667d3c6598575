"""What `delete` and `prune` removed, and what they kept."""

from datetime import datetime
from typing import Literal

from pairwise.records.base import Record
from pairwise.records.versions.history import BatchSummary

Need = Literal["running", "provider_jobs", "explanation", "labels", "anchors", "decision"]


class KeepReason(Record):
    kind: Need
    text: str


class KeptBatch(BatchSummary):
    """One that was chosen, and is still needed."""

    reasons: tuple[KeepReason, ...]


class Deletion(Record):
    """What `delete` and `prune` return."""

    dry_run: bool
    """Nothing was changed, and the other fields say what would be."""
    deleted: tuple[BatchSummary, ...]
    """The oldest first."""
    kept: tuple[KeptBatch, ...]
    before: datetime | None = None
    """`prune` chose the batches that began before this."""
    newer: int = 0
    """The batches that `prune` did not choose."""
    verdicts_kept: int
    """Of the deleted batches' verdicts, those that other batches reuse, or running ones may."""
    in_history: bool
    """The deleted batches keep their lines in `history`, which later batches' reports show."""
    bytes_before: int
    bytes_after: int | None = None
    """Null in a dry run."""
    not_compacted: str | None = None
    """Why the disk did not get the freed space back. New batches then use it."""
