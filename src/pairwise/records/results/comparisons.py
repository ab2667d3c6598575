"""Two batches side by side."""

from pairwise.records.base import Record
from pairwise.records.results.batch import JudgeResult
from pairwise.records.results.rankings import Standing
from pairwise.records.versions.history import Status


class ContrastedBatch(Record):
    batch: str
    status: Status
    judges: tuple[JudgeResult, ...]


class Changes(Record):
    """What differs between two batches."""

    judge: bool
    """Another version or panel, or another model name from the server."""
    outputs: tuple[str, ...]
    """Candidates that both have, with other outputs."""
    added: tuple[str, ...]
    removed: tuple[str, ...]
    tasks: bool
    anchors: bool

    @property
    def candidates(self) -> bool:
        return bool(self.outputs or self.added or self.removed)


class ContrastedCandidate(Record):
    candidate: str
    before: Standing | None
    """Null where that batch has no ranking, or not this candidate."""
    after: Standing | None
    shift: float | None
    """In rating points, against the mean of the candidates that both batches rank."""


class Contrast(Record):
    """What `pairwise compare` returns."""

    summary: str
    confounded: bool
    """Judge and candidates both changed, so a shift cannot be put down to either."""
    before: ContrastedBatch
    after: ContrastedBatch
    changes: Changes
    ratings: tuple[ContrastedCandidate, ...]
    warnings: tuple[str, ...]
