"""What a reviewer is shown of a quarantine."""

from datetime import datetime
from typing import Literal

from pairwise.records.base import Record
from pairwise.records.judging.checks import AnchorScore, Evidence, Stage, Waiver
from pairwise.records.results.batch import PairCounts
from pairwise.records.results.rankings import Ranking
from pairwise.records.versions.history import Decision, Status
from pairwise.records.versions.summaries import VersionDiff

MAX_REASON = 10_000


class FiredCheck(Record):
    """One check that failed."""

    check: str
    stage: Stage
    after_pairs: int
    message: str
    pattern: str = ""
    """What the wrong answers have in common, if anything."""
    flips: tuple[Evidence, ...] = ()
    """Critical anchors first, then those that were right before."""


class Checkpoint(Record):
    """The anchors at one point of the batch."""

    kind: Literal["full", "mixed_in"]
    """All anchors, or the few among the pairs since the previous checkpoint."""
    after_pairs: int
    calls: int
    correct: int


class Onset(Record):
    """When in the batch the trouble began."""

    summary: str
    sound_pairs: int
    """Pairs that this judge had answered when its checks last passed."""
    noticed_after: int
    """Pairs that it had answered when a check fired."""
    timeline: tuple[Checkpoint, ...]
    reusable_verdicts: int
    """Those that judging again can keep, if the judge proves to be the same."""


class JudgeTrouble(Record):
    """One judge that failed a check, or is not the approved version."""

    name: str
    version: str
    model: str
    objection: str | None
    """Set where this is not the approved version."""
    checks: tuple[FiredCheck, ...]
    not_run: tuple[str, ...]
    """Checks that would have come after the one that fired."""
    anchors: AnchorScore | None
    baseline_anchors: AnchorScore | None
    changes: tuple[str, ...]
    """What is known to have changed in the judge, or that nothing is, in sentences."""
    diff: VersionDiff | None
    """From the baseline's version or, without one, the previous batch's. Null if it is the same."""
    reported_models: tuple[str, ...]
    baseline_models: tuple[str, ...]
    onset: Onset


class NextStep(Record):
    action: Literal["approve", "rejudge", "release", "reject", "resume", "show", "allow_run"]
    advice: str
    command: str


class Provisional(Record):
    """Rankings by a judge that failed its checks. They pass no gate and enter no report."""

    caution: str = "PROVISIONAL: the judge failed its checks, so do not act on this ranking."
    ranking: Ranking
    """From every pair that has an outcome."""
    before_drift: Ranking | None = None
    """Without the pairs that were judged after the last passing check."""


class Quarantine(Record):
    """A batch's latest quarantine. It stays on record after a decision."""

    batch: str
    status: Status
    """The batch's status today. Only a `quarantined` one is open to a decision."""
    number: int
    """1 for a batch's first quarantine. A released batch can be quarantined again."""
    at: datetime
    reasons: tuple[str, ...]
    judges: tuple[JudgeTrouble, ...]
    pairs: PairCounts
    impact: tuple[str, ...]
    """Whether it matters to the ranking, in sentences that name no candidate."""
    finished: bool
    """A release publishes the ranking at once. Otherwise it leaves the batch `incomplete`."""
    waivers: tuple[Waiver, ...]
    """What a release would waive."""
    next_steps: tuple[NextStep, ...] = ()
    """The most advisable first."""
    decisions: tuple[Decision, ...] = ()
    has_provisional: bool
    provisional: Provisional | None = None
    """Only on request."""
