"""What one gate finds of one candidate or judge."""

from dataclasses import dataclass

from pairwise.records.settings.gates import Answer


@dataclass(frozen=True)
class Found:
    """The part of a `Condition` that comes from the evidence."""

    verdict: Answer
    detail: str
    value: float | None = None
    threshold: float | None = None
    low: float | None = None
    high: float | None = None
    both_failed: float | None = None
