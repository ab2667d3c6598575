"""Keyed requests into provider jobs, and their keyed replies out of the store.

A reply comes hours later, perhaps to another process. So nothing is held in memory meanwhile: the
same requests are made again, and `receive` then has their replies.
"""

import math
import secrets
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import IO, NamedTuple

from pairwise.calls.budget import BudgetSpentError, Charge
from pairwise.calls.jobs.tracking import Tracker
from pairwise.providers.prices import BYTES_PER_TOKEN, size_of
from pairwise.records.base import digest
from pairwise.records.judging.calls import REQUESTS_PER_JOB_CHECK
from pairwise.records.judging.jobs import ProviderJob
from pairwise.records.settings.models import Prompt
from pairwise.store.batches.provider_jobs import JobRequest


class JobChecks(NamedTuple):
    """Keyed prompts for every job: the `least` first ones, and more as the job grows."""

    prompts: Sequence[tuple[str, Prompt]] = ()
    least: int = 0


def check_key(job: str, key: str) -> str:
    """A check's key in one job."""
    return f"{job} {key}"


class _Item(NamedTuple):
    request: JobRequest
    line: bytes
    tokens: int


class _Draft:
    """A job that is being written."""

    def __init__(self) -> None:
        self.id, self.requests = secrets.token_hex(8), list[JobRequest]()
        self.file: IO[bytes] | None = None
        self.size = self.tokens = self.checks = 0

    def add(self, items: Sequence[_Item]) -> None:
        self.file = self.file or tempfile.TemporaryFile()  # noqa: SIM115
        self.checks += len(items) - 1
        for request, line, tokens in items:
            self.requests.append(request)
            self.size, self.tokens = self.size + self.file.write(line), self.tokens + tokens


class JobTransport:
    """For one judge or candidate. It splits by the vendor's limits, and reserves the budget."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker, self.checks = tracker, JobChecks()
        self._calls_each = int(tracker.owner.role == "judge")
        self._draft = _Draft()
        self.begin_round()

    def begin_round(self) -> None:
        """A round starts with no job open."""
        self._queued, self._queue_limit = 0, self.tracker.queue_limit or math.inf
        self.full = False
        """It takes no more requests in this round."""
        self.refusal: BudgetSpentError | None = None

    def charge(self, cost: float) -> Charge:
        return Charge(self._calls_each, cost)

    def unread_jobs(self) -> list[str]:
        """Those with replies that are not stored as calls yet."""
        unread = self.tracker.store.jobs.unread(self.tracker.lease.batch)
        return [job.id for job in self.tracker.jobs if job.id in unread and not job.is_open]

    def receive(self, keys: Sequence[str]) -> list[JobRequest | None]:
        """What the store has of each request. None for one that was never sent."""
        ids = list(map(self._id, keys))
        found = self.tracker.store.jobs.requests(self.tracker.lease.batch, ids)
        return list(map(found.get, ids))

    def send(self, key: str, prompt: Prompt, tries: int) -> None:
        """Add a request to the next job, unless the queue or the budget has no room for it."""
        if self.full:
            return
        items, client = self._items(key, prompt, tries), self.tracker.client
        many = len(self._draft.requests) + len(items) > client.max_requests
        if many or self._draft.size + sum(len(i.line) for i in items) > client.max_bytes:
            self.flush()
            items = self._items(key, prompt, tries)
        tokens, ledger = sum(item.tokens for item in items), self.tracker.controls.ledger
        worst = Charge(self._calls_each * len(items), sum(item.request.cost for item in items))
        if self.full or (self._queued and self._queued + tokens > self._queue_limit):
            self.full = True
        elif not ledger.reserve_in_job(worst):
            self.full, self.refusal = True, ledger.refusal(worst)
        else:
            self._queued += tokens
            self._draft.add(items)

    def flush(self) -> None:
        """Create the job that has been written."""
        draft, tracker = self._draft, self.tracker
        if draft.file is None:
            return
        job = ProviderJob(
            id=draft.id,
            owner=tracker.owner,
            state="uploading",
            requests=len(draft.requests),
            tokens=draft.tokens,
            created=datetime.now(UTC),
            key_check=tracker.client.key_check(draft.id),
        )
        try:
            tracker.store.jobs.add(tracker.lease, job, draft.requests)
            draft.file.seek(0)
            self.full |= not tracker.create(job, draft.file)
        finally:
            self.recall()

    def recall(self) -> None:
        """Drop the requests that are in no job yet."""
        if self._draft.file:
            self._draft.file.close()
        self._draft = _Draft()

    def _items(self, key: str, prompt: Prompt, tries: int) -> list[_Item]:
        """A request, after the checks that are due."""
        draft = self._draft
        due = max(self.checks.least, len(draft.requests) // REQUESTS_PER_JOB_CHECK)
        checks = self.checks.prompts[draft.checks : due]
        items = [self._item(check_key(draft.id, name), asked, 0) for name, asked in checks]
        return [*items, self._item(key, prompt, tries)]

    def _item(self, key: str, prompt: Prompt, tries: int) -> _Item:
        id, job, size = self._id(key), self._draft.id, size_of(prompt)
        request = JobRequest(id, job, "sent", tries, self.tracker.billing.worst_cost(size))
        return _Item(
            request, self.tracker.client.line(f"{job}-{id}", prompt), size // BYTES_PER_TOKEN
        )

    def _id(self, key: str) -> str:
        return digest(*self.tracker.owner, key)
