"""The human queue: what waits in it, what a reviewer is shown, and the labels that they give."""

from datetime import datetime
from statistics import fmean
from typing import Literal, NamedTuple

from pairwise.records.base import Record, Share
from pairwise.records.inputs.trajectories import Step
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.pairs import SCORE_OF_A, Winner
from pairwise.records.review.agreement import Label
from pairwise.records.settings.verifiers import Finding

Kind = Literal["pair", "output"]
Mark = Literal["pass", "fail"]
Only = Literal["all", "waiting", "unlabelled", "labelled"]
"""`waiting`: this reviewer has not labelled it. `unlabelled`: nobody has.

A rejected batch's items are in neither, and in `all` only if they have a label.
"""
PromotionState = Literal["active", "suspended", "withdrawn"]
"""`suspended`: someone's newest label differs from it."""

Cause = Literal[
    "preferred_failing",
    "large_refactor",
    "confident_flip",
    "panel_split",
    "position_flip",
    "identical_outputs",
    "preferred_empty",
    "low_confidence",
    "least_sure",
    "requested",
]
CAUSES: dict[Cause, str] = {
    "preferred_failing": "preferred despite failed tests",
    "large_refactor": "a large refactor preferred to a small passing patch",
    "confident_flip": "confident in both orders with opposite winners",
    "panel_split": "members of the panel favoured opposite sides",
    "position_flip": "opposite winners in the two orders",
    "identical_outputs": "a winner named between identical outputs",
    "preferred_empty": "an empty output preferred to an answer",
    "low_confidence": "the judge was unsure",
    "least_sure": "the nearest to a doubt among the rest",
    "requested": "a person asked for it",
}


class Scope(NamedTuple):
    """A part of the queue. With neither field, all of it."""

    batch: str | None = None
    collection: str | None = None


class Said(Record):
    """What the user or the candidate said in a trajectory."""

    role: str
    text: str


class Shown(Record):
    """An output without anything that names its candidate."""

    text: str
    diff: str = ""
    diff_summary: str = ""
    trajectory: tuple[Said | Step, ...] = ()


class JudgeReply(Record):
    """What one judge said: of a pair in one order, or of an output under one criterion."""

    judge: str
    label: Label
    confidence: Share
    reasons: tuple[str, ...]
    criterion: str | None = None
    mirrored: bool = False
    """The judge saw the sides the other way round, so "A" in `reasons` is B here."""


class Case(Record):
    """An item's texts. They are copied from the batch, so that showing them reads one row."""

    task: str
    reference: str | None = None
    outputs: tuple[Shown, ...]
    plain: tuple[str, ...]
    """Each output as one text, for an anchor or a golden row."""
    findings: tuple[tuple[Finding, ...], ...] = ()
    replies: tuple[JudgeReply, ...] = ()


class Draw(Record):
    """For whom `confirm` drew a pair, and its place among the batch's draws."""

    reviewer: str
    number: int


class Item(Record):
    """A pair or a single output in the queue. It is not blind: reviewers get a `BlindItem`."""

    id: str
    key: str
    """The same for the same pair or output, which is thus queued once."""
    secret: str
    """Decides each reviewer's sides."""
    kind: Kind
    batch: str | None = None
    collection: str | None = None
    judge: str | None = None
    """The name of the batch's main judge."""
    task_id: str
    trial: int = 0
    excerpt: str
    candidates: tuple[str, ...] = ()
    """For a pair, A and B."""
    criteria: dict[str, str] = {}
    """For an output, each criterion's name and rubric."""
    causes: tuple[Cause, ...] = ()
    random: bool = False
    """It is in the random slice, whatever else speaks for it."""
    drawn: Draw | None = None
    """`confirm` drew it at random, from among its two candidates' pairs."""
    judge_winner: Winner | None = None
    """By the mean of both orders of every judge."""
    judge_grades: dict[str, Mark] = {}
    verifier_winner: Winner | None = None
    """Null unless verifiers decided the pair."""

    @property
    def pair(self) -> PairId:
        return PairId(self.task_id, self.trial, *self.candidates)

    @property
    def only_drawn(self) -> bool:
        """It is here for `confirm` alone: neither in an audit's sample, nor picked for doubt."""
        return self.drawn is not None and not (self.random or self.causes)


