"""Pass rates, and pass^k (Yao and others, 2024, "τ-bench")."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import comb
from statistics import fmean

from pairwise.records.settings.verifiers import (
    CRASH,
    Finding,
    PassRate,
    Status,
    VerifierSummary,
    status_of,
)


def summarise_findings(results: Iterable[tuple[str, Sequence[Finding]]]) -> VerifierSummary:
    """One candidate's rates, from the task id and the findings of each of its outputs."""
    results = list(results)
    names = dict.fromkeys(finding.verifier for _, findings in results for finding in findings)
    trials: defaultdict[str, list[Status]] = defaultdict(list)
    for task_id, findings in results:
        trials[task_id].append(status_of(findings))
    return VerifierSummary(
        overall=_rate(status for statuses in trials.values() for status in statuses),
        verifiers={
            name: _rate(status_under(name, findings) for _, findings in results) for name in names
        },
        pass_hat_k=_pass_hat_k([_rate(statuses) for statuses in trials.values()]),
    )


def status_under(verifier: str, findings: Sequence[Finding]) -> Status | None:
    """An output's status under one verifier, or None if that verifier has no result for it."""
    if own := [finding for finding in findings if finding.verifier == verifier]:
        return status_of(own)
    if verifier == CRASH:
        return "pass"
    # A missing output has no recorded checks. Leaving it out would reward skipping hard tasks.
    return "fail" if any(finding.verifier == CRASH for finding in findings) else None


def _rate(statuses: Iterable[Status | None]) -> PassRate:
    counts = Counter(statuses)
    return PassRate(passed=counts["pass"], failed=counts["fail"], errors=counts["error"])


def _pass_hat_k(tasks: list[PassRate]) -> tuple[float, ...]:
    """Up to the fewest trials of any task, so that every k rests on the same tasks."""
    counts = [(task.passed, task.passed + task.failed) for task in tasks if task.rate is not None]
    fewest = min((trials for _, trials in counts), default=0)
    return tuple(
        fmean(comb(passed, k) / comb(trials, k) for passed, trials in counts)
        for k in range(1, fewest + 1)
    )
