"""What a pair counts for."""

from typing import Literal, NamedTuple

from pairwise.records.judging.calls import PairId

Basis = Literal["judge", "verifier", "both_failed", "identical", "failed", "pending"]
"""What settled a pair. The last two settle nothing: a failure, or calls still to be made."""


class Outcome(NamedTuple):
    """One scheduled pair, after verifiers and both orders of every judge."""

    task: str
    trial: int
    left: str
    right: str
    score: float | None
    """For `left`, from 0 to 1. None where the pair does not count."""
    basis: Basis
    judge_score: float | None = None
    """What the judges said. Where verifiers decided, they said it without the verifiers' result."""
    confidence: float | None = None
    flip: bool = False
    """A judge named opposite winners in the two orders."""
    disagreement: bool = False
    """Members of the panel favoured opposite sides."""

    @property
    def pair(self) -> PairId:
        return PairId(self.task, self.trial, self.left, self.right)
