"""What a batch found."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from pairwise.records.base import Record, Share
from pairwise.records.inputs.trajectories import TrajectorySummary
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.checks import JudgeHealth, PlantedPart
from pairwise.records.judging.jobs import ProviderJob
from pairwise.records.judging.pairs import FailureKind
from pairwise.records.judging.plans import ScheduleKind
from pairwise.records.results.rankings import People, Ranking, Standing, WinRate
from pairwise.records.results.stopping import Stopping
from pairwise.records.results.tags import TagComparison, TagResult
from pairwise.records.settings.gates import Figure
from pairwise.records.settings.verifiers import VerifierSummary
from pairwise.records.versions.history import Decision, Status

if TYPE_CHECKING:
    import polars as pl


class Spend(Record):
    """What a batch paid for, retries and checks included."""

    calls: int = 0
    """Requests to judges."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0
    """US dollars for judges and candidates, as far as prices are known."""
    unpriced_calls: int = 0


class PairCounts(Record):
    """`planned` is `judged` + `decided_by_verifier` + `failed` + `pending`."""

    planned: int
    judged: int = 0
    decided_by_verifier: int = 0
    failed: int = 0
    pending: int = 0
    both_failed: int = 0
    """Of those that verifiers decided, the ties between two outputs that failed."""
    identical: int = 0
    """Of those judged, the ties between identical outputs, which took no call."""
    reused: int = 0
    """Of those judged, the ones whose verdicts an earlier batch paid for."""
    cut: int = 0
    """Of those judged, the ones in which a judge saw an output with its middle cut out."""
    disagreements: int = 0
    """Of those judged, the ones on which members of the panel favoured opposite sides."""

    def describe(self) -> str:
        """What became of them, such as "90 judged, 2 failed"."""
        fates = {
            "judged": self.judged,
            "of them identical": self.identical,
            "of them reused": self.reused,
            "with an output cut": self.cut,
            "on which the panel disagreed": self.disagreements,
            "decided by verifiers": self.decided_by_verifier,
            "failed": self.failed,
            "not judged": self.pending,
        }
        return ", ".join(f"{n:,} {fate}" for fate, n in fates.items() if n) or "none"


class AnchorFigures(Record):
    """The main judge on the anchors. Null before it has been checked."""

    accuracy: Share | None = None
    mean_confidence: Share | None = None


class FailureCount(Record):
    """Questions that ended without a usable reply, for one cause."""

    kind: FailureKind
    count: int
    example: str


class CalibrationMark(Record):
    """The newest comparison of a version with people's labels."""

    verdict: Literal["ship", "recalibrate"]
    kappa: float | None
    rows: int
    at: datetime


class JudgeResult(Record):
    """One judge in one batch."""

    name: str
    version: str
    model: str
    approved: bool = False
    """Whether a person has approved this version."""
    calibration: CalibrationMark | None = None
    """Null if this version was never checked against people."""
    health: JudgeHealth | None = None
    reported_models: tuple[str, ...] = ()
    """The names that the server gave for the model."""
    flip_rate: Share | None = None
    """The share of pairs with opposite winners in the two orders."""
    first_position: WinRate | None = None
    """The share of verdicts for the output shown first; one half is no preference."""
    uninformative: str | None = None
    """What shows that its verdicts carry no information, in words that follow its name."""
    failures: tuple[FailureCount, ...] = ()


class VerifierConflicts(Record):
    """How often the judge, not shown the verifiers' results, preferred the output that failed."""

    sampled: int
    conflicts: int
    rate: WinRate
    examples: tuple[PairId, ...]


class CriterionResult(Record):
    """One candidate under one pass/fail criterion."""

    version: str
    """A hash of all that can change a grade. A calibration holds for one version."""
    calibration: CalibrationMark | None = None
    passed: int
    failed: int
    ungraded: int
    """Outputs or steps without a usable grade. They count neither way."""
    rate: WinRate | None

    @property
    def calibrated(self) -> bool:
        return self.calibration is not None and self.calibration.verdict == "ship"


class CandidateResult(Record):
    """All that was measured of one candidate, apart from its rating."""

    name: str
    outputs: int
    fingerprint: str
    """A digest of its outputs, which tells whether it changed between two batches."""
    mean_chars: float | None = None
    verifiers: VerifierSummary | None = None
    trajectories: TrajectorySummary | None = None
    criteria: dict[str, CriterionResult] = {}
    """Empty unless the batch has a ranking, since the same judge grades them."""
    median_seconds: float | None = None
    p95_seconds: float | None = None
    mean_cost: float | None = None

    def figure(self, figure: Figure) -> float | None:
        """A cost, a time, or a trajectory figure, with counts as means over trajectories."""
        value: float | None
        if figure in CandidateResult.model_fields:
            value = getattr(self, figure)
        elif (steps := self.trajectories) is None:
            value = None
        elif figure == "variation":
            value = steps.variation
        else:
            value = getattr(steps, figure.removeprefix("tool_")) / steps.trajectories
        return value


class Rankings(Record):
    """The ranking in full, and its parts. Each part has its own 5% risk of a false leader."""

    overall: Ranking
    by_tag: dict[str, Ranking] = {}
    by_dimension: dict[str, Ranking] = {}
    """From the judged pairs alone."""
    by_judge: dict[str, Ranking] = {}
    """Each member of a panel on its own."""


class Parent(Record):
    """The quarantined batch whose outputs a batch judges again."""

    batch: str
    kept_verdicts: dict[str, int] = {}
    """By judge, how many of its first verdicts are kept if the judge proves to be the same."""


