"""The flow of a batch, from frozen inputs to a result."""

import importlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from pairwise.batch.attempt import Attempt
from pairwise.batch.judging.early_stop import EarlyStop
from pairwise.batch.judging.judge_run import Judging
from pairwise.batch.judging.reuse import with_inheritance, withdraw_outdated
from pairwise.batch.judging.state import BatchState
from pairwise.batch.judging.version_state import Member, members_of
from pairwise.batch.outputs.entries import Entries
from pairwise.batch.outputs.produce import produce_outputs
from pairwise.batch.outputs.verify import verified_outputs
from pairwise.batch.plan.estimates import sample_size
from pairwise.batch.plan.planner import COST_MARGIN, Planner
from pairwise.batch.plan.rounds import Rounds
from pairwise.batch.results.conclude import conclude
from pairwise.batch.results.outcomes import outcome_of
from pairwise.calls.budget import BudgetSpentError, Charge
from pairwise.calls.transport import OnDemand
from pairwise.errors import InputError, StoppedError
from pairwise.ranking.schedules.fixed import Pairing, shuffled
from pairwise.ranking.schedules.looks import ALL_TASKS
from pairwise.records.judging.plans import Plan
from pairwise.records.results.batch import Result


def run_batch(attempt: Attempt) -> Result:
    """Take a batch as far as it can go. However that ends, the store says where it stands."""
    state = None
    try:
        judges = members_of(attempt.setup, attempt.store, attempt.decisions)
        with _transports(attempt) as transports, ExitStack() as open_transports:
            attempt.jobs.begin(transports.release)
            entries = _collect_outputs(attempt, judges, transports)
            state = _schedule_pairs(attempt, judges, entries)
            transports.started()
            with _loading_the_ranking():
                _start_judges(state, transports, open_transports)
            if _opening_check(state) and _judge_pairs(state, transports):
                _closing_check(state)
    except StoppedError as error:
        return conclude(attempt, state, str(error))
    except (InputError, KeyboardInterrupt) as error:
        conclude(attempt, state, str(error) or "It was interrupted.")
        raise
    return conclude(attempt, state, None)


@contextmanager
def _transports(attempt: Attempt) -> Iterator[OnDemand]:
    transports = OnDemand(partial(attempt.controls.meter.begin, "Starting workers"))
    with closing(attempt.jobs), closing(transports):
        yield transports


@contextmanager
def _loading_the_ranking() -> Iterator[None]:
    """polars and scipy take a second to import, and so does a worker. This does both at once."""
    importlib.import_module("numpy")  # Ray needs it too, and two threads must not race for it.
    with ThreadPoolExecutor(1) as aside:
        aside.submit(importlib.import_module, "pairwise.batch.results.rankings")
        yield


def _collect_outputs(attempt: Attempt, members: Sequence[Member], transports: OnDemand) -> Entries:
    """Outputs and verifiers. Once there is a plan, no output is added."""
    tasks, names = attempt.inputs.tasks, [each.name for each in attempt.tournament.candidates]
    if any(member.changed for member in members):
        # This judge may not rank, so nothing is paid for but its regression check.
        return Entries(tasks, names, attempt.store.outputs.of(attempt.lease.batch))
    if attempt.store.batches.plan(attempt.lease.batch) is None:
        produce_outputs(attempt, transports)
    return Entries(tasks, names, verified_outputs(attempt, transports))


def _schedule_pairs(attempt: Attempt, members: Sequence[Member], entries: Entries) -> BatchState:
    members = [with_inheritance(member, attempt, entries) for member in members]
    earlier = attempt.store.batches.plan(attempt.lease.batch)
    plan = earlier or _plan(attempt, entries, members)
    if plan.looks and any(decision.kind == "judge_to_end" for decision in attempt.decisions):
        plan = plan.model_copy(update={"reached": {ALL_TASKS: len(plan.looks) - 1}})
    rounds = Rounds(plan, attempt.tournament, entries, attempt.names)
    return BatchState(attempt, members, entries, plan, rounds, resumed=earlier is not None)


