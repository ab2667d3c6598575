"""A tournament's batches over time."""

from datetime import datetime
from typing import Literal

from pairwise.records.base import Record
from pairwise.records.judging.checks import CheckStatus
from pairwise.records.results.rankings import PeopleVerdict
from pairwise.records.settings.gates import Answer
from pairwise.records.versions.history import Status

Change = Literal["judge", "tasks", "reference", "control"]
"""`reference`: scores are against another candidate, or against other outputs of the same one."""


class Score(Record):
    """One candidate in one batch."""

    candidate: str
    value: float
    """A win rate or a rating, as the batch's `measure` says."""
    low: float | None
    """With `high`, a 95% interval. Null with too few tasks, or after an adaptive schedule."""
    high: float | None
    worse_on: tuple[str, ...] = ()
    """The tags among the batch's `regressions` for this candidate."""


class PastBatch(Record):
    batch: str
    short_name: str
    created: datetime
    label: str | None
    commit: str | None
    status: Status
    against: str
    """The reference or else the incumbent or else the first candidate."""
    measure: Literal["rating", "win_rate"]
    """With a reference, ratings, on which it has 1000. Otherwise, win rates against `against`."""
    scores: tuple[Score, ...]
    """Best first. Empty without a ranking, or with one that is uninformative or refuted."""
    stopped_after: int | None = None
    """The tasks that the scores rest on, if it stopped early. Their intervals allow for that."""
    uninformative: bool
    gate: Answer | Literal["blocked"] | None
    """What `pairwise gate` says today. Null where no gate decides."""
    judge_version: str
    judge_checks: CheckStatus
    """The worst result among the checks of the batch's judges."""
    people: PeopleVerdict | None
    changes: tuple[Change, ...]
    """What differs from the batch before. Scores do not compare across a change."""
    segment: int
    """Goes up at each change, so scores compare where it is the same."""


class Fact(Record):
    """Something that must stay the same for scores to compare."""

    change: Change
    scope: str
    digest: str


class HistoryLine(Record):
    """One batch, before it is set beside the others. This outlasts a deleted batch."""

    name: str
    past: PastBatch
    facts: tuple[Fact, ...]


class History(Record):
    """What `pairwise history` returns."""

    name: str
    batches: tuple[PastBatch, ...]
    """The oldest first."""
    deleted: tuple[str, ...] = ()
    """Of those, the ids of which only this line is left. A scorecard does not say."""