class HumanLabel(Record):
    """One reviewer's answer. Labels are appended: a correction is a new one."""

    item: str
    reviewer: str
    winner: Winner | None = None
    grades: dict[str, Mark] = {}
    note: str = ""
    at: datetime
    reused_from: str | None = None
    """The item with the same two outputs on which it was given."""


class ShownLabel(HumanLabel):
    """A label in another view: `winner` is in the viewer's order, and `note` in its author's."""

    mirrored: bool = False
    """The author saw the sides the other way round, so "A" in `note` is B here."""


class RandomLabel(NamedTuple):
    """People's answer on a pair that was drawn at random."""

    pair: PairId
    score: float
    """For `left`: the mean of the reviewers' first labels, which were blind."""
    aimed: bool
    """`confirm` drew it, and not an audit."""


class LabelledItem(Record):
    """An item with all its labels, the oldest first. "A" is the first of its `candidates`."""

    item: Item
    labels: tuple[HumanLabel, ...]

    @property
    def blind(self) -> dict[str, HumanLabel]:
        """Each reviewer's first label, given before they saw anyone else's."""
        return {label.reviewer: label for label in reversed(self.labels)}

    @property
    def current(self) -> dict[str, HumanLabel]:
        """Each reviewer's newest label."""
        return {label.reviewer: label for label in self.labels}

    @property
    def random_label(self) -> RandomLabel:
        score = fmean(SCORE_OF_A[label.winner] for label in self.blind.values() if label.winner)
        return RandomLabel(self.item.pair, score, aimed=self.item.drawn is not None)


class Sample(Record):
    """An output that belongs to no batch, such as one from production."""

    id: str
    task: str
    output: str
    reference: str | None = None


class QueueLine(Record):
    """An item in a list. It gives nothing away."""

    id: str
    kind: Kind
    batch: str | None
    collection: str | None
    excerpt: str
    reviewers: int
    """How many have labelled it."""
    mine: bool
    """Whether this reviewer has."""


class QueuePage(Record):
    items: tuple[QueueLine, ...]
    next: str | None
    """Pass it as `after` for the next page. Null on the last."""
    notices: tuple[str, ...] = ()
    """This reviewer's suspended anchors and golden rows, and whether the batch was rejected."""


class QueueCounts(Record):
    items: int
    labelled: int
    """By anyone."""
    mine: int
    waiting: int
    """For this reviewer's label."""


class BlindItem(QueueLine):
    """All that a reviewer gets before they answer."""

    task: str
    reference: str | None
    outputs: tuple[Shown, ...]
    """A and B in this reviewer's order, or the single output."""
    criteria: dict[str, str]


class PromotionDecision(Record):
    kind: Literal["promoted", "edited", "withdrawn"]
    who: str
    at: datetime
    why: str
    mirrored: bool
    """Its author saw the sides the other way round, so "A" in `why` is B here."""


class PromotionStatus(Record):
    """An anchor or a golden row that was made from an item, in one reviewer's view."""

    id: str
    target: Literal["anchor", "golden"]
    criterion: str | None
    state: PromotionState
    summary: str
    reason: str
    mirrored: bool
    """It has the sides the other way round, so "A" in `reason` is B here."""
    critical: bool
    decisions: tuple[PromotionDecision, ...]
    """The oldest first."""


class Reveal(Record):
    """What a reviewer gets after they answer. A and B are the sides that they saw."""

    id: str
    kind: Kind
    batch: str | None
    collection: str | None
    task_id: str
    trial: int
    candidates: tuple[str, ...]
    why: tuple[str, ...]
    """Why it is in the queue."""
    random: bool
    judge_winner: Winner | None
    judge_grades: dict[str, Mark]
    verifier_winner: Winner | None
    findings: tuple[tuple[Finding, ...], ...]
    replies: tuple[JudgeReply, ...]
    labels: tuple[ShownLabel, ...]
    """Everyone's, the oldest first."""
    promoted: tuple[str, ...]
    """What it has become: "anchor", "golden", or both."""
    promotions: tuple[PromotionStatus, ...] = ()
    """Those, and the ones that are suspended or withdrawn."""

    @property
    def current(self) -> dict[str, ShownLabel]:
        """Each reviewer's newest label."""
        return {label.reviewer: label for label in self.labels}

    @property
    def replaced(self) -> list[ShownLabel]:
        """Corrected labels whose note their author's newest label does not repeat."""
        current = self.current
        earlier = [g for g in self.labels if g.note not in ("", current[g.reviewer].note)]
        return list({(g.reviewer, g.note): g for g in earlier}.values())
