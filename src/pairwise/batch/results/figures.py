"""A batch's figures beside the ranking: of each candidate, of each judge, and of the pairs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import polars as pl

from pairwise.batch.judging.judge_run import Judging
from pairwise.batch.outputs.entries import Entries
from pairwise.checks.uninformative import why_uninformative
from pairwise.ranking.win_rate import mean_score
from pairwise.records.base import digest
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import (
    CandidateResult,
    CriterionResult,
    FailureCount,
    JudgeResult,
    PairCounts,
    VerifierConflicts,
)
from pairwise.records.results.rankings import WinRate
from pairwise.records.settings.judges import Criterion
from pairwise.verifiers.pass_rates import summarise_findings
from pairwise.verifiers.trajectories import summarise_trajectories

_EXAMPLES = 20


def candidate_result(
    name: str, entries: Entries, criteria: dict[str, CriterionResult], *, verified: bool
) -> CandidateResult:
    own = [entry for _, entry in entries.of(name)]
    outputs = [entry.output for entry in own]
    seconds = [output.seconds for output in outputs if output.seconds is not None]
    costs = [output.cost for output in outputs if output.cost is not None]
    findings = [(entry.output.task_id, entry.findings) for entry in own]
    return CandidateResult(
        name=name,
        outputs=len(own),
        fingerprint=digest([entry.content for entry in own])[:12],
        mean_chars=fmean(len(entry.content) for entry in own) if own else None,
        verifiers=summarise_findings(findings) if verified else None,
        trajectories=summarise_trajectories(outputs),
        criteria=criteria,
        median_seconds=float(np.median(seconds)) if seconds else None,
        p95_seconds=float(np.quantile(seconds, 0.95)) if seconds else None,
        mean_cost=fmean(costs) if costs else None,
    )


def criterion_result(
    criterion: Criterion, name: str, entries: Entries, judging: Judging
) -> CriterionResult:
    version = judging.member.packets.criterion_version(criterion)
    graded: list[tuple[str, float]] = []
    ungraded = 0
    for _, task, request in entries.criterion_requests(criterion, version, [name]):
        if mark := judging.replies.marks.get(request.key or ""):
            graded.append((task, mark.score))
        else:
            ungraded += 1
    if criterion.per == "output":  # Leaving crashes out would reward skipping hard tasks.
        graded += [(e.output.task_id, 0.0) for _, e in entries.of(name) if e.output.crash]
    passed = round(sum(score for _, score in graded))
    return CriterionResult(
        version=version,
        passed=passed,
        failed=len(graded) - passed,
        ungraded=ungraded,
        rate=_share(graded),
    )


def judge_result(judging: Judging, entries: Entries, outcomes: Sequence[Outcome]) -> JudgeResult:
    member, marks = judging.member, judging.replies.marks
    judged = [outcome for outcome in outcomes if outcome.basis == "judge"]
    keys = (entries.keys(member.name, entries.pairing(outcome.pair)) for outcome in judged)
    scores = [(marks[straight].score, marks[swapped].score) for straight, swapped in keys]
    # Verdicts from summed orders agree by construction, which says nothing of the judge.
    orders = [] if member.judge.sum_orders else list(zip(judged, scores, strict=True))
    firsts = [(outcome.task, score) for outcome, both in orders for score in both]
    flips = sum(straight == swapped != 0.5 for _, (straight, swapped) in orders)
    return JudgeResult(
        name=member.name,
        version=member.version,
        model=member.judge.model,
        approved=member.approved,
        health=judging.health,
        reported_models=judging.reported_models,
        flip_rate=2 * flips / len(firsts) if firsts else None,
        first_position=_share(firsts),
        uninformative=why_uninformative(scores),
        failures=_by_kind(judging.failures),
    )


def _by_kind(failures: Sequence[Failure]) -> tuple[FailureCount, ...]:
    examples = {failure.kind: failure.detail for failure in failures}
    counts = Counter(failure.kind for failure in failures).most_common()
    return tuple(FailureCount(kind=kind, count=n, example=examples[kind]) for kind, n in counts)


def pair_counts(
    outcomes: Sequence[Outcome], entries: Entries, judgings: Sequence[Judging]
) -> PairCounts:
    bases = Counter(outcome.basis for outcome in outcomes)
    extras: defaultdict[str, int] = defaultdict(int)
    for outcome in outcomes:
        if outcome.basis == "judge":
            pairing = entries.pairing(outcome.pair)
            marks = [
                judging.replies.marks[key]
                for judging in judgings
                for key in entries.keys(judging.member.name, pairing)
            ]
            extras["reused"] += all(mark.reused for mark in marks)
            extras["cut"] += any(mark.cut for mark in marks)
            extras["disagreements"] += outcome.disagreement
    return PairCounts(
        planned=len(outcomes),
        judged=bases["judge"] + bases["identical"],
        identical=bases["identical"],
        decided_by_verifier=bases["verifier"] + bases["both_failed"],
        failed=bases["failed"],
        pending=bases["pending"],
        both_failed=bases["both_failed"],
        **extras,
    )


def verifier_conflicts(outcomes: Sequence[Outcome]) -> VerifierConflicts | None:
    sampled = [
        (outcome, abs(outcome.judge_score - outcome.score) > 0.5)
        for outcome in outcomes
        if outcome.basis == "verifier"
        and outcome.judge_score is not None
        and outcome.score is not None
    ]
    rate = _share([(outcome.task, float(fooled)) for outcome, fooled in sampled])
    if rate is None:
        return None
    conflicts = sorted((o for o, fooled in sampled if fooled), key=lambda o: -(o.confidence or 0))
    return VerifierConflicts(
        sampled=len(sampled),
        conflicts=len(conflicts),
        rate=rate,
        examples=tuple(outcome.pair for outcome in conflicts[:_EXAMPLES]),
    )


def _share(scores: Sequence[tuple[str, float]]) -> WinRate | None:
    """The mean of scores, with an interval that is clustered by their tasks."""
    return mean_score(pl.DataFrame(scores, {"task": pl.String, "score": pl.Float64}, orient="row"))
