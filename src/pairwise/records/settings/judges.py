"""A judge, as the tournament file describes it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pairwise.records.base import Name, Record
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.settings.models import Model


class Judge(Model):
    """A model, with what it is told."""

    name: Name | None = None
    """Baselines are kept per name. Default: the tournament's name."""
    rubric: str | None = None
    dimensions: dict[Name, str] | None = Field(default=None, max_length=20)
    """Each dimension's name and meaning. The judge names a winner for each."""
    prompt: str | None = None
    """A Jinja template that replaces the packet's layout."""
    examples: tuple[Anchor, ...] = ()
    """Few-shot examples. They count toward no score of the judge."""
    structured_output: bool = True
    """Ask the server to enforce the reply's JSON Schema."""
    max_output_chars: int = Field(default=100_000, ge=100)
    """The most of one candidate's output that the judge is shown."""
    overflow: Literal["fail", "cut"] = "fail"
    """Past that limit: fail the pair, or cut the output's middle and record the cut."""
    sum_orders: bool | None = None
    """For the embedded judge: decide a pair from the summed log-odds of its two orders.
    Default: yes, unless the judge already has a baseline that was made without."""

    @model_validator(mode="after")
    def _check_embedded(self) -> Self:
        if self.provider == "local" and (self.prompt or self.dimensions):
            raise ValueError(
                "the embedded judge answers with one token, so it takes a `rubric` but no "
                "`prompt` or `dimensions`; remove them or use a hosted judge"
            )
        if self.provider != "local" and self.sum_orders is not None:
            raise ValueError("only the embedded judge has odds to sum; remove `sum_orders`")
        return self


class Criterion(Record):
    """A pass/fail question that the judge answers about each output."""

    name: Name
    rubric: str | None = None
    """What passes. Optional with `per: step`, which asks whether the call was needed."""
    per: Literal["output", "step"] = "output"
    """Judge the whole output, or each tool call of its trajectory."""
    golden: str | None = None
    """A file of human labels, for `pairwise calibrate`."""
    examples: tuple["CriterionExample", ...] = ()
    """Few-shot examples. They count toward no score of the judge."""

    @model_validator(mode="after")
    def _check_rubric(self) -> Self:
        if self.per == "output" and not self.rubric:
            raise ValueError(f'criterion "{self.name}" needs a `rubric` that says what passes')
        return self


class CriterionExample(Record):
    """An output with its pass/fail label: a few-shot example, or a row of a golden set."""

    id: Name
    task: str
    output: str
    reference: str | None = None
    label: Literal["pass", "fail"]
    reason: str = ""
