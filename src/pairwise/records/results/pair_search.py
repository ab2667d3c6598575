"""Which of a batch's pairs someone wants to see, and what a list shows of each."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Basis, Outcome

MAX_SEARCH = 200

PairResult = Literal["won", "tied", "lost"]
LabelState = Literal["labelled", "unlabelled", "agrees", "disagrees"]
"""`agrees`: every reviewer's newest label is the judge's answer. `disagrees`: one is not."""


class PairFilter(NamedTuple):
    """A pair has to meet every field that is set."""

    candidate: str | None = None
    opponent: str | None = None
    result: PairResult | None = None
    """For `candidate` or, without one, for whoever met `opponent`."""
    basis: Basis | None = None
    flip: bool | None = None
    disagreement: bool | None = None
    task: str | None = None
    tag: str | None = None
    label: LabelState | None = None
    search: str | None = None
    """A phrase in the task's id, its prompt or either output, in upper or lower case."""


class PairRow(NamedTuple):
    outcome: Outcome
    prompt: str
    """Its start."""
    tags: Sequence[str]
    reason: str
    """The start of a judge's reasons, or the verifiers that failed."""
    labels: int


class FoundPairs(NamedTuple):
    """One page, the clearest outcomes first."""

    rows: Sequence[PairRow]
    total: int
    before: int
    """How many matches come before this page."""
    previous: int | None
    """What `after` is for the page before. None on the first."""
    next: int | None
    tags: Sequence[str]
    """All that the batch has."""


class Neighbours(NamedTuple):
    """A pair's place among those that match a filter."""

    number: int
    total: int
    previous: PairId | None
    next: PairId | None
