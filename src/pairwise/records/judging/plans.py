"""What a batch is going to ask, and how far it has come."""

from typing import Literal, NamedTuple

from pairwise.records.base import Record
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import BaselineFile

ScheduleKind = Literal["round_robin", "incumbent", "sparse", "adaptive"]
ItemKind = Literal["outputs", "check", "closing_check", "pairs", "verifier_sample", "criterion"]


class PlanItem(Record):
    """One kind of work, with an estimate of what it takes."""

    by: str
    """A judge or a candidate."""
    kind: ItemKind
    what: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """US dollars; null where the price is not known."""


class Margin(Record):
    """How far from a threshold a true win rate must be for a batch to show it 80% of the time."""

    threshold: float
    confidence: float
    tag: str | None = None
    tasks: int
    """About how many tasks two candidates meet on."""
    margin: float
    """If each task is a coin toss, which is the worst case. One half: nothing can be shown."""


class EarlyStopCost(Record):
    """What a batch would take at the median with `stop: when_decided`, if tasks are coin tosses."""

    margin: float
    """How far the true win rates are from their gates' thresholds or, without gates, from 50%."""
    tasks: int
    calls: int
    """With the checks. Like `tasks`, for the `delivery` that the tournament has."""
    cost_by_delivery: dict[Literal["live", "batch"], float] = {}


class Plan(Record):
    """A batch's schedule and what it will cost if the judge is healthy and no call is retried."""

    schedule: ScheduleKind
    max_pairs: int | None
    """With the seed, this makes the schedule again. Null for a whole one."""
    tasks: int
    candidates: int
    pairs: int
    """For an adaptive schedule, the most that it can ask for."""
    decided_by_verifier: int
    identical: int = 0
    """Pairs of identical outputs, which tie without a call."""
    paid_pairs: int
    """The pairs that need a call: not decided by verifiers, identical or judged before."""
    reused_calls: int
    calls: int
    """To judges, checks included."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """US dollars; null where a judge's price is not known."""
    worst_case_check_calls: int
    """What the checks take if every borderline result is asked again."""
    items: tuple[PlanItem, ...]
    cost_by_delivery: dict[Literal["live", "batch"], float] = {}
    """With all hosted models called live, and by provider job. Empty without prices."""
    margins: tuple[Margin, ...] = ()
    """In a dry run: one for each win-rate gate or, without any, for an even match."""
    early_stops: tuple[EarlyStopCost, ...] = ()
    """In a dry run, whether or not the tournament stops early. Empty where that saves nothing."""
    looks: tuple[int, ...] = ()
    """With `stop: when_decided`: the tasks judged by each look at the results."""
    reached: dict[str, int] = {}
    """The look that a running batch is at, by tag, and under "" for all tasks."""
    warnings: tuple[str, ...] = ()


class Setup(Record):
    """The small part of a batch's frozen inputs."""

    tournament: Tournament
    versions: dict[str, str]
    """Each judge's version."""
    baselines: BaselineFile | None = None
    """The content of `calibration.baseline`."""
    fresh: bool = False
    """Reuse nothing from earlier batches."""
    estimate: Plan
    """What a dry run showed, before any candidate was run."""
    warnings: tuple[str, ...] = ()
    """What was noticed in the inputs."""
    file: str | None = None
    """The tournament file, as an absolute path on the machine that froze the batch."""


class Progress(NamedTuple):
    """Where a running batch stands."""

    batch: str
    stage: str
    done: int
    total: int
    unit: str
    """What `done` and `total` count: pairs, calls or outputs."""
    failures: int
    calls: int
    cost: float
