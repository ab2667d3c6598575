"""The tournament file."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, Self

from pydantic import Field, model_validator

from pairwise.records.base import Name, Record, Share
from pairwise.records.inputs.tasks import Task, TaskFile
from pairwise.records.judging.pairs import Part
from pairwise.records.names import choices_for
from pairwise.records.settings.candidates import Candidate, RecordedCandidate
from pairwise.records.settings.gates import (
    Gate,
    JudgeGate,
    PassRateGate,
    RegressionGate,
    WinRateGate,
    verifier_of,
)
from pairwise.records.settings.judges import Criterion, Judge
from pairwise.records.settings.verifiers import CRASH, Verifiers

MAX_CANDIDATES = 1000

Control = Literal["length", "style"]
StopRule = Literal["at_end", "when_decided"]


class Calibration(Record):
    """What the judge must show before it is believed."""

    min_accuracy: Share = 0.9
    """The floor: the share of anchor calls that must name the expected winner."""
    planted: bool = True
    """Test with planted pairs that the judge reads each part of the batch's outputs."""
    required_parts: tuple[Part, ...] = ()
    """Parts that the judge must read, even if its rubric is what makes it ignore them."""
    recheck: Literal["auto", "full"] = "auto"
    """`auto` lets a small batch open with a light check soon after a full one; `full` never."""
    baseline: str | None = None
    """A baseline file, for runners whose store starts empty."""
    golden: str | None = None
    """A file of pairs with human labels, for `pairwise calibrate`."""
    min_kappa: float = Field(default=0.6, ge=-1, le=1)
    """The least agreement with people, as Cohen's kappa, for `pairwise calibrate` to say `ship`."""
    max_lenient: int = Field(default=0, ge=0)
    """The most rows that the judge may pass although people failed them."""

    @model_validator(mode="after")
    def _check_required_parts(self) -> Self:
        if self.required_parts and not self.planted:
            raise ValueError("`required_parts` needs planted pairs; remove it or `planted: false`")
        return self


class Budget(Record):
    """The most that a batch may spend, checks and retries included."""

    max_calls: int | None = Field(default=None, ge=1)
    """Requests to judges."""
    max_cost: float | None = Field(default=None, gt=0)
    """US dollars, for judges and model candidates."""


class VerifierSample(Record):
    """How many of the pairs that verifiers decide the judge also sees, without their results."""

    share: Share = 0.1
    """0 turns the sample off."""
    minimum: int = Field(default=20, ge=0)
    """The fewest pairs, where there are that many."""


