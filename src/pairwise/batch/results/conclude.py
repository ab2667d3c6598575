"""End an attempt: decide the status, work out the result, and store both."""

from collections.abc import Iterator, Sequence

from pairwise.batch.attempt import Attempt
from pairwise.batch.imported import is_imported
from pairwise.batch.judging.early_stop import EarlyStop
from pairwise.batch.judging.state import BatchState
from pairwise.batch.results.approvals import with_credentials
from pairwise.batch.results.coverage import MIN_COVERAGE, criterion_gap, not_accepted, pair_gap
from pairwise.batch.results.outcomes import outcome_of
from pairwise.batch.results.quarantine import held, waivers_needed
from pairwise.batch.results.regressions import with_regressions
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.batch import AnchorFigures, Result
from pairwise.records.settings.candidates import LiveCandidate
from pairwise.records.versions.history import PUBLISHED, KeptBaseline, Status

_STOPPED_EARLY = "It stopped at a quarantine, which is released. The other checks run again."
_AFTER_FAILURES = (
    "Resume to try the failed ones again, or with --exclude CANDIDATE or "
    "--accept-failures, and a --reason."
)


def conclude(attempt: Attempt, state: BatchState | None, stop: str | None) -> Result:
    """`stop` says why the attempt ended early, if it did."""
    store, lease = attempt.store, attempt.lease
    attempt.controls.meter.begin("Ranking")
    ending = {"status": "incomplete", "reasons": (stop,), "spend": store.calls.spend(lease.batch)}
    result = store.batches.result(lease.batch).model_copy(update=ending)
    outcomes, baselines, also = [], {}, None
    if state and len(state.judgings) == len(attempt.setup.versions):
        replies = state.replies
        outcomes = [outcome_of(pairing, state.entries, replies) for pairing in state.rounds]

        def ended(status: Status, reasons: Sequence[str]) -> Result:
            bare = result.model_copy(update={"status": status, "reasons": tuple(reasons)})
            return _with_figures(bare, state, outcomes)

        if objections := list(_objections(state)):
            if_released = ended(*_status(state, outcomes, _STOPPED_EARLY))
            result = ended("quarantined", objections)
            also = held(attempt, state, outcomes, result, if_released).insert
        else:
            result = ended(*_status(state, outcomes, stop))
        baselines = dict(_baselines(state, result.status))
    result = with_credentials(result, store)
    store.batches.finish(lease, result, outcomes, baselines, also, attempt.before_ending)
    attempt.controls.meter.log("batch ended", status=result.status, calls=result.spend.calls)
    return result


def _baselines(state: BatchState, status: Status) -> Iterator[tuple[str, KeptBaseline]]:
    """The one that each judge was held to, or sets. The verdict cache is keyed by it."""
    if is_imported(state.attempt.decisions):
        return
    for judging in state.judgings:
        if kept := judging.member.kept or (judging.new_baseline() if status == "trusted" else None):
            yield judging.member.name, kept


def _status(
    state: BatchState, outcomes: Sequence[Outcome], stop: str | None
) -> tuple[Status, list[str]]:
    """Where the batch stands once any check that has fired is waived."""
    offer = _offer_to_accept(outcomes)
    if not state.closed:
        return "incomplete", [stop or "", *offer]
    spent = [state.budget_spent] if state.budget_spent else []
    if gaps := _gaps(state, outcomes):
        remedy = [*spent, *offer] if spent else [_AFTER_FAILURES]
        needs = f"A result needs {MIN_COVERAGE:.0%}, overall and for each candidate."
        return "incomplete", [*(f"{gap} {needs}" for gap in gaps), *remedy]
    if state.rounds.unfinished or all(outcome.score is None for outcome in outcomes):
        return "incomplete", spent or ["No pair has an outcome."]
    earlier = (waiver for decision in state.attempt.decisions for waiver in decision.waived)
    waived = [waiver.message for waiver in (*earlier, *waivers_needed(state))]
    return "released" if waived else "trusted", waived


