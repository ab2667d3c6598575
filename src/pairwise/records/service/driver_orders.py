"""What a driver in another process is told to do, and what it reports back."""

from datetime import datetime
from typing import Literal

from pairwise.records.base import Record
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.results.batch import Result
from pairwise.records.versions.history import BaselineFile, Status

ReportKind = Literal["accepted", "refused", "progress", "failed", "ended"]


class Changes(Record):
    """What a resume may change. See `pairwise.resume`."""

    max_calls: int | None = None
    max_cost: float | None = None
    concurrency: int | None = None
    exclude: tuple[str, ...] = ()
    accept_failures: bool = False
    reason: str | None = None
    who: str | None = None
    wait: bool = True
    abandon_jobs: bool = False
    to_end: bool | None = False
    """Judge every task in spite of `stop: when_decided`. None: if it has stopped already."""


class Submission(Record):
    """A tournament that is in no store yet."""

    inputs: Inputs
    baselines: BaselineFile | None = None
    fresh: bool = False


class Order(Record):
    """One attempt at a batch. It never holds a key or the location of the store."""

    release: str
    """The version of pairwise that wrote it."""
    batch: str
    on_cluster: bool
    submission: Submission | None = None
    """Null if the store has the batch."""
    queued: bool = False
    """It waits as `queued` for this driver, and may be cancelled before that comes."""
    changes: Changes = Changes()


class Report(Record):
    """A line of JSON in a driver's log."""

    time: datetime
    batch: str
    event: ReportKind
    message: str
    result: Result | None = None
    """With `ended`."""


class Job(Record):
    """One attempt at a batch, as Ray's Jobs API knows it."""

    id: str
    batch: str
    state: Literal["PENDING", "RUNNING", "STOPPED", "SUCCEEDED", "FAILED"]
    started: datetime

    @property
    def live(self) -> bool:
        return self.state in ("PENDING", "RUNNING")


class Submitted(Record):
    """Where a batch stood in its newest job on a cluster."""

    batch: str
    status: Status
    message: str
    """Its progress, or how the job ended."""
    jobs: tuple[Job, ...]
    """Every attempt that the cluster remembers, the oldest first."""
    result: Result | None = None
    """Once the newest job has ended in order."""
