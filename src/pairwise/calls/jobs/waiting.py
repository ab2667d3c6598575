"""The rounds of a batch's provider jobs: send what is unanswered, wait, and ask again.

Waiting, `--no-wait` and a crash all lead back to the same place: the start of a round.
"""

from collections.abc import Callable
from contextlib import closing
from itertools import count

from pairwise.calls.budget import Charge
from pairwise.calls.controls import Controls
from pairwise.calls.jobs.caller import JobCaller
from pairwise.calls.jobs.tracking import (
    Tracker,
    VendorOutageError,
    client_for,
    pause_after,
    with_news,
)
from pairwise.calls.jobs.transport import JobTransport
from pairwise.errors import InputError, StoppedError
from pairwise.providers.jobs.client import VendorError
from pairwise.records.judging.jobs import LEFT_WAITING, Owner, ProviderJob
from pairwise.records.settings.models import Model
from pairwise.records.settings.tournament import Tournament
from pairwise.store.batches.lease import Lease
from pairwise.store.store import Store

_MOST_SILENT_POLLS = 30
"""About half an hour without an answer from the vendor."""


def models_in_jobs(tournament: Tournament) -> dict[Owner, Model]:
    models: dict[Owner, Model] = {Owner("judge", n): j for n, j in tournament.judges.items()}
    models |= {Owner("candidate", c.name): c for c in tournament.candidates if isinstance(c, Model)}
    return {owner: model for owner, model in models.items() if model.delivery == "batch"}


class JobRounds:
    """For one attempt at a batch. Without a `delivery: batch`, it does nothing."""

    def __init__(
        self,
        tournament: Tournament,
        store: Store,
        lease: Lease,
        controls: Controls,
        *,
        wait: bool,
        abandon: bool,
    ) -> None:
        self._store, self._lease, self._controls, self._waits = store, lease, controls, wait
        self._abandons = abandon
        self._trackers = {
            owner: Tracker(owner, model, store, lease, controls)
            for owner, model in models_in_jobs(tournament).items()
        }
        self.callers = {
            owner: JobCaller(JobTransport(tracker)) for owner, tracker in self._trackers.items()
        }

    @property
    def unanswered(self) -> int:
        """The requests of this round that wait for a job."""
        return sum(caller.unanswered for caller in self.callers.values())

    def begin(self, release_workers: Callable[[], None]) -> None:
        """Before anything is spent: see that jobs are on offer, and wait for those under way."""
        for tracker in self._trackers.values():
            if not (jobs := tracker.jobs):
                tracker.check_offered()
            for job in jobs:
                if job.is_open and self._abandons:
                    tracker.abandon(job)
                elif not (job.is_open or job.cleaned_up):
                    tracker.clean_up(job)
        if self._trackers:
            self._wait(release_workers)

    def until_answered(
        self, ask: Callable[[], bool], release_workers: Callable[[], None], *, last: bool = False
    ) -> bool:
        """Call `ask` in each round, until no request waits for a job or it returns False.

        `last`: nothing will be asked of a job after this.
        """
        if not self.callers:
            return ask()
        callers = self.callers.values()
        while True:
            for caller in callers:
                caller.begin_round()
            try:
                if not ask():
                    return False
                if error := next((caller.error for caller in callers if caller.error), None):
                    raise error
                for caller in callers:
                    caller.transport.flush()
            finally:
                for caller in callers:
                    caller.transport.recall()
                self._count_reserved()
            if not self.unanswered:
                self._store.jobs.forget_requests(self._lease, all_read=last)
                return True
            refusal = next(filter(None, (caller.transport.refusal for caller in callers)), None)
            if refusal and not (self._open() or any(caller.replies for caller in callers)):
                self._store.jobs.forget_requests(self._lease, all_read=False)
                raise refusal
            self._wait(release_workers)

    def close(self) -> None:
        """A `cancel` may have come while a job was being created."""
        for tracker in self._trackers.values():
            tracker.close()
        stopped = self._trackers and self._controls.stop.is_set()
        if stopped and self._store.jobs.stop_was_asked(self._lease.batch):
            cancel_jobs(self._store, self._lease.batch)

    def _open(self) -> list[ProviderJob]:
        return [job for job in self._store.jobs.of(self._lease.batch) if job.is_open]

    def _wait(self, release_workers: Callable[[], None]) -> None:
        controls, silent = self._controls, 0
        for polls in count():
            try:
                for job in self._open():
                    self._trackers[job.owner].advance(job)
                silent = 0
            except VendorOutageError:
                if not self._waits or (silent := silent + 1) >= _MOST_SILENT_POLLS:
                    raise
            if not (jobs := self._open()):
                break
            if not self._waits:
                raise StoppedError(LEFT_WAITING)
            if polls == 0:
                release_workers()
            total, done = sum(j.requests for j in jobs), sum(j.answered or 0 for j in jobs)
            controls.meter.begin("Waiting for provider jobs", total, "calls", done)
            if controls.stop.wait(pause_after(polls)):
                raise StoppedError("It was interrupted.")
        self._count_reserved()

    def _count_reserved(self) -> None:
        unread = self._store.jobs.unread(self._lease.batch)
        judges = {j.id for j in self._store.jobs.of(self._lease.batch) if j.owner.role == "judge"}
        self._controls.ledger.in_jobs = Charge(
            sum(calls for job, (calls, _) in unread.items() if job in judges),
            sum(cost for _, cost in unread.values()),
        )


def cancel_jobs(store: Store, batch: str) -> list[ProviderJob]:
    """Cancel a batch's open jobs. What they have finished stays for a resume to collect.

    One that cannot be reached from here, or is not found yet, is cancelled by the next driver.
    """
    store.jobs.mark_cancelled(batch)
    return [job for job in current_jobs(store, batch) if job.is_open]


def current_jobs(store: Store, batch: str) -> list[ProviderJob]:
    """A batch's jobs, with what the vendor says now of the open ones. This stores nothing."""
    if not (jobs := store.jobs.of(batch)):
        return []
    models = models_in_jobs(store.batches.setup(batch).tournament)
    return [_asked_about(job, models[job.owner]) if job.is_open else job for job in jobs]


def _asked_about(job: ProviderJob, model: Model) -> ProviderJob:
    if job.state == "uploading":
        return job
    try:
        with closing(client_for(model)) as client:
            remote = client.poll(job.vendor_id) if job.vendor_id else client.find(job, set())
            if isinstance(remote, str):
                return job
            if job.cancelled and remote.may_be_cancelled:
                remote = client.cancel(remote.id)
    except (VendorError, InputError) as error:
        return job.but(note=f"The vendor could not be asked: {str(error).splitlines()[0]}")
    return with_news(job, remote).but(state="running", note=remote.error)
