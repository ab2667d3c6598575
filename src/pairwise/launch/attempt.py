"""One attempt at a stored batch, in this process. A first run is a resume with nothing done."""

import getpass
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from pydantic import ValidationError

from pairwise.batch.attempt import Attempt
from pairwise.batch.driver import run_batch
from pairwise.batch.imported import check_may_run
from pairwise.batch.judging.version_state import members_of
from pairwise.batch.outputs.functions import require_functions
from pairwise.batch.plan.preflight import needs_of, preflight
from pairwise.calls.controls import OnProgress
from pairwise.errors import (
    ConflictError,
    InputError,
    PairwiseError,
    StoppedError,
    StoreError,
    cause_of,
)
from pairwise.launch.webhook import Webhook
from pairwise.launch.work_ahead import work_ahead
from pairwise.readers.inputs.tournament import dotted
from pairwise.records.judging.plans import Setup
from pairwise.records.results.batch import Result
from pairwise.records.service.driver_orders import Changes
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import Decision
from pairwise.review.current_result import result_of
from pairwise.review.people.conclusion import with_people
from pairwise.store.store import Location, Store, open_store
from pairwise.workers.cluster.inspect_nodes import inspect_nodes
from pairwise.workers.cluster.join import joined


def attempt(
    batch: str,
    changes: Changes,
    store: Location,
    *,
    address: str | None = None,
    checked: bool = False,
    launched: bool = False,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Result:
    """Take a batch as far as it can go. One that has ended is returned as it is.

    `checked`: the caller has just checked its settings and machines. `launched`: it was queued
    for this driver, and must not run if someone has cancelled it since.
    """
    with open_store(store) as opened, ExitStack() as stack:
        batch = opened.batches.find(batch)
        decided = _decisions(opened, batch, changes)
        result = opened.batches.result(batch)
        reopens = _reopens(result, changes)
        if result.status not in ("queued", "running", "incomplete") and not (decided or reopens):
            return result_of(opened, batch)
        check_may_run(batch, opened)
        require_functions(batch, opened, changes.exclude)
        setup = _amended(opened.batches.setup(batch), changes)
        if not checked:
            inputs = opened.batches.inputs(batch)
            inputs = inputs.model_copy(update={"tournament": setup.tournament})
            preflight(inputs, lambda _: f"batch {batch}", workers_here=not address)
            del inputs
            stack.enter_context(checked_cluster(address, setup.tournament))
        webhook, ended = Webhook.from_environment(batch), None
        if reopens:
            result = _reopen(opened, batch, changes)
        else:
            decided += _to_end(result, setup, changes)
        try:
            with opened.lease(batch, launched=launched) as lease:
                opened.batches.amend(lease, setup, decided)
                loaded = Attempt.load(
                    opened,
                    lease,
                    progress,
                    stop,
                    accepts_failures=changes.accept_failures,
                    wait=changes.wait,
                    abandon_jobs=changes.abandon_jobs,
                )
                loaded = replace(loaded, before_ending=partial(work_ahead, opened))
                try:
                    ended = with_people(run_batch(loaded), opened)
                except PairwiseError as error:
                    ended = _broken_off(result, opened, error)
                    raise
            if ended.rankings and setup.tournament.gates:
                from pairwise.report.history import history_of  # It is slow to import.

                history_of(opened, ended.name, last=1, until=batch)  # Keeps what the gates find.
            return ended
        except PairwiseError:
            raise
        except Exception as error:
            crash = StoppedError(f"Its driver crashed: {cause_of(error)}")
            with suppress(StoreError):
                opened.batches.abandon(batch, str(crash))
            ended = _broken_off(result, opened, crash)
            raise
        finally:  # With the lease let go, so that a receiver may resume the batch at once.
            if webhook and ended and (changes.wait or not ended.waits_for_jobs):
                webhook.announce(ended)


def check_changes(store: Store, batch: str, changes: Changes) -> None:
    """Refuse what a resume with these changes would refuse."""
    check_may_run(batch, store)
    require_functions(batch, store, changes.exclude)
    _decisions(store, batch, changes)
    _amended(store.batches.setup(batch), changes)


def enqueue_changed(store: Store, batch: str, changes: Changes) -> Changes:
    """Queue a batch with its new limits and without those left out. Returns the driver's part."""
    decided = [each for each in _decisions(store, batch, changes) if each.kind == "exclude"]
    setup = _amended(store.batches.setup(batch), changes)
    if _reopens(result := store.batches.result(batch), changes):
        _reopen(store, batch, changes)
    else:
        decided += _to_end(result, setup, changes)
    store.batches.enqueue(batch, setup, decided)
    return changes.model_copy(update={"exclude": (), "to_end": False})


def _reopens(result: Result, changes: Changes) -> bool:
    """Without `wait`, a resume polls for provider jobs, and must not undo what they saved."""
    return result.stopped_early and (changes.wait if changes.to_end is None else changes.to_end)


def _reopen(store: Store, batch: str, changes: Changes) -> Result:
    """The ranking is not given up for an attempt that is sure to be quarantined."""
    setup, decisions = store.batches.setup(batch), store.batches.decisions(batch)
    for member in members_of(setup.model_copy(update={"fresh": True}), store, decisions):
        if member.changed:
            raise ConflictError(
                f'Batch {batch} cannot go on: its version of judge "{member.name}" is no longer '
                "the approved one.\nRun the tournament again, without `stop`."
            )
    store.batches.reopen(batch, _judge_to_end(changes))
    return store.batches.result(batch)


def _to_end(result: Result, setup: Setup, changes: Changes) -> list[Decision]:
    """For a batch that has not stopped yet."""
    known = any(decision.kind == "judge_to_end" for decision in result.decisions)
    wanted = changes.to_end and setup.tournament.stop == "when_decided"
    return [_judge_to_end(changes)] if wanted and not known else []


def _judge_to_end(changes: Changes) -> Decision:
    who, reason = changes.who or getpass.getuser(), changes.reason or "None was given."
    return Decision(kind="judge_to_end", who=who, reason=reason, at=datetime.now(UTC))


@contextmanager
def checked_cluster(address: str | None, tournament: Tournament) -> Iterator[None]:
    """Join the cluster, if one is named, and see that its nodes have what the tournament needs."""
    if not address:
        yield
        return
    with joined(address):
        inspect_nodes([(dotted(keys), need) for keys, need in needs_of(tournament)])
        yield


def _broken_off(before: Result, store: Store, error: PairwiseError) -> Result:
    """What to announce of an attempt that an error ended, which may be the loss of the store."""
    with suppress(StoreError):
        if (stored := store.batches.result(before.batch)).status != "running":
            return stored
    return before.model_copy(update={"status": "incomplete", "reasons": (str(error),)})


def refusal(error: ValidationError) -> InputError:
    problem = error.errors()[0]
    return InputError(f"`{problem['loc'][-1]}`: {problem['msg']}.")


def _amended(setup: Setup, changes: Changes) -> Setup:
    data = setup.tournament.model_dump()
    data["budget"] |= changes.model_dump(include={"max_calls", "max_cost"}, exclude_none=True)
    if changes.concurrency is not None:
        for judge in data["judge"], *data["panel"]:
            judge["concurrency"] = changes.concurrency
    try:
        return setup.model_copy(update={"tournament": Tournament.model_validate(data)})
    except ValidationError as error:
        raise refusal(error) from None


def _decisions(store: Store, batch: str, changes: Changes) -> list[Decision]:
    exclude, accept_failures, reason = changes.exclude, changes.accept_failures, changes.reason
    if not (exclude or accept_failures):
        return []
    if not (reason and reason.strip()):
        raise InputError("Excluding a candidate or accepting failures needs a --reason.")
    tournament = store.batches.setup(batch).tournament
    gone = {d.subject for d in store.batches.decisions(batch) if d.kind == "exclude"}
    names = [c.name for c in tournament.candidates if c.name not in gone]
    if unknown := [name for name in exclude if name not in names]:
        raise InputError(
            f'Batch {batch} has no candidate "{unknown[0]}".\nIt has {", ".join(names)}.'
        )
    if len(set(names) - set(exclude)) < 2:
        raise InputError("That would leave fewer than two candidates.")
    if tournament.schedule == "incumbent" and tournament.incumbent in exclude:
        raise InputError(
            f'Every pair has the incumbent "{tournament.incumbent}" in it, so it must stay.'
        )
    who = changes.who or getpass.getuser()
    decide = partial(Decision, who=who, reason=reason, at=datetime.now(UTC))
    decided = [decide(kind="exclude", subject=name) for name in exclude]
    return [*decided, decide(kind="accept_failures")] if accept_failures else decided
