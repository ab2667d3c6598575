"""End an attempt: decide the status, work out the result, and store both."""

from collections.abc import Iterator, Sequence

from pairwise.batch.attempt import Attempt
from pairwise.batch.imported import is_imported
from pairwise.batch.judging.judge_run import Judging
from pairwise.batch.judging.state import Contest
from pairwise.batch.results.approvals import with_credentials
from pairwise.batch.results.coverage import MIN_COVERAGE, criterion_gap, not_accepted, pair_gap
from pairwise.batch.results.outcomes import outcome_of
from pairwise.batch.results.quarantine import held, waivers_needed
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.batch import AnchorFigures, Result
from pairwise.records.settings.candidates import LiveCandidate
from pairwise.records.versions.history import KeptBaseline, Status

_STOPPED_EARLY = "It stopped at a quarantine, which is released. The other checks run again."
_AFTER_FAILURES = (
    "Resume to try the failed ones again, or with --exclude CANDIDATE or "
    "--accept-failures, and a --reason."
)


def conclude(attempt: Attempt, contest: Contest | None, stop: str | None) -> Result:
    """`stop` says why the attempt ended early, if it did."""
    store, lease = attempt.store, attempt.lease
    attempt.controls.meter.begin("Ranking")
    ending = {"status": "incomplete", "reasons": (stop,), "spend": store.calls.spend(lease.batch)}
    result = store.batches.result(lease.batch).model_copy(update=ending)
    outcomes, baselines, also = [], {}, None
    if contest and len(contest.judgings) == len(attempt.setup.versions):
        replies = contest.replies
        outcomes = [outcome_of(pairing, contest.entries, replies) for pairing in contest.rounds]

        def ended(status: Status, reasons: Sequence[str]) -> Result:
            bare = result.model_copy(update={"status": status, "reasons": tuple(reasons)})
            return _with_figures(bare, attempt, contest, outcomes)

        if objections := list(_objections(attempt, contest.judgings)):
            if_released = ended(*_status(attempt, contest, outcomes, _STOPPED_EARLY))
            result = ended("quarantined", objections)
            also = held(attempt, contest, outcomes, result, if_released).insert
        else:
            result = ended(*_status(attempt, contest, outcomes, stop))
        baselines = dict(_baselines(attempt, contest, result.status))
    result = with_credentials(result, store)
    store.batches.finish(lease, result, outcomes, baselines, also)
    attempt.controls.meter.log("batch ended", status=result.status, calls=result.spend.calls)
    return result


def _baselines(
    attempt: Attempt, contest: Contest, status: Status
) -> Iterator[tuple[str, KeptBaseline]]:
    """The one that each judge was held to, or sets. The verdict cache is keyed by it."""
    if is_imported(attempt.decisions):
        return
    for judging in contest.judgings:
        if kept := judging.member.kept or (judging.new_baseline() if status == "trusted" else None):
            yield judging.member.name, kept


def _status(
    attempt: Attempt, contest: Contest, outcomes: Sequence[Outcome], stop: str | None
) -> tuple[Status, list[str]]:
    """Where the batch stands once any check that has fired is waived."""
    offer = _offer_to_accept(outcomes)
    if not contest.closed:
        return "incomplete", [stop or "", *offer]
    spent = [contest.budget_spent] if contest.budget_spent else []
    if gaps := _gaps(attempt, contest, outcomes):
        remedy = [*spent, *offer] if spent else [_AFTER_FAILURES]
        needs = f"A result needs {MIN_COVERAGE:.0%}, overall and for each candidate."
        return "incomplete", [*(f"{gap} {needs}" for gap in gaps), *remedy]
    if contest.rounds.unfinished or all(outcome.score is None for outcome in outcomes):
        return "incomplete", spent or ["No pair has an outcome."]
    earlier = (waiver for decision in attempt.decisions for waiver in decision.waived)
    waived = [waiver.message for waiver in (*earlier, *waivers_needed(contest))]
    return "released" if waived else "trusted", waived


