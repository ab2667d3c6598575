"""What is remembered about judges and batches: versions, baselines and people's decisions."""

from datetime import date, datetime
from typing import Literal

from pydantic import JsonValue

from pairwise.records.base import Name, Record
from pairwise.records.judging.checks import Baseline, Waiver

Status = Literal[
    "queued", "running", "incomplete", "trusted", "quarantined", "released", "rejected"
]
PUBLISHED = "trusted", "released"
"""The statuses of a batch that shows its ranking."""

DecisionKind = Literal[
    "approve",
    "freeze",
    "unfreeze",
    "exclude",
    "accept_failures",
    "release",
    "reject",
    "rejudge",
    "import",
    "allow_run",
    "cancel",
    "judge_to_end",
]


class Decision(Record):
    """Something that a person decided. Decisions are appended, never changed."""

    kind: DecisionKind
    subject: str = ""
    """The judge version, the candidate, the batch that judges again, or an export's digest."""
    who: Name
    reason: str
    at: datetime
    until: date | None = None
    """The last day of a freeze."""
    waived: tuple[Waiver, ...] = ()
    """What a release set aside."""


class JudgeVersion(Record):
    """One version of a judge, with all that went into its hash."""

    name: str
    version: str
    settings: dict[str, JsonValue]
    first_seen: datetime


class KeptBaseline(Record):
    """A baseline, and how it came to be one."""

    key: str
    """Names this baseline in the verdict cache."""
    baseline: Baseline
    approval: Decision | None = None
    """None where a passing batch set it."""


class KeptCalibration(Record):
    """What a gate needs of a calibration, without the golden set's rows."""

    criterion: str | None
    version: str
    verdict: Literal["ship", "recalibrate"]
    kappa: float | None
    rows: int
    at: datetime


class Credentials(Record):
    """What a runner with an empty store must know of a judge, besides its baseline."""

    version: JudgeVersion | None = None
    """The approved one, so that a changed version can be compared with it."""
    freeze: Decision | None = None
    """The newest decision to freeze it, or to lift a freeze."""
    calibrations: tuple[KeptCalibration, ...] = ()
    """The newest for each version, of the judge and of its criteria."""


class BaselineFile(Record):
    """Baselines to commit, for runners whose store starts empty."""

    format: Literal[1] = 1
    credentials: dict[str, Credentials] = {}
    judges: dict[str, KeptBaseline] = {}


class JudgeUse(Record):
    """How one judge fared in one batch."""

    batch: str
    created: datetime
    status: Status
    name: str
    version: str
    accuracy: float | None
    mean_confidence: float | None
    deleted: bool = False


class BatchSummary(Record):
    """A line of `pairwise batches`."""

    batch: str
    short_name: str = ""
    name: str
    status: Status
    created: datetime
    headline: str
    """The leader, or why there is none."""
