"""A batch's result in the terminal: the answer first, then how far to trust it."""

from collections.abc import Iterator, Sequence

from pairwise.cli.terminal.console import say
from pairwise.cli.terminal.layout import (
    add_row,
    count,
    dollars,
    new_table,
    paragraph,
    percent_range,
    show_table,
)
from pairwise.cli.views.audit import show_revision
from pairwise.cli.views.checks import health_line, show_findings, show_health
from pairwise.cli.views.dry_run import SCHEDULES
from pairwise.cli.views.ranking import describe_position, show_breakdown, show_ranking
from pairwise.records.judging.checks import JudgeHealth
from pairwise.records.results.batch import CandidateResult, JudgeResult, Result
from pairwise.records.review.audits import Revision
from pairwise.records.versions.history import Decision

MANY_FLIPS = 0.3


def show_result(result: Result, revised: Revision | None = None, *, detail: bool = False) -> None:
    for notice in result.notices:
        paragraph(notice, "bold yellow")
    if rankings := result.rankings:
        beside = [line for judge in result.judges for line in _judge_lines(judge, result)]
        show_ranking(rankings.overall, beside=beside)
        if revised:
            show_revision(revised)
        show_breakdown("tag", rankings.by_tag)
        show_breakdown("dimension", rankings.by_dimension)
        show_breakdown("judge", rankings.by_judge)
    else:
        _show_status(result)
    _show_verifiers(result.candidates)
    _show_measures(result.candidates)
    say()
    for judge in result.judges:
        _show_judge(judge, ranked=rankings is not None, detail=detail)
    _show_pairs(result)
    for decision in result.decisions:
        if decision.kind not in ("release", "import"):  # The notices have those.
            paragraph(decision_line(decision))
    for warning in result.warnings:
        paragraph(f"warning: {warning}", "yellow")


def decision_line(decision: Decision) -> str:
    what = " ".join(filter(None, (decision.kind.replace("_", " "), decision.subject)))
    return f"Decided by {decision.who} on {decision.at:%Y-%m-%d}, {what}: {decision.reason}"


def _show_status(result: Result) -> None:
    style = "bold red" if result.status in ("quarantined", "rejected") else "bold yellow"
    paragraph(f"Batch {result.batch} is {result.status}, so it has no ranking.", style)
    alarms = [a.message for judge in result.judges if judge.health for a in judge.health.alarms]
    for reason in result.reasons:
        if not reason.endswith(tuple(alarms)):  # Those follow, with their evidence.
            say(reason)


def _label(judge: JudgeResult) -> str:
    return f"{judge.name}@{judge.version}" + ("" if judge.approved else " (unapproved)")


def judge_line(label: str, judge: JudgeResult, health: JudgeHealth) -> str:
    """Without its preference for a position, which has a line of its own, with an interval."""
    habits = health.habits and health.habits.model_copy(update={"position_preference": None})
    line = health_line(label, health.model_copy(update={"habits": habits}))
    flips = "" if judge.flip_rate is None else f", position flips {judge.flip_rate:.0%}"
    return f"{line.removesuffix('.')}{flips}."


def _judge_lines(judge: JudgeResult, result: Result) -> Iterator[str]:
    """How far to trust a judge's ranking."""
    if health := judge.health:
        yield judge_line(_label(judge), judge, health)
    if (judge.flip_rate or 0) >= MANY_FLIPS:
        yield (
            f"warning: In {judge.flip_rate:.0%} of pairs, {judge.name} named the other winner when "
            "the outputs changed places. Those count as ties, so this ranking can miss real "
            f"differences. See them with: pairwise audit {result.batch}"
        )
    if judge.calibration is None:
        yield f"{judge.name} was never checked against people: see `pairwise calibrate`."
    elif judge.calibration.verdict != "ship":
        yield f"warning: {judge.name} agreed too little with people in its last calibration."