def _offer_to_accept(outcomes: Sequence[Outcome]) -> list[str]:
    failed = sum(outcome.basis == "failed" for outcome in outcomes)
    return [f"{failed:,} of {len(outcomes):,} pairs failed. {_AFTER_FAILURES}"] if failed else []


def _gaps(state: BatchState, outcomes: Sequence[Outcome]) -> list[str]:
    entries, judgings = state.entries, state.judgings
    broken = state.attempt.accepts_failures and state.resumed
    gaps = [pair_gap(not_accepted(outcomes, entries, judgings, broken=broken))]
    gaps += (
        criterion_gap(c, state.attempt.names, entries, judgings[0])
        for c in state.attempt.tournament.criteria
    )
    return list(filter(None, gaps))


def _objections(state: BatchState) -> Iterator[str]:
    for judging in state.judgings:
        if objection := judging.member.objection(state.attempt.lease.batch):
            yield objection
        who = f"{judging.member.name}: " if len(state.judgings) > 1 else ""
        yield from (who + alarm.message for alarm in judging.health.alarms)


def _with_figures(result: Result, state: BatchState, outcomes: Sequence[Outcome]) -> Result:
    from pairwise.batch.results import figures, rankings  # They are slow to import.

    entries, judgings, rules = state.entries, state.judgings, state.attempt.tournament
    published = result.status in PUBLISHED
    judge, *panel = (figures.judge_result(judging, entries, outcomes) for judging in judgings)
    score = judge.health.anchors if judge.health else None
    criteria = rules.criteria if published else ()
    verified = any(entry.findings for name in state.attempt.names for _, entry in entries.of(name))
    candidates = [
        figures.candidate_result(
            name,
            entries,
            {c.name: figures.criterion_result(c, name, entries, judgings[0]) for c in criteria},
            verified=verified,
        )
        for name in state.attempt.names
    ]
    ranked, uninformative, stopping = None, None, None
    if published:
        stopping = EarlyStop(state).result() if state.rounds.looks else None
        ranked = rankings.rank_batch(
            outcomes,
            entries,
            state.replies,
            rules.control,
            state.rounds.adaptive,
            rules.reference,
            stopping,
        )
        ranked, uninformative = rankings.unless_uninformative(ranked, (judge, *panel))
    found = {
        "judge": judge,
        "panel": tuple(panel),
        "anchors": AnchorFigures(
            accuracy=score and score.accuracy, mean_confidence=score and score.mean_confidence
        ),
        "planted": judge.health.planted if judge.health else (),
        "pairs": figures.pair_counts(outcomes, entries, judgings),
        "ranking": ranked and ranked.overall.ranking,
        "rankings": ranked,
        "stopping": stopping,
        "uninformative": uninformative,
        "candidates": tuple(candidates),
        "verifier_conflicts": figures.verifier_conflicts(outcomes),
        "schedule": state.rounds.kind,
        "warnings": tuple(dict.fromkeys(_warnings(state, outcomes, published))),
    }
    tags = {task.id: task.tags for task in state.attempt.inputs.tasks}
    return with_regressions(result.model_copy(update=found), outcomes, tags, rules.incumbent)


def _warnings(state: BatchState, outcomes: Sequence[Outcome], published: bool) -> Iterator[str]:
    yield from state.attempt.setup.warnings
    for judging in state.judgings:
        yield from judging.warnings()
    entries = state.entries
    broken = [
        finding
        for name in state.attempt.names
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
        live = {c.name for c in state.attempt.tournament.candidates if isinstance(c, LiveCandidate)}
        if state.budget_spent:
            yield "The budget ran out shortly before the end, so a few calls were not made."
        if gap := pair_gap(outcomes):
            yield f"Failures were accepted: {gap}"
        wanted = len(state.attempt.inputs.tasks) * state.attempt.tournament.trials
        for name in state.attempt.names:
            if name in live and (have := len(entries.of(name))) < wanted:
                yield f"Failures were accepted: {name} has {have:,} of {wanted:,} outputs."
        ranked = {name for o in outcomes if o.score is not None for name in (o.left, o.right)}
        if absent := [name for name in state.attempt.names if name not in ranked]:
            yield f"Not ranked, for lack of any outcome: {', '.join(absent)}."
