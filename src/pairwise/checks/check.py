"""What a check is: when it runs, what it asks and costs, how it decides and explains itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from pairwise.checks.cut_prompts import Cut
from pairwise.checks.planted.donors import OutputSample
from pairwise.checks.questions import Ask, Case
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.calls import Call
from pairwise.records.judging.checks import (
    Alarm,
    Baseline,
    Claim,
    Evidence,
    PlannedCheck,
    Stage,
    Waiver,
)
from pairwise.records.judging.pairs import Pair, Question, Reply, Verdict
from pairwise.records.settings.tournament import Calibration


class Inherited(NamedTuple):
    """Verdicts that are kept from a quarantined batch."""

    batch: str
    verdicts: int
    latest: Sequence[tuple[Question, Verdict]]
    """The newest first: if the drift began earlier than it seemed to, these are the ones it hit."""


class FullCheck(NamedTuple):
    """The recent batch in which this version of the judge passed every check."""

    batch: str
    light_checks_since: int


@dataclass(kw_only=True)
class Context:
    """What the checks of one judge know of the batch."""

    settings: Calibration
    anchors: Sequence[Anchor] = ()
    baseline: Baseline | None = None
    pairs: int = 0
    """The pairs to be paid for. The checks grow with them, so that a small batch stays cheap."""
    seed: int = 0
    longest: Pair | None = None
    """The longest pair that the judge will be shown."""
    outputs: OutputSample = field(default_factory=OutputSample)
    max_output_chars: int = 100_000
    custom_rubric: bool = False
    """The judge is told other things than by default, so it may ignore a part on purpose."""
    sums_orders: bool = False
    """One call judges both orders, so a second would only repeat it."""
    may_cut_prompts: bool = True
    check_counts: Callable[[Pair], Cut | bool] | None = None
    """A pair's cut, or else whether the server's token counts show a context window."""
    in_jobs: bool = False
    """The pairs go into provider jobs, so nothing is interleaved. `Ask` is still live."""
    may_stop_early: bool = False
    """So `pairs` is only the most that it can come to."""
    waivers: Sequence[Waiver] = ()
    inherited: Inherited | None = None
    full_check: FullCheck | None = None

    pairs_sent: int = field(default=0, init=False)
    """So far, those before a resume included."""
    doubted: bool = field(default=False, init=False)
    """A light check had a doubt, so this full one takes its largest samples."""
    alarms: list[Alarm] = field(default_factory=list, init=False)
    known_anchors: Sequence[Anchor] = field(default=(), init=False)
    """Those that count, less any that the judge missed at the opening."""
    asked_live: dict[str, Sequence[Case]] = field(default_factory=dict, init=False)
    """By group, cases that a provider job is to answer as well as the judge did live."""

    def waived(self, fault: str) -> list[Waiver]:
        """What releases of this batch have set aside of a fault."""
        return [waiver for waiver in self.waivers if waiver.check == fault]


class Fault(NamedTuple):
    """One way to fail a check, as a reviewer is told of it."""

    name: str
    """Alarms and waivers are stored under it, so it never changes."""
    summary: str
    """Follows the judge's name."""
    evidence: Literal["anchors", "real_pairs", "made_pairs"]
    """What the wrong answers were about. Those on real pairs would hint at the ranking."""
    remedy: str = ""
    """What to do before judging again, where more can be said than to mend the judge."""
    needs_new_settings: bool = False
    """The remedy is a change to the tournament's files."""
    approvable: bool = False
    """Approving the judge as it is now would stop this fault."""
    in_job: bool = False
    """It showed inside a provider job, which the figures on live calls do not cover."""

    @property
    def on_real_pairs(self) -> bool:
        return self.evidence == "real_pairs"


class Finding(NamedTuple):
    """An alarm, before the monitor adds when it fired."""

    fault: str
    message: str
    evidence: Sequence[Evidence] = ()
    scope: str = ""
    """The part of the check that failed, where a release should waive only that."""
    not_run: Sequence[str] = ()
    """The check's other faults, which it did not get to look for."""


class JobQuestions(NamedTuple):
    """What a check asks inside provider jobs."""

    by_key: Mapping[str, Question]
    """All that any attempt at the batch may have sent."""
    send: Sequence[str]
    """Keys. A job gets the `least` first ones, and more as it grows."""
    least: int


class Explanation(NamedTuple):
    """What a check has seen, as a clause of a result."""

    evidence: str
    tested: bool = True


STOPPED_FIRST = Explanation("the batch stopped before this was checked", tested=False)


class Check:
    """One test of one judge in one batch. Override what applies; the rest does nothing."""

    name: ClassVar[str]
    claim: ClassVar[Claim]
    faults: ClassVar[tuple[Fault, ...]] = ()
    """Without any, it only warns."""
    skipped_when_light: ClassVar = False
    """It says nothing new of this batch's outputs, so a light check may stand in for it."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.warnings: list[str] = []

    # What it costs.

    def plan(self) -> Iterable[PlannedCheck]:
        """The calls that it makes of a healthy judge."""
        return ()

    def most_calls(self, pauses: int) -> int:
        """With every borderline result asked again, in a batch that is paused so many times."""
        return sum(planned.calls for planned in self.plan())

    def most_pauses(self) -> int:
        """How often it can become `suspicious`."""
        return 0

    # What it asks, and how it decides.

    def run(self, stage: Stage, ask: Ask) -> Iterable[Finding]:
        """Ask the judge and decide: at the opening, at the close, or after a pause ("during")."""
        return ()

    def interleave(self) -> list[Question]:
        """Questions to send among the real pairs now."""
        return []

    def observe(self, question: Question, reply: Reply) -> None:
        """Take the reply to a real pair that was paid for, or to any interleaved question."""

    def observe_reused(self, verdict: Verdict) -> None:
        """Take a verdict from the cache. It says nothing of the judge as it is today."""

    def for_jobs(self) -> JobQuestions:
        """After the opening."""
        return JobQuestions({}, (), 0)

    def read_jobs(self, calls: Iterable[Call]) -> Iterable[Finding]:
        """Decide on the replies to those questions, from all jobs so far."""
        return ()

    @property
    def suspicious(self) -> bool:
        """What it observed calls for a pause: no more pairs are sent until `clears`."""
        return False

    def clears(self, ask: Ask) -> bool:
        """A quick look during a pause. False has every check `run` in full."""
        return True

    # How it explains itself.

    def explain(self) -> Explanation | None:
        """Its evidence for `claim`. With None, it appears in a result only if it fails."""
        return None

    def report(self) -> Mapping[str, object]:
        """The fields of `JudgeHealth` that it fills, and any more `warnings`."""
        return {}

    def baseline(self) -> Mapping[str, object]:
        """The fields of `Baseline` that it fills."""
        return {}


def planned(name: str, stage: Stage, questions: Sequence[Question] | int) -> PlannedCheck:
    """A line of the dry run. A number stands for so many calls on pairs of the usual size."""
    if isinstance(questions, int):
        return PlannedCheck(name=name, stage=stage, calls=questions, questions=())
    return PlannedCheck(name=name, stage=stage, calls=len(questions), questions=tuple(questions))
