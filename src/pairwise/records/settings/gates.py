"""Release gates as the tournament file lists them, and what they find in a batch."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from pairwise.records.base import Name, Record, Share
from pairwise.records.versions.history import Status

Figure = Literal[
    "mean_cost",
    "median_seconds",
    "p95_seconds",
    "tool_calls",
    "unnecessary_calls",
    "retries",
    "variation",
]
FIGURES: tuple[Figure, ...] = get_args(Figure)


def _share(value: Any) -> float:
    text = str(value).strip()
    try:
        share = round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError("this must be a share up to 100%; write it like 40% or 0.4")
    return share


def _amount(value: Any) -> float:
    try:
        amount = float(str(value).strip().removeprefix("$").removesuffix("s"))
    except ValueError:
        amount = -1
    if not 0 <= amount < float("inf"):
        raise ValueError("this must be the most that is allowed; write it like 2.5")
    return amount


def _word_or(word: str, number: Callable[[Any], float]) -> BeforeValidator:
    def read(value: Any) -> str | float | None:
        if value is None:
            return None
        if re.sub(r"[\s_-]+", "_", str(value).strip().lower()) == word:
            return word
        try:
            return number(value)
        except ValueError as error:
            raise ValueError(f"{error}, or write `{word}`") from None

    return BeforeValidator(read)


_Percent = Annotated[float, BeforeValidator(_share)]
_Confidence = Annotated[float, Field(ge=0.5, lt=1), BeforeValidator(_share)]
_Ceiling = Annotated[Literal["not_higher"] | float | None, _word_or("not_higher", _amount)]
_Names = Annotated[tuple[Name, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class _Gate(Record):
    inform: bool = False
    """Show the result, and let it decide nothing."""
    tag: Name | None = None
    """Look only at the tasks with this tag."""


class _CandidateGate(_Gate):
    candidates: _Names = ()
    """Whom it applies to. Default: everyone but the incumbent."""

    @property
    def needs_incumbent(self) -> bool:
        return True


class NewFailuresGate(_CandidateGate):
    """The candidate fails this verifier on no task where the incumbent passes it."""

    no_new_failures: Name


class PassRateGate(_CandidateGate):
    """A pass rate is no lower than the incumbent's, or reaches a floor."""

    pass_rate: Annotated[Literal["not_lower"] | float, _word_or("not_lower", _share)]
    verifier: Name | None = None
    """Default: all verifiers together."""
    criterion: Name | None = None
    tolerance: Annotated[_Percent, Field(lt=1)] = 0
    """How many points below the incumbent still pass."""
    confidence: _Confidence | None = None
    """Compare an interval, in place of the observed rates."""

    @property
    def needs_incumbent(self) -> bool:
        return self.pass_rate == "not_lower"

    @model_validator(mode="after")
    def _check(self) -> "PassRateGate":
        if self.verifier and self.criterion:
            raise ValueError("a gate takes a `verifier` or a `criterion`; write one gate for each")
        if self.tolerance and not self.needs_incumbent:
            raise ValueError("`tolerance` goes with `not_lower`; lower the floor instead")
        return self


class WinRateGate(_CandidateGate):
    """The whole interval of the win rate against the incumbent lies above this."""

    win_rate_above: Annotated[_Percent, Field(gt=0, lt=1)]
    confidence: _Confidence = 0.95


class RegressionGate(_CandidateGate):
    """The candidate is worse than the incumbent on no tag, and each has enough tasks to tell."""

    no_regression: Literal["any_tag"]
    skip_tags: _Names = ()
    """Tags that decide nothing, such as those with too few tasks."""

    def covers(self, tag: str) -> bool:
        return self.tag in (None, tag) and tag not in self.skip_tags


class FigureGate(_CandidateGate):
    """One figure is no higher than the incumbent's, or stays within a ceiling."""

    mean_cost: _Ceiling = None
    """US dollars an output."""
    median_seconds: _Ceiling = None
    p95_seconds: _Ceiling = None
    tool_calls: _Ceiling = None
    """Like the next two, the mean over trajectories."""
    unnecessary_calls: _Ceiling = None
    retries: _Ceiling = None
    variation: _Ceiling = None
    tolerance: _Percent = 0
    """How much higher than the incumbent's still passes, as a share of the incumbent's."""

    @property
    def figure(self) -> Figure:
        return next(figure for figure in FIGURES if getattr(self, figure) is not None)

    @property
    def ceiling(self) -> float | None:
        """None where the incumbent sets it."""
        limit = getattr(self, self.figure)
        return None if limit == "not_higher" else float(limit)

    @property
    def needs_incumbent(self) -> bool:
        return self.ceiling is None

    @model_validator(mode="after")
    def _check(self) -> "FigureGate":
        if self.tolerance and not self.needs_incumbent:
            raise ValueError("`tolerance` goes with `not_higher`; raise the ceiling instead")
        return self