def _plan(attempt: Attempt, entries: Entries, members: Sequence[Member]) -> Plan:
    if any(member.changed for member in members):
        return attempt.setup.estimate
    spent = attempt.store.calls.spend(attempt.lease.batch).cost
    plan = Planner(attempt.tournament, attempt.inputs.anchors, entries, members, spent=spent).plan()
    attempt.store.batches.set_plan(attempt.lease, plan)
    return plan


def _start_judges(state: BatchState, transports: OnDemand, open_transports: ExitStack) -> None:
    attempt, plan = state.attempt, state.plan
    for member in state.members:
        attempt.controls.meter.begin(f"Starting {member.name}")
        transport = open_transports.enter_context(transports.for_model(member.judge))
        withdraw_outdated(member, attempt)
        # The checks grow with the pairs paid for, and the plan may count on a lost cache.
        judged = plan.pairs - plan.decided_by_verifier - plan.identical
        paid = plan.paid_pairs if member.cache else judged
        state.judgings.append(Judging(member, transport, state.entries, paid, attempt))


def _opening_check(state: BatchState) -> bool:
    """Check each judge. One that fails ends the batch, so the others are spared the cost."""
    failing_first = sorted(state.judgings, key=lambda j: not (j.member.changed or j.health.alarms))
    return all(judging.open() for judging in failing_first)


def _judge_pairs(state: BatchState, transports: OnDemand) -> bool:
    """False if a judge drifted. With provider jobs, this takes a round for each wait."""
    with _reserving_for_closing_check(state):
        ask = partial(_ask_what_is_open, state)
        return state.attempt.jobs.until_answered(ask, transports.release, last=True)
    return True


def _ask_what_is_open(state: BatchState) -> bool:
    """The pairs, then a sample of those that verifiers decided, then the criteria."""
    attempt, entries, judgings, passed = state.attempt, state.entries, state.judgings, True
    replies = state.replies

    def judge(pairings: Iterable[Pairing]) -> bool:
        """The schedule goes on only once these pairs have their outcomes."""
        nonlocal passed
        passed = all(judging.judge(pairings) for judging in judgings)
        return passed and not attempt.jobs.unanswered

    if state.rounds.looks:
        EarlyStop(state).play(judge)
    else:
        state.rounds.play(judge, lambda pairing: outcome_of(pairing, entries, replies).score)
    if passed and not state.rounds.unfinished:
        decided = list(filter(entries.can_fool, state.rounds))
        size = sample_size(len(decided), attempt.tournament.verifier_sample)
        sample = [decided[i] for i in shuffled(range(len(decided)), attempt.tournament.seed)[:size]]
        for judging in judgings:
            judging.judge_blind(sample)
    for criterion in attempt.tournament.criteria if passed else ():
        judgings[0].grade(criterion, attempt.names)
    return passed


def _closing_check(state: BatchState) -> None:
    *others, last = state.judgings
    if all(judging.close() for judging in others):
        last.close()
        state.closed = True


@contextmanager
def _reserving_for_closing_check(state: BatchState) -> Iterator[None]:
    """Keep enough budget for the closing check, and go on to it when the rest is spent."""
    ledger, plan = state.attempt.controls.ledger, state.plan
    closing = [item for item in plan.items if item.kind == "closing_check"]
    calls, cost = sum(item.calls for item in closing), sum(item.cost or 0 for item in closing)
    # Asking again takes a few more, which the pairs must not pay for where the budget is exact.
    slack = max((state.attempt.tournament.budget.max_calls or 0) - plan.calls, 0)
    ledger.held = Charge(calls + min(calls // 4 + 3, slack // 2), cost * COST_MARGIN)
    try:
        yield
    except BudgetSpentError as error:
        state.budget_spent = str(error)
    finally:
        ledger.held = Charge()
