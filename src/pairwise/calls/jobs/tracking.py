"""Take one model's provider jobs from intent to deletion, so that none is bought twice.

The store has each step before the vendor does. A create is never sent again: if its reply is
lost, the job is looked for, and its requests go into a new job only once it is certainly absent.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import IO, TypeVar

from pairwise.calls.billing import Billing
from pairwise.calls.controls import Controls
from pairwise.errors import InputError, StoppedError
from pairwise.providers.jobs.anthropic import AnthropicJobs
from pairwise.providers.jobs.client import JobClient, Remote, VendorError
from pairwise.providers.jobs.openai import OpenAIJobs
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.jobs import Owner, ProviderJob
from pairwise.records.settings.models import Model
from pairwise.store.batches.lease import Lease
from pairwise.store.store import Store
from pairwise.workers import requirements

T = TypeVar("T")

LISTING_SECONDS = 600.0
"""A job that the vendor's list has lacked for this long was never created."""
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 60.0

_CHUNK = 1000
_MOST_SETBACKS = 5
"""So many jobs in a row without any result stop the batch."""
_QUEUE_FULL = re.compile(r"token_limit_exceeded|enqueued token", re.IGNORECASE)
_STATED_LIMIT = re.compile(r"Limit: (\d[\d,]*) enqueued tokens")
_MARGIN = 0.75
"""Of a stated limit, since our count of tokens is an estimate."""
_USE_LIVE = "Set `delivery: live`, and run the tournament again."
_ABANDON = "resume with --abandon-jobs, which pays for its requests again"


def client_for(model: Model) -> JobClient:
    requirements.network(os.environ)  # Jobs are also asked about where no worker has been checked.
    return (AnthropicJobs if model.provider == "anthropic" else OpenAIJobs)(model, os.environ)


def pause_after(tries: int) -> float:
    return float(min(FIRST_PAUSE * 1.5 ** min(tries, 20), LONGEST_PAUSE))


def with_news(job: ProviderJob, remote: Remote) -> ProviderJob:
    seen = {"vendor_status": remote.status, "answered": remote.answered}
    return job.but(vendor_id=remote.id, results_expire=remote.results_expire, **seen)


class VendorOutageError(StoppedError):
    """The vendor's job API does not answer. The jobs may well be running."""