class ApprovalGate(_Gate):
    """A person has approved the version of every judge."""

    judge: Literal["approved"]


class CalibrationGate(_Gate):
    """Every judge's newest calibration says `ship`, and is no older than this."""

    calibrated_within_days: int = Field(ge=1)


class LabelsGate(_Gate):
    """People have labelled at least this many of the batch's pairs."""

    human_labels: int = Field(ge=1)


class PeopleGate(_Gate):
    """Labels on random pairs confirm the batch's result. `pairwise confirm` collects them."""

    people: Literal["confirmed"]

    @model_validator(mode="after")
    def _check(self) -> "PeopleGate":
        if self.tag:
            raise ValueError(
                "people confirm a result on pairs drawn from all tasks, so this gate takes no "
                "`tag`; remove it, or run that tag's tasks as a tournament of their own"
            )
        return self


_JUDGE_KINDS = "judge", "calibrated_within_days", "human_labels", "people"
_KINDS = (
    "no_new_failures",
    "pass_rate",
    "win_rate_above",
    "no_regression",
    *_JUDGE_KINDS,
    *FIGURES,
)


def _kind(gate: Any) -> str | None:
    keys = gate if isinstance(gate, dict) else getattr(gate, "__dict__", {})
    kinds = [kind for kind in _KINDS if keys.get(kind) is not None]
    if len(kinds) != 1:
        return None
    return f"<{FIGURES[0] if kinds[0] in FIGURES else kinds[0]}>"


CandidateGate = NewFailuresGate | PassRateGate | WinRateGate | RegressionGate | FigureGate
JudgeGate = ApprovalGate | CalibrationGate | LabelsGate | PeopleGate
Gate = Annotated[
    Annotated[NewFailuresGate, Tag("<no_new_failures>")]
    | Annotated[PassRateGate, Tag("<pass_rate>")]
    | Annotated[WinRateGate, Tag("<win_rate_above>")]
    | Annotated[RegressionGate, Tag("<no_regression>")]
    | Annotated[FigureGate, Tag("<mean_cost>")]
    | Annotated[ApprovalGate, Tag("<judge>")]
    | Annotated[CalibrationGate, Tag("<calibrated_within_days>")]
    | Annotated[LabelsGate, Tag("<human_labels>")]
    | Annotated[PeopleGate, Tag("<people>")],
    Discriminator(
        _kind,
        custom_error_type="gate_kind",
        custom_error_message="a gate needs exactly one of "
        + ", ".join(f"`{kind}`" for kind in _KINDS),
    ),
]


def verifier_of(gate: Gate) -> str | None:
    """The verifier that a gate names."""
    if isinstance(gate, NewFailuresGate):
        return gate.no_new_failures
    return gate.verifier if isinstance(gate, PassRateGate) else None


Answer = Literal["pass", "fail", "inconclusive"]
"""`inconclusive`: too little evidence to say either."""


class Condition(Record):
    """One gate, applied to one candidate or judge."""

    subject: str
    name: str
    """What the gate asks, in words."""
    verdict: Answer
    inform: bool
    detail: str
    """The evidence, in a sentence or two."""
    value: float | None = None
    """What was observed: a rate, a difference of rates, a count or a figure."""
    threshold: float | None = None
    """What `value` was held against."""
    low: float | None = None
    """With `high`, the range that the verdict rests on, where `value` alone does not decide."""
    high: float | None = None
    tag: str | None = None
    """The tag whose tasks it looked at. Null for all tasks."""
    both_failed: Share | None = None
    """For a win rate: the share of pairs that were left out because both outputs failed."""


class GateResult(Record):
    """What `gate` returns."""

    batch: str
    status: Status
    verdict: Answer | Literal["blocked"]
    """`blocked`: the batch is neither trusted nor released, so no condition was looked at."""
    summary: str
    reasons: tuple[str, ...] = ()
    """Why the batch is blocked."""
    incumbent: str | None = None
    tournament: str | None = None
    """The file whose gates were applied in place of those that the batch froze."""
    conditions: tuple[Condition, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"
