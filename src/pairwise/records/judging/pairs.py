"""What a judge is asked, and what it answers."""

from typing import Literal

from pairwise.records.base import Record, Share

Winner = Literal["A", "B", "tie"]
MIRRORED: dict[Winner, Winner] = {"A": "B", "B": "A", "tie": "tie"}
SCORE_OF_A: dict[Winner, float] = {"A": 1.0, "B": 0.0, "tie": 0.5}
Part = Literal["text", "diff", "trajectory"]
PARTS: tuple[Part, ...] = "text", "diff", "trajectory"


class Side(Record):
    """One output as a judge may see it: without the candidate's name."""

    text: str
    diff: str = ""
    diff_summary: str = ""
    evidence: tuple[str, ...] = ()
    """Verifiers' results, one line each."""
    trajectory: str = ""

    @property
    def size(self) -> int:
        """The characters that count toward a judge's `max_output_chars`."""
        return len(self.text) + len(self.diff) + len(self.trajectory)

    @property
    def readable(self) -> str:
        """Its parts as one text."""
        parts = self.text, self.diff, self.trajectory
        return "\n\n".join(filter(None, parts))


class Pair(Record):
    """Two outputs for one task."""

    task: str
    reference: str | None = None
    a: Side
    b: Side


class Question(Record):
    """A pair in one order."""

    pair: Pair
    swapped: bool
    """True when `pair.b` is shown first, as "A"."""
    purpose: str
    """Why it is asked: "pair" for the tournament itself, or the name of a check."""
    subject: str
    """What it is about, such as an anchor's id."""
    default_rubric: bool = False
    """Ask it without the judge's own rubric, prompt, dimensions and examples."""
    may_fail: bool = False
    """For a check: the server may reject this one prompt, as it may a real pair's."""

    @property
    def shown(self) -> Pair:
        """The pair in the order that the judge sees."""
        pair = self.pair
        return pair.model_copy(update={"a": pair.b, "b": pair.a}) if self.swapped else pair


class Verdict(Record):
    """One usable reply. "A" is the output that was shown first."""

    winner: Winner
    confidence: Share
    reasons: tuple[str, ...]
    dimensions: dict[str, Winner] = {}

    def unswapped(self, swapped: bool) -> Winner:
        """The winner in the pair's own terms, where "A" is always `pair.a`."""
        return MIRRORED[self.winner] if swapped else self.winner


class Grade(Record):
    """One usable reply about a pass/fail criterion."""

    passed: bool
    confidence: Share
    reasons: tuple[str, ...]


FailureKind = Literal[
    "empty", "refused", "cut_off", "unparseable", "ambiguous", "too_long", "rejected", "unavailable"
]


class Failure(Record):
    """A call without a usable reply. It never becomes a tie or a default."""

    kind: FailureKind
    detail: str


Reply = Verdict | Failure
