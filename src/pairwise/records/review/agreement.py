"""Labels that people gave, and how far a judge agrees with them."""

from typing import Literal

from pairwise.records.base import Record, Share
from pairwise.records.judging.pairs import Pair

Label = Literal["pass", "fail", "A", "B", "tie"]
PASS_FAIL: tuple[Label, ...] = ("pass", "fail")
PAIR_LABELS: tuple[Label, ...] = ("A", "B", "tie")


class Rated(Record):
    """A row that people have labelled."""

    id: str
    human: dict[str, Label]
    """By rater. One who skipped the row is left out."""
    critical: bool = False
    """The judge may not ship while it misses this row."""


class GoldenPair(Rated):
    """A row of a golden set of pairs."""

    pair: Pair


class GoldenOutput(Rated):
    """A row of a golden set for a pass/fail criterion."""

    task: str
    output: str
    reference: str | None = None


class Labelled(Rated):
    """A row with the judge's label beside the people's."""

    judge: Label | None
    """None where the judge gave no usable reply."""
    reasons: tuple[str, ...] = ()


class Disagreement(Record):
    """A row on which the judge differs from the people."""

    id: str
    human: Label
    judge: Label | None
    critical: bool
    reasons: tuple[str, ...]


class Agreement(Record):
    """How a judge's labels compare with people's. A figure that is undefined is None."""

    verdict: Literal["ship", "recalibrate"]
    reasons: tuple[str, ...]
    """Why it is not `ship`."""
    rows: int
    """Those compared: they have the judge's label, and a most common human one."""
    agreement: Share | None
    kappa: float | None
    """Cohen's, of the judge against the most common human label."""
    kappa_low: float | None
    kappa_high: float | None
    alpha: float | None
    """Krippendorff's, nominal, over the raters and the judge."""
    human_alpha: float | None
    """Over the raters alone: about the best that a judge can be shown to reach."""
    raters: int
    lenient: int | None
    """People failed it and the judge passed it. None for pairs."""
    strict: int | None
    """People passed it and the judge failed it. None for pairs."""
    critical_missed: tuple[str, ...]
    unjudged: int
    """Rows with a human label and none from the judge."""
    confusion: dict[Label, dict[Label, int]]
    """Counts by human label, then by the judge's."""
    disagreements: tuple[Disagreement, ...]
    """Critical rows first, then lenient errors, then the rest."""
    warnings: tuple[str, ...]
    min_kappa: float
    max_lenient: int
    notes: tuple[str, ...] = ()
    """Which columns of the file were read, and what was left out."""
