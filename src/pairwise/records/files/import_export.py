"""What `pairwise import` and `pairwise export` wrote."""

from pathlib import Path

from pairwise.records.base import Record
from pairwise.records.files.formats import ExportTable, ImportFormat
from pairwise.records.versions.history import Status


class CheckCount(Record):
    """How one candidate did on a check that the other tool recorded."""

    passed: int
    failed: int


class ImportedCandidate(Record):
    """One candidate's outputs, as a run will read them."""

    name: str
    sources: tuple[str, ...]
    outputs: int
    empty: int
    """Of the outputs, those without any text, patch or trajectory."""
    errors: int
    """Calls that failed at the provider or in the harness. They are not among the outputs."""
    mean_chars: float
    checks: dict[str, CheckCount]


class Imported(Record):
    """What `import_results` returns."""

    format: ImportFormat
    tournament: Path | None
    """Null for labels, which make no tournament."""
    ready: bool
    """Whether there is a tournament with the two candidates that a run needs."""
    tasks: int
    references: int
    """The tasks with an answer that the judge is shown."""
    candidates: tuple[ImportedCandidate, ...]
    files: dict[Path, int]
    """Each table that was written, with its number of rows."""
    unread: tuple[str, ...]
    """Each file among the sources from which nothing was taken."""
    notes: tuple[str, ...]
    """Everything that was left out or decided."""


class Exported(Record):
    """What `export` returns."""

    batch: str
    status: Status
    files: dict[Path, int]
    """Each table that was written, with its number of rows."""
    withheld: tuple[ExportTable, ...]
    """Those that were asked for, but would give a ranking that the batch does not publish."""
    notes: tuple[str, ...]