def _offer_to_accept(outcomes: Sequence[Outcome]) -> list[str]:
    failed = sum(outcome.basis == "failed" for outcome in outcomes)
    return [f"{failed:,} of {len(outcomes):,} pairs failed. {_AFTER_FAILURES}"] if failed else []


def _gaps(attempt: Attempt, contest: Contest, outcomes: Sequence[Outcome]) -> list[str]:
    entries, judgings = contest.entries, contest.judgings
    broken = attempt.accepts_failures and contest.resumed
    gaps = [pair_gap(not_accepted(outcomes, entries, judgings, broken=broken))]
    gaps += (
        criterion_gap(c, attempt.names, entries, judgings[0]) for c in attempt.tournament.criteria
    )
    return list(filter(None, gaps))


def _objections(attempt: Attempt, judgings: Sequence[Judging]) -> Iterator[str]:
    for judging in judgings:
        if objection := judging.member.objection(attempt.lease.batch):
            yield objection
        who = f"{judging.member.name}: " if len(judgings) > 1 else ""
        yield from (who + alarm.message for alarm in judging.health.alarms)


def _with_figures(
    result: Result, attempt: Attempt, contest: Contest, outcomes: Sequence[Outcome]
) -> Result:
    from pairwise.batch.results import (
        figures,  # See `driver._preload`.
        rankings,  # See `driver._preload`.
    )

    entries, judgings = contest.entries, contest.judgings
    published = result.status in ("trusted", "released")
    judge, *panel = (figures.judge_result(judging, entries, outcomes) for judging in judgings)
    score = judge.health.anchors if judge.health else None
    criteria = attempt.tournament.criteria if published else ()
    verified = any(entry.findings for name in attempt.names for _, entry in entries.of(name))
    candidates = [
        figures.candidate_result(
            name,
            entries,
            {c.name: figures.criterion_result(c, name, entries, judgings[0]) for c in criteria},
            verified=verified,
        )
        for name in attempt.names
    ]
    ranked = None
    if published:
        control, adaptive = attempt.tournament.control, contest.rounds.adaptive
        ranked = rankings.rank_batch(outcomes, entries, contest.replies, control, adaptive)
    found = {
        "judge": judge,
        "panel": tuple(panel),
        "anchors": AnchorFigures(
            accuracy=score and score.accuracy, mean_confidence=score and score.mean_confidence
        ),
        "pairs": figures.pair_counts(outcomes, entries, judgings),
        "ranking": ranked and ranked.overall.ranking,
        "rankings": ranked,
        "candidates": tuple(candidates),
        "verifier_conflicts": figures.verifier_conflicts(outcomes),
        "schedule": contest.rounds.kind,
        "warnings": tuple(dict.fromkeys(_warnings(attempt, contest, outcomes, published))),
    }
    return result.model_copy(update=found)


def _warnings(
    attempt: Attempt, contest: Contest, outcomes: Sequence[Outcome], published: bool
) -> Iterator[str]:
    yield from attempt.setup.warnings
    for judging in contest.judgings:
        yield from judging.warnings()
    entries = contest.entries
    broken = [
        finding
        for name in attempt.names
        for _, entry in entries.of(name)
        for finding in entry.findings
        if finding.status == "error"
    ]
    if broken:
        yield (
            f"Verifiers broke {len(broken):,} times, which fails those pairs and not the "
            f'candidate. The first was "{broken[0].verifier}": {broken[0].evidence}'
        )
    if published:
        live = {c.name for c in attempt.tournament.candidates if isinstance(c, LiveCandidate)}
        if contest.budget_spent:
            yield "The budget ran out shortly before the end, so a few calls were not made."
        if gap := pair_gap(outcomes):
            yield f"Failures were accepted: {gap}"
        wanted = len(attempt.inputs.tasks) * attempt.tournament.trials
        for name in attempt.names:
            if name in live and (have := len(entries.of(name))) < wanted:
                yield f"Failures were accepted: {name} has {have:,} of {wanted:,} outputs."
        ranked = {name for o in outcomes if o.score is not None for name in (o.left, o.right)}
        if absent := [name for name in attempt.names if name not in ranked]:
            yield f"Not ranked, for lack of any outcome: {', '.join(absent)}."
