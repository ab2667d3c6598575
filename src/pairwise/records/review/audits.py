"""What an audit of a batch found, and what people's labels have added since."""

from datetime import datetime
from typing import Literal

from pairwise.records.base import Record, Share
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.pairs import Winner
from pairwise.records.results.batch import AnchorFigures
from pairwise.records.results.rankings import People, Ranking, WinRate
from pairwise.records.review.agreement import Agreement
from pairwise.records.review.queue import BlindItem, Cause
from pairwise.records.versions.history import Status

MAX_SAMPLE = 2000
"""The most pairs, and the most single outputs, that one audit queues."""


class Alert(Record):
    """A way in which the judge went wrong on real pairs."""

    kind: Cause
    message: str
    count: int
    examples: tuple[PairId, ...]


class Audit(Record):
    """How the judge behaved. It says nothing of who won, so a quarantined batch has one too."""

    batch: str
    status: Status
    """The batch's, when it was audited."""
    at: datetime
    anchors: AnchorFigures
    judged: int
    judge_disagreement_rate: Share | None
    """The share of judged pairs with opposite winners. Null if none was judged."""
    disagreement_between: Literal["orders", "panel"]
    verifier_conflict_rate: Share | None
    """The share of `verifier_sampled` in which the judge preferred the output that failed."""
    verifier_sampled: int
    """Pairs that verifiers decided and the judge saw without their results."""
    alerts: tuple[Alert, ...]
    """Those that occurred."""
    routed: int
    """The batch's pairs in the queue, from this audit, earlier ones and requests."""
    routed_at_random: int
    routed_outputs: int = 0
    newly_queued: int = 0
    """The pairs and outputs that this audit added."""
    waiting: int = 0
    """Those that nobody has labelled yet. None of a rejected batch's wait."""


class SliceAgreement(Record):
    """The judge against people's blind labels, on some of the queue's pairs."""

    pairs: int
    labelled: int
    agreement: WinRate | None
    """How often a reviewer names the judge's winner. Each pair counts once."""
    kappa: float | None


class ReviewerAgreement(Record):
    """Reviewers against each other, on the questions that several answered."""

    shared: int
    unanimous: int
    alpha: float | None
    """Krippendorff's, nominal."""
    split: tuple[str, ...]
    """The first items on which they still differ, after any corrections."""


class LabelSummary(Record):
    """What the labels on a batch, or on a collection, add up to."""

    items: int
    labelled: int
    reviewers: tuple[str, ...]
    random: SliceAgreement
    """The one estimate that holds for the whole batch."""
    doubtful: SliceAgreement
    """Pairs picked for doubt or on request, on which the judge does worse than overall."""
    criteria: dict[str, Agreement]
    """The judge's grades of single outputs against people's."""
    between_reviewers: ReviewerAgreement
    warnings: tuple[str, ...]
    people: People | None = None
    """Their verdict on the batch's result. Null without random labels."""


class Revision(Record):
    """A batch's ranking with people's labels in place of the judge's verdicts on those pairs."""

    summary: str
    ranking: Ranking
    labelled: int
    """Judged pairs that now count as people labelled them."""
    changed: int
    """Of those, the ones whose score is now another."""
    kept_by_verifier: int
    """Labelled pairs that verifiers decided. They count as before."""
    order_changed: bool
    notes: tuple[str, ...]


class Confirmation(Record):
    """What `confirm` returns: people's verdict so far, and the pairs to label next."""

    batch: str
    people: People
    items: tuple[BlindItem, ...] = ()
    """None once people have decided, or when no pair is left that can help."""
    added: int = 0
    """The labels that a sheet added."""
    notes: tuple[str, ...] = ()
    """What of a sheet was not read, or did not count."""


class SheetAnswer(Record):
    """A row of a sheet that a reviewer has filled in."""

    place: str
    """Such as "sheet.csv, line 12"."""
    pair: str
    """The item's id, and a code for the order of its sides."""
    batch: str
    reviewer: str
    winner: Winner | None
    note: str
