"""Two batches side by side."""

from typing import Literal

from pairwise.records.base import Record, Share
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
    """In rating points, against a shared reference or else the shared candidates' mean."""


class Reversal(Record):
    """A task that a candidate won in one batch and lost in the other."""

    task: str
    tags: tuple[str, ...]
    prompt: str
    """Its start."""
    before: Share
    """The candidate's score, as the mean of its trials."""
    after: Share


class Reversals(Record):
    """One candidate against one opponent, in both batches. Each list has the clearest first."""

    candidate: str
    replaces: str | None
    """Its name in the earlier batch, if one candidate was removed and this one alone was added."""
    opponent: str
    tasks: int
    """Those with the same id and prompt, and an outcome in both batches."""
    change: Literal["worse", "better"] | None
    """Of the later batch, paired by task, at 95% for all candidates at once. Null if unclear."""
    same_outputs: bool
    """Neither side's outputs changed, so the judge or the verifiers did."""
    won_to_lost: tuple[Reversal, ...]
    lost_to_won: tuple[Reversal, ...]


class Contrast(Record):
    """What `pairwise compare` returns."""

    summary: str
    confounded: bool
    """Judge and candidates both changed, so a shift cannot be put down to either."""
    before: ContrastedBatch
    after: ContrastedBatch
    changes: Changes
    ratings: tuple[ContrastedCandidate, ...]
    reversals: tuple[Reversals, ...] = ()
    """Empty unless both batches have a ranking that is neither uninformative nor refuted."""
    warnings: tuple[str, ...]