class Result(Record):
    """What `run`, `resume` and `show` return."""

    batch: str
    short_name: str = ""
    """Such as `fixer#12`. In the store that gave it, it serves wherever `batch` does."""
    label: str | None = None
    """What the user called this run."""
    commit: str | None = None
    """The git commit of the tournament's folder, with `-dirty` if tracked files had changed."""
    status: Status
    reasons: tuple[str, ...] = ()
    """Why the batch is incomplete, or is or was quarantined."""
    judge: JudgeResult
    anchors: AnchorFigures = AnchorFigures()
    planted: tuple[PlantedPart, ...] = ()
    """The main judge on planted pairs, for each part that the outputs have."""
    pairs: PairCounts
    ranking: tuple[Standing, ...] | None = None
    """Best first. Null, like `rankings`, unless the batch is trusted or released."""
    rankings: Rankings | None = None
    people: People | None = None
    """What labels on random pairs say of the ranking, as of now. Null without any."""
    regressions: tuple[TagResult, ...] = ()
    """The tags on which a candidate is worse than the incumbent, the clearest first."""
    tag_comparison: TagComparison | None = None
    """What `regressions` rests on. Null where nothing was tested: no ranking, or no tags."""
    stopping: Stopping | None = None
    """With `stop: when_decided`, once it has a ranking. `pairs` has only the tasks reached."""
    uninformative: str | None = None
    """Why the verdicts carry no information, if they do not. The ranking then has no leader."""
    warnings: tuple[str, ...] = ()
    panel: tuple[JudgeResult, ...] = ()
    """The other judges."""
    candidates: tuple[CandidateResult, ...] = ()
    verifier_conflicts: VerifierConflicts | None = None
    spend: Spend = Spend()
    jobs: tuple[ProviderJob, ...] = ()
    """With `delivery: batch`. `spend` has a job's calls once a driver has read its results."""
    decisions: tuple[Decision, ...] = ()
    parent: Parent | None = None
    name: str
    created: datetime
    schedule: ScheduleKind
    seed: int
    anchor_set: str
    """A digest of the anchors."""
    task_set: str
    """A digest of the tasks."""

    @property
    def judges(self) -> tuple[JudgeResult, ...]:
        return self.judge, *self.panel

    @property
    def refuted(self) -> bool:
        """People refute the judge's `ranking`, so go by `people.ranking`."""
        return self.people is not None and self.people.verdict == "refuted"

    @property
    def has_answer(self) -> bool:
        """It has a ranking, which is neither uninformative nor refuted by people."""
        return bool(self.rankings and not (self.uninformative or self.refuted))

    @property
    def is_adaptive(self) -> bool:
        """Which pairs were judged depended on their outcomes, and no interval allows for that."""
        return self.schedule == "adaptive"

    @property
    def stopped_early(self) -> bool:
        """It was decided before its last task, and `resume` can judge the rest."""
        return self.stopping is not None and self.stopping.early

    @property
    def worse_on_tags(self) -> list[TagResult]:
        """What a headline adds: `regressions`, and the tags that the leader loses. Leader first."""
        if not (self.rankings and self.tag_comparison and self.has_answer):
            return []
        overall, found = self.rankings.overall, self.tag_comparison
        leader = overall.leader and overall.leader.candidate
        lost = [
            r.mirrored() for r in found.results if r.verdict == "better" and r.against == leader
        ]
        place = {each.candidate: each.rank for each in overall.ranking} | {leader: 0}
        return sorted([*lost, *self.regressions], key=lambda each: place.get(each.candidate, 0))

    @property
    def waits_for_jobs(self) -> bool:
        return any(job.is_open and not job.cancelled for job in self.jobs)

    @property
    def notices(self) -> list[str]:
        """What every view of this result must say before its figures: how it came to be."""
        lines = [self.people.summary] if self.people and self.refuted else []
        for each in self.decisions:
            who = f"{each.who} on {each.at:%Y-%m-%d}"
            if each.kind == "release":
                lines.append(f"This batch was quarantined, and released by {who}: {each.reason}")
                lines += (f"Waived for judge {w.judge}: {w.message}" for w in each.waived)
            elif each.kind == "import":
                lines.append(f"This batch began in another store, and was imported by {who}.")
        if self.parent:
            lines.append(f"This batch judges the outputs of {self.parent.batch} again.")
        if self.stopping and self.stopped_early:
            lines.append(self.stopping.notice)
        return lines

    def reopened(self) -> "Result":
        """A batch that stopped early, as it stands once it is to judge the other tasks."""
        assert self.stopping
        more, pairs = self.stopping.saved_pairs, self.pairs
        counts = {"planned": pairs.planned + more, "pending": pairs.pending + more}
        withdrawn = dict.fromkeys(
            ("ranking", "rankings", "tag_comparison", "uninformative", "stopping")
        )
        return self.model_copy(
            update={
                **withdrawn,
                "status": "incomplete",
                "reasons": ("It stopped early, and is now to be judged to the end.",),
                "regressions": (),
                "pairs": pairs.model_copy(update=counts),
                "candidates": tuple(c.model_copy(update={"criteria": {}}) for c in self.candidates),
            }
        )

    def to_polars(self, table: str = "ranking") -> "pl.DataFrame":
        """The ranking, or a table of `pairwise export` such as "outcomes" or "verdicts"."""
        from pairwise.api.result_views import result_frame

        return result_frame(self, table)

    def to_pandas(self, table: str = "ranking") -> Any:
        """As `to_polars`."""
        return self.to_polars(table).to_pandas()

    def _repr_html_(self) -> str:
        from pairwise.api.result_views import result_html

        return result_html(self)
