"""Pairs whose right answer is known."""

from datetime import date
from typing import Literal

from pydantic import Field

from pairwise.records.base import Name, Record
from pairwise.records.judging.pairs import Pair, Side, Winner


class Anchor(Record):
    """One entry under `judgeAnchors`. Few-shot examples and golden pairs have the same form."""

    id: Name
    task: str
    candidate_a: str = Field(alias="candidateA")
    candidate_b: str = Field(alias="candidateB")
    expected_winner: Winner = Field(alias="expectedWinner")
    reason: str = ""
    reference: str | None = None
    critical: bool = False
    """Three misses in one order quarantine the batch, whatever the accuracy."""
    category: str | None = None
    """The policy that it tests. Accuracy is also reported per category."""
    slice: Literal["core", "recent"] = "core"
    """Core anchors are permanent; recent ones come from today's traffic and rotate."""
    added: date | None = None

    @property
    def pair(self) -> Pair:
        """The anchor as a judge sees it, no different from a real pair."""
        a, b = Side(text=self.candidate_a), Side(text=self.candidate_b)
        return Pair(task=self.task, reference=self.reference, a=a, b=b)
