"""A scorecard: a batch's result, its gates, and the pairs that tell the most."""

from typing import Literal

from pairwise.records.base import Record, Share
from pairwise.records.results.batch import Result
from pairwise.records.results.explanations import Explanation
from pairwise.records.results.history import History
from pairwise.records.review.audits import Revision
from pairwise.records.settings.gates import GateResult
from pairwise.records.settings.verifiers import Finding


class Moment(Record):
    """One thing that was said or done in a trajectory."""

    role: str
    """`user`, `assistant`, `call` for a tool call, or `gap` where steps are left out."""
    text: str
    """What was said, or a call's arguments."""
    tool: str = ""
    result: str | None = None
    failed: bool = False
    """The call was malformed, or its result reports an error."""


class Exhibit(Record):
    """One output. A long text or diff has its middle left out, and says so."""

    candidate: str
    text: str
    diff: str
    trajectory: tuple[Moment, ...]
    stderr: str
    """Only of an output that crashed."""
    findings: tuple[Finding, ...]


class Opinion(Record):
    """One judge's verdict in one order."""

    judge: str
    first: str
    """The candidate that the reasons call A."""
    second: str
    preferred: str | None
    """Null for a tie."""
    confidence: Share
    reasons: tuple[str, ...]

    def describe(self) -> str:
        return (
            f"With {self.first} as A and {self.second} as B, judge {self.judge} chose "
            f"{self.preferred or 'a tie'} (confidence {self.confidence:.2f})"
        )


class Example(Record):
    """One pair, with why it ended as it did."""

    kind: Literal["win", "loss", "conflict"]
    """For `own`. In a conflict, `own` won by verifiers and the judge preferred `other`."""
    basis: Literal["judge", "verifier"]
    task: str
    trial: int
    tags: tuple[str, ...] = ()
    prompt: str
    own: Exhibit
    other: Exhibit
    opinions: tuple[Opinion, ...]


class Losses(Record):
    """What `pairwise losses` returns."""

    batch: str
    candidate: str
    opponent: str | None
    tag: str | None
    pairs: int
    """The candidate's pairs that count, with this opponent and on this tag."""
    lost: int
    """How many of those it lost. `losses` may be a part of them, from `offset` on."""
    offset: int
    losses: tuple[Example, ...]
    """Verifiers' decisions first, and then by the judge's margin and confidence."""
    notices: tuple[str, ...]
    """What to know before reading them, such as that people refute the judge."""


class Scorecard(Record):
    """All that a report shows."""

    result: Result
    incumbent: str | None
    gates: GateResult | None
    """Null where the tournament has none."""
    examples: tuple[Example, ...]
    """Empty unless the batch has a ranking."""
    revised: Revision | None = None
    """The ranking with people's labels. Null until a pair has one."""
    history: History | None = None
    """This batch and those just before it. Null for a tournament's first, and without a ranking."""
    explanations: tuple[Explanation, ...] = ()
    """What `explain` has found, the newest first."""

    @classmethod
    def of(cls, result: Result, revised: Revision | None = None) -> "Scorecard":
        """Without gates and examples, which take a while to work out."""
        return cls(result=result, incumbent=None, gates=None, examples=(), revised=revised)
