"""What `pairwise judge` reports: versions, their differences, their history and approvals."""

from datetime import date, datetime
from typing import Literal

from pydantic import JsonValue

from pairwise.records.base import Record
from pairwise.records.judging.checks import JudgeHealth
from pairwise.records.results.batch import CalibrationMark, Spend
from pairwise.records.versions.history import Decision, JudgeUse
from pairwise.records.versions.overlaps import Overlap

VersionState = Literal["draft", "approved", "changed", "superseded"]
"""A draft ranks, since its judge was never approved. The last two are quarantined."""


class VersionSummary(Record):
    """A line of `pairwise judge`."""

    version: str
    state: VersionState
    model: str
    first_seen: datetime
    current: bool
    """The tournament file describes this version."""
    batches: int
    accuracy: float | None
    """On the anchors, in its newest batch that checked them."""
    calibration: CalibrationMark | None


class JudgeSummary(Record):
    """A judge's versions, the oldest first."""

    name: str
    approval: Decision | None
    frozen_until: date | None
    versions: tuple[VersionSummary, ...]


class SettingChange(Record):
    setting: str
    before: JsonValue
    after: JsonValue


class VersionDiff(Record):
    """What differs between two versions."""

    before: str
    after: str
    settings: tuple[SettingChange, ...]
    packet: tuple[str, ...]
    """A unified diff of what the judge is told, line by line."""

    @property
    def changed(self) -> list[str]:
        return [change.setting for change in self.settings] + ["packet"] * bool(self.packet)


class MethodBreak(Record):
    """Where one batch was judged by another version than the batch before it."""

    batch: str
    """The first with the new version."""
    before: str
    after: str
    changed: tuple[str, ...]
    """The settings that differ, and "packet"."""
    overlap: Overlap | None
    """The newest overlap run between the two."""


class JudgeHistory(Record):
    """A judge over time. Every list has the oldest first."""

    name: str
    batches: tuple[JudgeUse, ...]
    breaks: tuple[MethodBreak, ...]
    decisions: tuple[Decision, ...]
    overlaps: tuple[Overlap, ...]


class JudgeApproval(Record):
    """One judge, measured for approval."""

    name: str
    version: str
    approved: bool
    """False if it failed the floor or a critical anchor. Its baseline has then not moved."""
    replaces: str | None
    """The version that was approved until now."""
    health: JudgeHealth
    pairs: int
    """Real pairs in the new baseline."""
    reported_models: tuple[str, ...]


class Approval(Record):
    """What `pairwise judge approve` returns."""

    approved: bool
    """Every judge that was measured is approved."""
    judges: tuple[JudgeApproval, ...]
    baseline_file: str | None
    """The file that was written."""
    spend: Spend
    warnings: tuple[str, ...]


class Freeze(Record):
    """What `pairwise judge freeze` and `unfreeze` return."""

    judge: str
    decision: Decision
    baseline_file: str | None
    """The file that was written."""
