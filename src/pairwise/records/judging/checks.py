"""What the checks of a judge found, and the baseline that they compare it with."""

from typing import Literal, Self, get_args

from pydantic import Field

from pairwise.records.base import Record, Share
from pairwise.records.judging.pairs import Pair, Part, Question, Winner

Stage = Literal["opening", "during", "closing"]
Claim = Literal["unchanged", "reads_outputs", "people_agree"]
"""What can be said of a judge: it has not changed, it reads these outputs, people agree with it."""
CheckStatus = Literal["failed", "waived", "passed", "not_tested"]
"""In order of precedence: a claim has the first status that any of its checks has."""

_LONGEST_TEXT = 4000


class AnchorScore(Record):
    """How a judge did on some anchor calls. An unusable reply is a miss."""

    calls: int
    correct: int
    accuracy: Share
    mean_confidence: Share | None
    """Over the usable replies; None without one."""


class StageScore(Record):
    """One full check of the anchors."""

    stage: Stage
    after_pairs: int
    score: AnchorScore


class Habits(Record):
    """How a judge treated a batch's real pairs."""

    verdicts: int
    position_preference: Share | None
    """The share of wins that went to the output shown first; 0.5 is no preference."""
    tie_rate: Share


class Evidence(Record):
    """One call that went wrong. Winners are in the pair's own terms, whatever the order."""

    subject: str
    """An anchor's id, or the subject of a real pair."""
    swapped: bool
    """When true, "A" in the judge's reasons is the pair's B."""
    expected: Winner
    """An anchor's right answer, or the earlier verdict on a real pair."""
    answered: Winner | None
    """None for an unusable reply, which `reasons` then describes."""
    reasons: tuple[str, ...]
    earlier: Winner | None = None
    """The judge's answer in the baseline or, without one, earlier in this batch."""
    earlier_reasons: tuple[str, ...] = ()
    anchor_reason: str = ""
    critical: bool = False
    task: str = ""
    """With `a` and `b`, what the judge was shown. Never given for a real pair."""
    a: str = ""
    b: str = ""

    def with_texts(self, pair: Pair) -> Self:
        """With the pair that it is about, cut to a length that a person would read."""
        texts = {"task": pair.task, "a": pair.a.readable, "b": pair.b.readable}
        cut = {
            k: t if len(t) <= _LONGEST_TEXT else f"{t[:_LONGEST_TEXT]} …" for k, t in texts.items()
        }
        return self.model_copy(update=cut)


class Alarm(Record):
    """A check that failed. Any alarm quarantines the batch."""

    check: str
    """The name of the fault, which one of the checks defines."""
    stage: Stage
    after_pairs: int
    message: str
    evidence: tuple[Evidence, ...] = ()
    scope: str = ""
    """The part of the check that failed, where a release waives only that."""
    not_run: tuple[str, ...] = ()
    """The faults that would have been looked for next."""


class Waiver(Record):
    """A check that fired, and that a person set aside for one batch by releasing it."""

    judge: str
    check: str
    """An alarm's, or `version`: the judge is not the approved version."""
    message: str
    scope: str = ""
    after_pairs: int = 0
    score: AnchorScore | None = None
    """The accuracy that was released. One far below it quarantines the batch again."""
    missed: tuple[tuple[str, bool], ...] = ()
    """The anchor calls that the reviewer saw missed: each anchor's id, and whether swapped."""


class PlantedPart(Record):
    """How often a judge preferred an output to a copy with one part from an unrelated task."""

    part: Part
    calls: int = 0
    right: int = 0
    status: Literal["read", "missed", "ignored", "not_tested"] = "read"
    """`ignored`: it misses the part under its own rubric, and not under the default one."""
    note: str = ""
    """The cause, unless the part was read."""


class PlantedDefect(Record):
    """How often a judge preferred an output to a copy with a small defect."""

    defect: str
    calls: int
    right: int


class CheckResult(Record):
    """What one check says of itself in a result."""

    name: str
    claim: Claim
    status: CheckStatus
    evidence: str
    """A clause for a reader, such as "caught 16 of 16 planted mistakes", or why it did not run."""


class ClaimResult(Record):
    """One claim about a judge, from all the checks that support it."""

    status: CheckStatus
    evidence: str


