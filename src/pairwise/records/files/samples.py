"""What a draw from production logs came to."""

from pathlib import Path

from pairwise.records.base import Record


class Skipped(Record):
    """The records of the logs that could not be used for one reason."""

    reason: str
    count: int
    places: tuple[str, ...]
    """The first 20."""


class SampleResult(Record):
    """What `sample` returns."""

    records: int
    """All that the logs hold, skipped ones included."""
    drawn: int
    """Tasks that are new."""
    repeats: int
    """Records that the rate selects, but that were drawn before."""
    skipped: tuple[Skipped, ...]
    masked: dict[str, int]
    """For each kind, how many values were masked in the new tasks and outputs."""
    tasks: Path
    outputs: Path | None
    """None where the logs have no responses."""
    queued: int | None = None
    """Outputs that are new to the review queue, if that was asked for."""
    notes: tuple[str, ...] = ()
    """What reading the logs replaced or chose."""
