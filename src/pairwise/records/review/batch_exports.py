"""A batch as one file: JSON Lines, with an `ExportHead` first and then `ExportLine`s.

Files outlive releases, so a field is never renamed, and a new one needs a default.
"""

from typing import Annotated, Literal

from pydantic import Field

from pairwise.records.base import Record
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.inputs.tasks import File, Output, Task
from pairwise.records.judging.calls import Call
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.plans import Plan, Setup
from pairwise.records.results.batch import Result
from pairwise.records.results.explanations import Explanation, TraitCall
from pairwise.records.review.audits import Audit
from pairwise.records.review.promotions import Promotion
from pairwise.records.review.quarantines import Provisional, Quarantine
from pairwise.records.review.queue import Case, HumanLabel, Item
from pairwise.records.settings.verifiers import Finding
from pairwise.records.versions.history import Status

OPENING = b'{"format":"pairwise-batch",'
"""How every export begins."""

MAX_LINE = 300_000_000
"""Bytes. The largest file that a batch can freeze fits, in base64."""


class ExportedQuarantine(Record):
    view: Quarantine
    provisional: Provisional | None
    if_released: Result


class ExportHead(Record):
    """All of a batch that there is only one of."""

    format: Literal["pairwise-batch"] = "pairwise-batch"
    version: Literal[1] = 1
    result: Result
    setup: Setup
    plan: Plan | None
    anchors: tuple[Anchor, ...]
    folders: tuple[str, ...]
    notes: tuple[str, ...]
    committed: tuple[Annotated[int, Field(ge=0, lt=2**53)], float]
    """The calls and dollars that count against the budget."""
    quarantine: ExportedQuarantine | None
    audit: Audit | None


class ExportedFile(Record):
    folder: str
    path: str
    file: File


class ExportedOutput(Record):
    candidate: str
    output: Output
    findings: tuple[Finding, ...]
    paid: float


class ExportedItem(Record):
    item: Item
    case: Case


class ExportLine(Record):
    """Has one of these fields. Lines come in the order of the fields."""

    task: Task | None = None
    file: ExportedFile | None = None
    output: ExportedOutput | None = None
    call: Call | None = None
    outcome: Outcome | None = None
    explanation: Explanation | None = None
    trait_call: TraitCall | None = None
    item: ExportedItem | None = None
    label: HumanLabel | None = None
    promotion: Promotion | None = None
    end: int | None = None
    """The number of lines before this one, by which a file that was cut short is known."""


class Transfer(Record):
    """A batch that was exported or imported."""

    batch: str
    status: Status
    file: str
    outputs: int
    calls: int
    labels: int
    stored: bool = True
    """False if the store had this very export already."""
    would_run: tuple[str, ...] = ()
    """The commands and addresses of an imported batch, which need `allow_run`."""
    may_run: bool = False