class JudgeHealth(Record):
    """All that the checks of one judge found in one batch."""

    checks: tuple[CheckResult, ...] = ()
    """Empty in a batch that was stored before checks described themselves."""
    depth: Literal["full", "light"] = "full"
    """A small batch soon after a full check gets a light one, unless that has a doubt."""
    alarms: tuple[Alarm, ...] = ()
    waived: tuple[Waiver, ...] = ()
    """What fired earlier in the batch, and was released."""
    warnings: tuple[str, ...] = ()
    min_accuracy: Share
    anchors: AnchorScore | None = None
    """Pooled over the full checks; after an alarm, the last of them alone."""
    stages: tuple[StageScore, ...] = ()
    categories: dict[str, AnchorScore] = {}
    slices: dict[str, AnchorScore] = {}
    missed: tuple[Evidence, ...] = ()
    """The anchors missed in the last full check, whether or not an alarm fired."""
    uncounted: tuple[str, ...] = ()
    """Anchors added since the approval. They are reported, and count toward no check."""
    uncounted_score: AnchorScore | None = None
    planted: tuple[PlantedPart, ...] = ()
    defects: tuple[PlantedDefect, ...] = ()
    habits: Habits | None = None
    had_baseline: bool = False
    baseline_anchors: AnchorScore | None = None
    """The baseline's score, on the anchors that both have."""
    baseline_habits: Habits | None = None
    pairs_at_last_pass: int | None = None
    """Pairs sent when a check last passed; None if none has."""
    unfinished: bool = False
    """The batch stopped before this judge's closing checks, as it does at an outage."""

    @property
    def sound(self) -> bool:
        """Every check has run, and no alarm has fired, not even one that was waived."""
        return self._began and not (self.alarms or self.waived or self.unfinished)

    @property
    def _began(self) -> bool:
        return self.anchors is not None or self.pairs_at_last_pass is not None

    def claim(self, claim: Claim) -> ClaimResult:
        """Whether the checks support a claim, and their evidence in one line."""
        checks = [check for check in self.checks or self._older_checks() if check.claim == claim]
        statuses = {check.status for check in checks} | {"not_tested"}
        status = next(each for each in get_args(CheckStatus) if each in statuses)
        # What passed is no evidence for a claim that failed.
        told = [c for c in checks if c.status == status or status == "passed"]
        told.sort(key=lambda check: check.status != status)
        evidence = "; ".join(check.evidence for check in told)
        return ClaimResult(status=status, evidence=evidence or "no check of this batch tested it")

    def _older_checks(self) -> list[CheckResult]:
        """Before checks described themselves, all of them tested that the judge is unchanged."""
        status: CheckStatus
        if faults := self.alarms or self.waived:
            status = "failed" if self.alarms else "waived"
            evidence = " ".join(fault.message for fault in faults).removesuffix(".")
        elif score := self.anchors:
            status, evidence = "passed", f"{score.correct:,} of {score.calls:,} known answers right"
        else:
            return []
        return [CheckResult(name="anchors", claim="unchanged", status=status, evidence=evidence)]

    def describe(self) -> str:
        """What happened, in words that follow the judge's name."""
        if self.alarms:
            return "failed its checks"
        if not self._began:
            return "has not been checked"
        if self.unfinished:
            waived = ", with checks waived" if self.waived else ""
            return f"was checked only until the batch stopped{waived}"
        return "passed the checks that were not waived" if self.waived else "passed its checks"


class Answer(Record):
    """A judge's reply as a baseline keeps it. "A" is the output that was shown first."""

    winner: Winner | None
    """None for an unusable reply."""
    confidence: Share | None = None
    reasons: tuple[str, ...] = ()


class AnchorAnswers(Record):
    """The judge's first answer to an anchor in each order."""

    id: str
    straight: Answer
    swapped: Answer


class SampledPair(Record):
    """A real pair, with up to two independent answers in each order.

    Orders whose two answers differ are the measure of the judge's own noise.
    """

    subject: str
    pair: Pair
    straight: tuple[Answer, ...] = Field(max_length=2)
    swapped: tuple[Answer, ...] = Field(max_length=2)


class Baseline(Record):
    """The known-good behaviour of a judge, fit to be stored or committed as JSON."""

    format: Literal[1] = 1
    version: str = ""
    """The judge version that it describes."""
    approved: bool = False
    """Once a person has approved it, anchors that it lacks count toward no check."""
    reported_models: tuple[str, ...] = ()
    """The model names that the server reported."""
    anchors: dict[str, AnchorAnswers]
    """Keyed by content, so an edited anchor is a new one and a renamed anchor is not."""
    sample: tuple[SampledPair, ...] = ()
    habits: Habits | None = None


class PlannedCheck(Record):
    """The calls that one check makes of a healthy judge."""

    name: str
    stage: Stage
    calls: int
    questions: tuple[Question, ...]
    """Those calls, for an estimate of tokens. Empty if they repeat the batch's own pairs."""


class CheckPlan(Record):
    """What the checks of one judge will cost."""

    checks: tuple[PlannedCheck, ...]
    worst_case: int
    """With every borderline result asked again, and every allowed pause taken."""

    @property
    def calls(self) -> int:
        """The usual total."""
        return sum(check.calls for check in self.checks)


class AnchorFlaw(Record):
    """Something about a set of anchors that blunts the checks."""

    kind: Literal["duplicate", "contradiction", "one_sided", "length", "stale", "too_small"]
    message: str
    ids: tuple[str, ...] = ()
    """The anchors concerned; empty when it is the set as a whole."""