class Tournament(Record):
    """Who competes, on what, and who judges. Paths are relative to the file."""

    name: Name
    """Starts each batch's id, and is the judge's default name."""
    tasks: str | TaskFile
    """A path, or a path with settings."""
    candidates: tuple[Candidate, ...] = Field(max_length=MAX_CANDIDATES)
    """What to rank. Each has recorded `outputs`, or a `command`, a `url` or a `model` to run."""
    judge: Judge
    panel: tuple[Judge, ...] = ()
    """More judges. Each is checked and ranked on its own, and all of them together."""
    anchors: str | tuple[str, ...] = ()
    """A path or the name of a bundled set, or a list of them. They may be left out."""
    calibration: Calibration = Calibration()
    budget: Budget = Budget()
    schedule: Literal["auto", "round_robin", "incumbent", "sparse", "adaptive"] = "auto"
    """`auto` is a round robin where that fits the budget, and `sparse` otherwise."""
    opponents: int | None = Field(default=None, ge=1, le=MAX_CANDIDATES)
    """For a sparse schedule: about how many others each candidate meets on each task. With it,
    the candidates keep their pairs, and so their verdicts, when another one comes or goes."""
    stop: StopRule = "at_end"
    """`when_decided` judges tasks in a random order, until the gates on pairs are settled."""
    incumbent: Name | None = None
    """The candidate that others must match or beat."""
    reference: Name | None = None
    """The candidate whose rating is 1000, so that batches can be compared. Intervals are then
    those of each candidate's gap to it."""
    seed: int = Field(default=0, ge=0)
    """Seeds the schedule and every sample."""
    control: Control | None = None
    """Rank with length, or length and Markdown formatting, held equal, beside the raw ranking."""
    trials: int = Field(default=1, ge=1, le=100)
    """How often the candidates that pairwise runs repeat each task."""
    verifiers: Verifiers = ()
    """Hard checks of each output. They come first, and the judge never overrules them."""
    verifier_sample: VerifierSample = VerifierSample()
    criteria: tuple[Criterion, ...] = ()
    """Pass/fail questions that the judge answers about each output."""
    gates: tuple[Gate, ...] = Field(default=(), max_length=100)
    """The conditions of `pairwise gate`."""

    @property
    def judges(self) -> dict[str, Judge]:
        """Every judge by name, the main one first."""
        return {self.judge.name or self.name: self.judge} | {
            member.name or member.model: member for member in self.panel
        }

    @property
    def opponent(self) -> str:
        """Whom the others are shown against: the incumbent, the reference or the first one."""
        return self.incumbent or self.reference or self.candidates[0].name

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = [candidate.name for candidate in self.candidates]
        if len(names) < 2:
            raise ValueError(f"`candidates` has {len(names)}; a tournament needs at least two")
        for key, listed in ("candidates", names), ("criteria", [c.name for c in self.criteria]):
            if repeated := [name for name, count in Counter(listed).items() if count > 1]:
                raise ValueError(f'two `{key}` are named "{repeated[0]}"; rename one')
        if len(self.judges) <= len(self.panel):
            raise ValueError("two judges of the `panel` share a name; give each its own `name`")
        for key, name in ("incumbent", self.incumbent), ("reference", self.reference):
            if name is not None and name not in names:
                raise ValueError(f'`{key}` is "{name}"; name {choices_for(name, names)}')
        if self.schedule == "incumbent" and self.incumbent is None:
            raise ValueError("`schedule: incumbent` needs `incumbent`, the name of a candidate")
        if self.stop == "when_decided" and self.schedule == "adaptive":
            raise ValueError(
                "an adaptive schedule stops by a rule of its own; remove `stop` or `schedule`"
            )
        if self.opponents and self.schedule not in ("auto", "sparse"):
            raise ValueError(
                f"`opponents` sizes a sparse schedule, and `schedule` is {self.schedule}; "
                "remove one of the two"
            )
        return self

    @model_validator(mode="after")
    def _check_gates(self) -> Self:
        names = [candidate.name for candidate in self.candidates]
        for number, gate in enumerate(self.gates, start=1):
            if isinstance(gate, JudgeGate):
                continue
            item = f"item {number} of `gates`"
            for name in gate.candidates:
                _check_known(item, "candidate", name, names)
            if isinstance(gate, PassRateGate) and gate.criterion:
                _check_known(item, "criterion", gate.criterion, [c.name for c in self.criteria])
            if gate.needs_incumbent and self.incumbent is None:
                raise ValueError(f"{item} needs `incumbent`, the candidate to compare with")
            if gate.needs_incumbent and self.incumbent in gate.candidates:
                raise ValueError(f"{item} compares the incumbent with itself; name a challenger")
            if isinstance(gate, WinRateGate) and self.schedule == "adaptive" and not gate.inform:
                raise ValueError(
                    f"{item} needs an interval, which an adaptive schedule does not give; "
                    "use another `schedule`"
                )
        # Recorded checks are verifiers too, and are known only once the outputs have been read.
        if not any(isinstance(candidate, RecordedCandidate) for candidate in self.candidates):
            self.check_gated_verifiers(())
        return self

    def check_gated_verifiers(self, checks: Collection[str]) -> None:
        """Raise ValueError if a gate names neither a verifier nor one of the recorded `checks`."""
        known = [*(verifier.name for verifier in self.verifiers), *sorted(checks), CRASH]
        for number, gate in enumerate(self.gates, start=1):
            if name := verifier_of(gate):
                _check_known(f"item {number} of `gates`", "verifier", name, known)

    def check_gated_tags(self, tasks: Iterable[Task]) -> None:
        """Raise ValueError if a gate names a tag that none of the tasks has."""
        known = sorted({tag for task in tasks for tag in task.tags})
        for number, gate in enumerate(self.gates, start=1):
            item, by_tag = f"item {number} of `gates`", isinstance(gate, RegressionGate)
            if not known and (gate.tag or by_tag):
                raise ValueError(f"{item} needs tags, and no task has one; add a `tags` column")
            for tag in filter(None, (gate.tag, *getattr(gate, "skip_tags", ()))):
                _check_known(item, "tag", tag, known)


def _check_known(item: str, noun: str, name: str, known: list[str]) -> None:
    if name not in known:
        remedy = f"add it, or name {choices_for(name, known)}" if known else "add it"
        raise ValueError(f'{item} names the {noun} "{name}", which is not there; {remedy}')
