"""A provider job: many requests that a vendor answers within a day, at half price."""

from datetime import datetime
from typing import Literal, NamedTuple

from pairwise.records.base import Record

LEFT_WAITING = "It was left to wait for provider jobs."
"""The reason of a batch that is incomplete because of `--no-wait`."""


class Owner(NamedTuple):
    """Whose requests a job holds."""

    role: Literal["judge", "candidate"]
    name: str

    def __str__(self) -> str:
        return f'{self.role.capitalize()} "{self.name}"'


class ProviderJob(Record):
    """One job, from the intent to create it until its files are deleted."""

    id: str
    """Ours. It is in the job's metadata and in the id of each of its requests."""
    owner: Owner
    state: Literal["uploading", "creating", "running", "collected", "refused", "abandoned"]
    """"creating": the vendor may or may not have it. "refused": none of it ran."""
    requests: int
    """Those of checks included."""
    tokens: int
    """An estimate of the input."""
    created: datetime
    vendor_id: str | None = None
    vendor_status: str | None = None
    """In the vendor's own word, when it was last asked."""
    answered: int | None = None
    """Null while the vendor does not say."""
    results_expire: datetime | None = None
    """When the vendor deletes the results, at the earliest."""
    note: str = ""
    cancelled: bool = False
    """By `pairwise cancel`."""
    queue_limit: int | None = None
    """The most tokens to queue at once, learned from this job's refusal."""
    files: tuple[str, ...] = ()
    """The vendor's ids of its input and results."""
    cleaned_up: bool = False
    """What it left at the vendor is deleted."""
    listed_from: datetime | None = None
    """By the vendor's clock, the newest job before this one."""
    missing_since: datetime | None = None
    """When the vendor's list first lacked it, after a create that got no reply."""
    key_check: str = ""
    """Six digits of a salted hash, which tell whether a later driver has the same API key."""

    @property
    def is_open(self) -> bool:
        """The vendor may have results that the store does not."""
        return self.state in ("uploading", "creating", "running")

    @property
    def name(self) -> str:
        return self.vendor_id or self.id

    def but(self, **changes: object) -> "ProviderJob":
        return self.model_copy(update=changes)