def _show_judge(judge: JudgeResult, *, ranked: bool, detail: bool) -> None:
    if judge.health and not ranked:
        show_health(_label(judge), judge.health, detail=detail)
    elif judge.health and detail:
        show_findings(judge.health, detail=True)
    elif judge.health:
        for warning in judge.health.warnings:
            paragraph(f"warning: {warning}", "yellow")
    if ranked and judge.first_position:
        paragraph(f"{judge.name}: {describe_position(judge.first_position)}")
    for failure in judge.failures:
        kind = failure.kind.replace("_", " ")
        paragraph(
            f"{count(failure.count, 'failure')} ({kind}), such as: {failure.example}", "yellow"
        )


def _show_pairs(result: Result) -> None:
    pairs, spend = result.pairs, result.spend
    paragraph(f"{count(pairs.planned, 'pair')}, {SCHEDULES[result.schedule]}: {pairs.describe()}.")
    if pairs.both_failed:
        paragraph(
            f"In {pairs.both_failed / pairs.planned:.0%} of pairs both outputs failed a verifier. "
            "Those tie, which pulls the ratings together."
        )
    if conflicts := result.verifier_conflicts:
        rate = conflicts.rate
        paragraph(
            f"Not shown the verifiers' results, the judge preferred the failing output in "
            f"{conflicts.conflicts:,} of {count(conflicts.sampled, 'sampled pair')} "
            f"({rate.rate:.0%}, 95% interval {percent_range(rate.low, rate.high)}). "
            "That changed no outcome."
        )
    paid = f"{count(spend.calls, 'call')}, {spend.input_tokens + spend.output_tokens:,} tokens"
    if spend.cost:
        paid += f", {'over ' * bool(spend.unpriced_calls)}{dollars(spend.cost)}"
    paragraph(f"Batch {result.batch}: {paid}.", "dim")


def _show_verifiers(candidates: Sequence[CandidateResult]) -> None:
    summaries = {c.name: c.verifiers for c in candidates if c.verifiers}
    if not summaries:
        return
    table = new_table("candidate", ">passes verifiers", "fails", "pass^k")
    for name, summary in summaries.items():
        overall = summary.overall
        passed = f"{overall.passed:,}/{overall.passed + overall.failed:,}"
        fails = [f"{v} {rate.failed:,}" for v, rate in summary.verifiers.items() if rate.failed]
        fails += [f"errors {overall.errors:,}"] * bool(overall.errors)
        repeated = summary.pass_hat_k[:4] if len(summary.pass_hat_k) > 1 else ()
        add_row(
            table,
            name,
            f"{passed} ({overall.rate or 0:.0%})",
            ", ".join(fails),
            " ".join(f"{chance:.3f}" for chance in repeated),
        )
    if not any(table.columns[-1].cells):
        table.columns.pop()
    show_table(table)


def _show_measures(candidates: Sequence[CandidateResult]) -> None:
    rows = {candidate.name: _measures(candidate) for candidate in candidates}
    if headers := list(dict.fromkeys(header for row in rows.values() for header in row)):
        table = new_table("candidate", *(f">{header}" for header in headers))
        for name, row in rows.items():
            add_row(table, name, *(row.get(header, "") for header in headers))
        show_table(table)


def _measures(candidate: CandidateResult) -> dict[str, str]:
    row = {
        name
        + " (uncalibrated)"
        * (not result.calibrated): f"{result.passed:,}/{result.passed + result.failed:,}"
        + f" ({result.rate.rate:.0%})"
        + f", {result.ungraded:,} ungraded" * bool(result.ungraded)
        for name, result in candidate.criteria.items()
        if result.rate
    }
    if steps := candidate.trajectories:
        row["tool calls"] = f"{steps.calls:,}"
        row["unnecessary"] = f"{steps.unnecessary_calls:,}"
        row["retries"] = f"{steps.retries:,}"
        if steps.variation is not None:
            row["variation"] = f"{steps.variation:.2f}"
    if candidate.median_seconds is not None:
        row["median time"] = f"{candidate.median_seconds:.2f} s"
    if candidate.mean_cost:
        row["cost each"] = dollars(candidate.mean_cost)
    return row
