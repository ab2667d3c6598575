"""Put golden sets before a judge, and keep how it fared."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pairwise.batch.judging.judge_caller import CriterionCase, Request
from pairwise.batch.judging.version_state import Member
from pairwise.rater_agreement.measure import measure_agreement
from pairwise.records.base import digest
from pairwise.records.judging.pairs import Failure, Grade, Question, Reply, Verdict
from pairwise.records.review.agreement import GoldenOutput, GoldenPair, Label, Labelled
from pairwise.records.settings.judges import Criterion
from pairwise.records.settings.tournament import Calibration
from pairwise.records.versions.calibrations import Calibrated, CalibrationRun
from pairwise.versions.golden_sets import judge_golden_pairs
from pairwise.versions.standalone_run import Runner, StandaloneRun


@dataclass(frozen=True)
class PairSet:
    """Golden pairs for one judge, without its few-shot examples."""

    member: Member
    rows: Sequence[GoldenPair]
    left_out: int

    @property
    def calls(self) -> int:
        return 2 * len(self.rows)

    @property
    def subject(self) -> tuple[str | None, str]:
        """The criterion, and the version that is measured."""
        return None, self.member.version

    def label(self, standalone: StandaloneRun) -> list[Labelled]:
        def ask(questions: Sequence[Question]) -> list[Reply]:
            requests = [Request(q, key=digest(q.subject, q.swapped)) for q in questions]
            replies = standalone.answers(f"Calibrating {self.member.name}", requests)
            return [reply for reply in replies if not isinstance(reply, Grade)]

        return judge_golden_pairs(self.rows, ask)


@dataclass(frozen=True)
class CriterionSet:
    """Golden outputs or steps for one criterion, without its few-shot examples."""

    member: Member
    rows: Sequence[GoldenOutput]
    left_out: int
    criterion: Criterion

    @property
    def calls(self) -> int:
        return len(self.rows)

    @property
    def subject(self) -> tuple[str | None, str]:
        return self.criterion.name, self.member.packets.criterion_version(self.criterion)

    def label(self, standalone: StandaloneRun) -> list[Labelled]:
        requests = [
            Request(CriterionCase(self.criterion, r.id, r.task, r.reference, r.output), key=r.id)
            for r in self.rows
        ]
        replies = standalone.answers(f"Calibrating {self.criterion.name}", requests)
        return list(map(_graded, self.rows, replies))


GoldenSet = PairSet | CriterionSet


def calibrate_sets(
    golden_sets: Sequence[GoldenSet], runner: Runner, limits: Calibration
) -> list[Calibrated]:
    """Have the judge label each set, compare it with the people, and store the results."""
    results = [_calibrate(golden_set, runner, limits) for golden_set in golden_sets]
    # Only now: a set whose result is stored would be paid for again after a stop in a later one.
    for run, _ in results:
        runner.store.calibrations.add(run)
    return [Calibrated(**dict(run), previous=previous) for run, previous in results]


def _calibrate(
    golden_set: GoldenSet, runner: Runner, limits: Calibration
) -> tuple[CalibrationRun, CalibrationRun | None]:
    """The run, and the one of another version to compare it with."""
    store, judge, (criterion, version) = runner.store, golden_set.member.name, golden_set.subject
    golden = digest([row.model_dump(mode="json") for row in golden_set.rows])[:12]
    earlier = [run for run in store.calibrations.all_of(judge) if run.criterion == criterion]
    finished = [run.sitting for run in earlier]
    with runner.of(
        golden_set.member, "golden", *golden_set.subject, golden, finished=finished
    ) as standalone:
        rows = golden_set.label(standalone)
    run = CalibrationRun(
        judge=judge,
        criterion=criterion,
        version=version,
        golden=golden,
        at=datetime.now(UTC),
        agreement=measure_agreement(
            rows, min_kappa=limits.min_kappa, max_lenient=limits.max_lenient
        ),
        examples_left_out=golden_set.left_out,
        sitting=standalone.key,
    )
    others = [other for other in earlier if other.version != version]
    same_set = [
        other for other in others if (other.version, other.golden) == (others[0].version, golden)
    ]
    return run, next(iter(same_set or others), None)


def _graded(row: GoldenOutput, reply: Verdict | Grade | Failure) -> Labelled:
    assert not isinstance(reply, Verdict)
    label: Label | None
    if isinstance(reply, Grade):
        label, reasons = "pass" if reply.passed else "fail", reply.reasons
    else:
        label, reasons = None, (f"{reply.kind}: {reply.detail}",)
    return Labelled(id=row.id, human=row.human, critical=row.critical, judge=label, reasons=reasons)
