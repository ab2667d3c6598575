"""A judge version measured against a golden set of human labels."""

from datetime import datetime
from typing import Literal

from pairwise.records.base import Record
from pairwise.records.results.batch import Spend
from pairwise.records.review.agreement import Agreement
from pairwise.records.versions.history import KeptCalibration


class CalibrationRun(Record):
    """One run of `pairwise calibrate`."""

    judge: str
    criterion: str | None
    """None for the judge's verdicts on pairs."""
    version: str
    """Of the judge or, with `criterion`, of the criterion."""
    golden: str
    """A digest of the golden set."""
    at: datetime
    agreement: Agreement
    examples_left_out: int = 0
    """Rows that the judge is shown as few-shot examples."""
    sitting: str = ""
    """Names its calls in the store."""

    @property
    def brief(self) -> KeptCalibration:
        found = self.agreement
        return KeptCalibration(
            criterion=self.criterion,
            version=self.version,
            verdict=found.verdict,
            kappa=found.kappa,
            rows=found.rows,
            at=self.at,
        )


class Calibrated(CalibrationRun):
    """A run, beside the one before it."""

    previous: CalibrationRun | None
    """The newest run of another version, on the same golden set if there is one."""


class CalibrationReport(Record):
    """What `pairwise calibrate` returns."""

    verdict: Literal["ship", "recalibrate"]
    """`ship` only if every result is."""
    results: tuple[Calibrated, ...]
    spend: Spend
    baseline_file: str | None
    """The file to which the verdicts were added."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """Which columns of the golden sets were read, and what was left out."""
