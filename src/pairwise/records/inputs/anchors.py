"""Pairs whose right answer is known."""

from datetime import date
from operator import not_
from typing import Annotated, Literal, Self

from pydantic import Field

from pairwise.records.base import Name, Record
from pairwise.records.judging.pairs import MIRRORED, Pair, Side, Winner

# Left out of a dump when empty, which keeps the hashes of anchors that have no such part.
_Part = Annotated[str, Field(exclude_if=not_)]


class Anchor(Record):
    """One entry under `judgeAnchors`. Few-shot examples and golden pairs have the same form."""

    id: Name
    task: str
    candidate_a: str = Field(alias="candidateA")
    candidate_b: str = Field(alias="candidateB")
    diff_a: _Part = Field(default="", alias="diffA")
    diff_b: _Part = Field(default="", alias="diffB")
    trajectory_a: _Part = Field(default="", alias="trajectoryA")
    """An agent's steps as text, one a line."""
    trajectory_b: _Part = Field(default="", alias="trajectoryB")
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
        a = Side(text=self.candidate_a, diff=self.diff_a, trajectory=self.trajectory_a)
        b = Side(text=self.candidate_b, diff=self.diff_b, trajectory=self.trajectory_b)
        return Pair(task=self.task, reference=self.reference, a=a, b=b)

    @property
    def parts(self) -> tuple[str, ...]:
        """What the two outputs have besides their texts. Empty if that is nothing."""
        parts = self.diff_a, self.diff_b, self.trajectory_a, self.trajectory_b
        return parts if any(parts) else ()

    def as_text(self) -> Self:
        """With each output's diff and trajectory moved into its text."""
        if not self.parts:
            return self
        a = "\n".join(filter(None, (self.candidate_a, self.diff_a, self.trajectory_a)))
        b = "\n".join(filter(None, (self.candidate_b, self.diff_b, self.trajectory_b)))
        emptied = dict.fromkeys(("diff_a", "diff_b", "trajectory_a", "trajectory_b"), "")
        return self.model_copy(update={"candidate_a": a, "candidate_b": b, **emptied})

    def mirrored(self) -> Self:
        """With its outputs exchanged."""
        exchanged = {
            f"{part}_{own}": getattr(self, f"{part}_{other}")
            for part in ("candidate", "diff", "trajectory")
            for own, other in (("a", "b"), ("b", "a"))
        }
        return self.model_copy(
            update={**exchanged, "expected_winner": MIRRORED[self.expected_winner]}
        )
