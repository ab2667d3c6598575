"""One attempt at a batch: the first run, or a resume."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pairwise.batch.imported import check_may_run
from pairwise.calls.budget import Ledger
from pairwise.calls.controls import Controls, Meter, OnProgress
from pairwise.calls.jobs.waiting import JobRounds
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.plans import Setup
from pairwise.records.results.batch import Result
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import Decision
from pairwise.store.batches.lease import Lease
from pairwise.store.store import Store


@dataclass(frozen=True)
class Attempt:
    """Everything comes from the store, so a first run and a resume take the same path."""

    store: Store
    lease: Lease
    setup: Setup
    inputs: Inputs
    decisions: tuple[Decision, ...]
    controls: Controls
    accepts_failures: bool
    """Of those that earlier attempts met. Nobody can accept what has not happened yet."""
    jobs: JobRounds
    before_ending: Callable[[Result], object] | None = None
    """Called with the outcomes stored, while the batch still shows as running."""

    @classmethod
    def load(
        cls,
        store: Store,
        lease: Lease,
        progress: OnProgress | None,
        stop: threading.Event | None,
        *,
        accepts_failures: bool = False,
        wait: bool = True,
        abandon_jobs: bool = False,
    ) -> "Attempt":
        batches, batch = store.batches, lease.batch
        check_may_run(batch, store)
        setup, spend = batches.setup(batch), store.calls.spend(batch)
        calls, cost = batches.committed(batch)
        ledger = Ledger(
            setup.tournament.budget,
            (max(calls, spend.calls), max(cost, spend.cost)),
            partial(batches.set_committed, lease),
        )
        meter = Meter(progress, batch, spend.calls, spend.cost)
        controls = Controls(ledger, meter, stop or threading.Event())
        lease.also_set(controls.stop)
        inputs, decisions = batches.inputs(batch), batches.decisions(batch)
        jobs = JobRounds(setup.tournament, store, lease, controls, wait=wait, abandon=abandon_jobs)
        return cls(store, lease, setup, inputs, decisions, controls, accepts_failures, jobs)

    @property
    def tournament(self) -> Tournament:
        return self.setup.tournament

    @property
    def names(self) -> list[str]:
        """The candidates that nobody has excluded."""
        excluded = {decision.subject for decision in self.decisions if decision.kind == "exclude"}
        return [c.name for c in self.tournament.candidates if c.name not in excluded]