class Tracker:
    """The jobs of one judge or candidate in one batch."""

    def __init__(
        self, owner: Owner, model: Model, store: Store, lease: Lease, controls: Controls
    ) -> None:
        self.owner, self.model, self.billing = owner, model, Billing(model, in_jobs=True)
        self.store, self.lease, self.controls = store, lease, controls

    @cached_property
    def client(self) -> JobClient:
        return client_for(self.model)

    @property
    def jobs(self) -> list[ProviderJob]:
        return [job for job in self.store.jobs.of(self.lease.batch) if job.owner == self.owner]

    @property
    def queue_limit(self) -> int | None:
        limits = self.model.max_queued_tokens, *(job.queue_limit for job in self.jobs)
        return min(filter(None, limits), default=None)

    def check_offered(self) -> None:
        """Refuse a server or a model that takes no jobs."""
        try:
            offered = self._patiently(self.client.check)
        except VendorError as error:
            if error.status not in (200, 400, 404, 405, 410, 501):
                raise self._stopped(error) from None
            raise InputError(
                f"{self.owner} has `delivery: batch`, but its server has no batch API: asked for "
                f"its jobs, it gave HTTP {error.status} and no list.\n{_USE_LIVE}"
            ) from None
        if not offered:
            raise InputError(
                f'{self.owner} has `delivery: batch`, but the vendor does not offer "'
                f'{self.model.model}" in provider jobs.\n{_USE_LIVE}'
            )

    def create(self, job: ProviderJob, file: IO[bytes]) -> bool:
        """For a job whose intent is stored. False if the vendor refused it."""
        try:
            job = self._keep(self.client.prepare(job, file).but(state="creating"))
            remote = self.client.create(job, file)
        except VendorError as error:
            if job.state == "creating" and not error.had_no_effect:
                self._keep(job.but(note=f"Its creation got no clear reply ({error})."))
                return True
            busy = job.state == "creating" and error.status == 429 and error.passing
            full = busy or error.status == 413 or bool(_QUEUE_FULL.search(str(error)))
            self._refused(job, str(error), full=full, passing=error.passing)
            return False
        self._keep(with_news(job, remote).but(state="running"))
        self.controls.meter.log("provider job created", job=remote.id, requests=job.requests)
        return True

    def advance(self, job: ProviderJob) -> None:
        """Take an open job as far as it can go now."""
        if job.state == "uploading":  # Its driver ended before the create.
            self._close(job.but(state="abandoned", note="It was never created."))
            return
        try:
            if job.vendor_id:
                remote = self._patiently(partial(self.client.poll, job.vendor_id))
            elif found := self._find(job):
                remote, job = found, job.but(state="running", note="")
            else:
                return
            if job.cancelled and remote.may_be_cancelled:
                with suppress(VendorError):  # It may have ended meanwhile.
                    remote = self.client.cancel(remote.id)
            if (news := with_news(job, remote)) != job:
                job = self._keep(news)
            if remote.ending == "failed":
                self._refused(job, remote.error, full=bool(_QUEUE_FULL.search(remote.error)))
            elif remote.ending:
                self._collect(job, remote)
        except VendorError as error:
            if error.status not in (404, 410):
                raise self._stopped(error) from None
            raise StoppedError(
                f"The vendor no longer has provider job {job.name} or its results: they have "
                "expired, or the API key is another account's.\n"
                f"Resume with the key that created it, or {_ABANDON}."
            ) from None

    def abandon(self, job: ProviderJob) -> None:
        with suppress(VendorError):
            if job.vendor_id:
                self.client.cancel(job.vendor_id)
        self._close(job.but(state="abandoned", note="It was given up with --abandon-jobs."))

    def clean_up(self, job: ProviderJob) -> None:
        """A failure costs nothing: the next attempt tries again, and the vendor's copy expires."""
        with suppress(VendorError):
            self._patiently(partial(self.client.clean_up, job))
            self._keep(job.but(cleaned_up=True))

    def close(self) -> None:
        if "client" in vars(self):
            self.client.close()

    def _find(self, job: ProviderJob) -> Remote | None:
        known = {each.name for each in self.store.jobs.of(self.lease.batch)}
        found = self._patiently(partial(self.client.find, job, known))
        now = datetime.now(UTC)
        if isinstance(found, Remote):
            return found
        if found == "unsure":
            note = "A job of its size is running, whose results will show whether it is this one."
            self._keep(job.but(note=f"Its creation got no reply. {note}", missing_since=None))
        elif job.key_check != self.client.key_check(job.id):
            raise StoppedError(
                f"Provider job {job.id} may have been created, with another API key than "
                f"{self.owner} has now. This key does not show it.\n"
                f"Resume with that key or, if the vendor's console shows no such job, {_ABANDON}."
            )
        elif job.missing_since is None:
            note = (
                "Its creation got no reply, and the vendor does not list it. If that is still so "
                f"after {LISTING_SECONDS / 60:g} minutes, its requests go into a new job."
            )
            self._keep(job.but(note=note, missing_since=now))
        elif (now - job.missing_since).total_seconds() >= LISTING_SECONDS:
            self._setback(job.but(state="abandoned", note="It was never created."))
        return None

    def _collect(self, job: ProviderJob, remote: Remote) -> None:
        costs = self.store.jobs.costs(self.lease.batch, job.id)
        download = partial(self._download, job, remote, costs)
        missing, strays = self._patiently(download)
        if missing:  # A download can end early without an error.
            missing, strays = self._patiently(download)
        if remote.ending == "completed":
            lost = Exchange.lost("the job's results have no line for it")
            self.store.jobs.answer(self.lease, {id: (lost, costs[id]) for id in missing})
        note = f"{strays:,} of its result lines belong to no request." if strays else ""
        files = (*job.files, *remote.results) if job.files else ()
        job = job.but(state="collected", files=files, note=note)
        self.controls.meter.log("provider job collected", job=remote.id, status=remote.status)
        if remote.answered == 0 and remote.ending == "expired":
            self._setback(job.but(note="It expired before the vendor had answered any request."))
        else:
            self._close(job)
        if remote.ending == "cancelled" and not job.cancelled:
            raise StoppedError(
                f"Provider job {job.name} was cancelled at the vendor. What it finished is stored, "
                "and resuming sends the rest again."
            )

    def _download(
        self, job: ProviderJob, remote: Remote, costs: dict[str, float]
    ) -> tuple[set[str], int]:
        """Store the replies. Gives the requests without a line, and the lines without a request."""
        missing, strays, replies = set(costs), 0, {}
        for custom_id, reply in self.client.results(remote):
            of_job, _, id = (custom_id or "").partition("-")
            if of_job != job.id or id not in costs:
                strays += 1
                continue
            if id not in missing:
                reply = Exchange.lost("the job's results have more than one line for it")
            missing.discard(id)
            if reply:
                cost = self.billing.cost_of(reply.usage) if reply.usage else costs[id]
                replies[id] = reply, cost or 0
            if len(replies) >= _CHUNK:
                self.store.jobs.answer(self.lease, replies)
                replies = {}
        self.store.jobs.answer(self.lease, replies)
        return missing, strays

    def _refused(self, job: ProviderJob, why: str, *, full: bool, passing: bool = False) -> None:
        limit = self._lower_limit(job, why) if full else None
        job = job.but(state="refused", note=why, queue_limit=limit)
        if full or passing:
            self._setback(job)
            return
        self._close(job)
        raise StoppedError(
            f'The vendor refused a provider job for {self.owner} (model "{self.model.model}"), '
            f"and charged nothing for it: {why}\n"
            "If it takes no jobs for this model, set `delivery: live` and run the tournament again."
        )

    def _lower_limit(self, job: ProviderJob, why: str) -> int | None:
        """None where the jobs of others must be what fills the queue."""
        ahead = sum(j.tokens for j in self.jobs if j.is_open and j.created < job.created)
        if stated := _STATED_LIMIT.search(why):
            most = int(_MARGIN * int(stated[1].replace(",", "")))
            if ahead + job.tokens > most:
                return most
            if ahead + job.tokens < most / 4:
                return None
        return max(ahead, (ahead + job.tokens) // 2)

    def _setback(self, job: ProviderJob) -> None:
        """Counted from the store, so that drivers that do not wait stop at it too."""
        self._close(job)
        in_a_row = 0
        for each in self.jobs:
            in_a_row = 0 if each.answered or each.is_open else in_a_row + 1
        if in_a_row and in_a_row % _MOST_SETBACKS == 0:
            raise StoppedError(
                f"{in_a_row} provider jobs in a row gave {self.owner} no result. The last: "
                f"{job.note}\nResume later, or set `delivery: live` and run the tournament again."
            )
        self.controls.stop.wait(pause_after(in_a_row % _MOST_SETBACKS))

    def _close(self, job: ProviderJob) -> None:
        self.clean_up(self._keep(job))

    def _keep(self, job: ProviderJob) -> ProviderJob:
        self.store.jobs.update(self.lease, job)
        return job

    def _patiently(self, call: Callable[[], T]) -> T:
        """For what is safe to do twice."""
        for tries in range(self.model.retries):
            try:
                return call()
            except VendorError as error:
                wait = pause_after(tries) if error.exchange.wait is None else error.exchange.wait
                if not error.passing or error.status in (200, 501) or self.controls.stop.wait(wait):
                    raise
        return call()

    def _stopped(self, error: VendorError) -> StoppedError:
        if error.passing:
            return VendorOutageError(f"The batch API of {self.owner} is not answering: {error}")
        return StoppedError(f"The batch API of {self.owner} cannot be used: {error}")
