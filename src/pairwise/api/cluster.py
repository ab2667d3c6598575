"""Batches as jobs on a Ray cluster, through its Jobs API. None of this needs the store."""

import getpass
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO

from pairwise.launch.cluster_jobs import STOP_SECONDS, jobs_of, start_job, status_from
from pairwise.launch.driver_messages import release
from pairwise.launch.driver_process import carry_out, require_lasting
from pairwise.records.results.batch import Result
from pairwise.records.service.driver_orders import Changes, Order, Submitted
from pairwise.workers.cluster.jobs_api import JobsApi


def resubmit(batch: str, *, address: str, changes: Changes | None = None) -> str:
    """Resume a batch as a new job, on any cluster whose nodes have its store. Returns its id."""
    if batch == "latest":
        with closing(JobsApi(address)) as api:
            batch = jobs_of(batch, api)[0].batch
    changes = changes or Changes()
    # Left to the driver, a decision would be recorded under the name of the cluster's account.
    changes = changes.model_copy(update={"who": changes.who or getpass.getuser()})
    start_job(Order(release=release(), batch=batch, on_cluster=True, changes=changes), address)
    return batch


def status(batch: str, *, address: str) -> Submitted:
    """Where a batch stands, as far as its jobs on this cluster tell. `batch` may be "latest"."""
    with closing(JobsApi(address)) as api:
        return status_from(jobs_of(batch, api), api)


def cancel_job(batch: str, *, address: str) -> Submitted:
    """Stop a batch's job, and wait until the calls in flight are stored."""
    with closing(JobsApi(address)) as api:
        jobs = jobs_of(batch, api)
        if jobs[-1].live:
            api.stop(jobs[-1].id)
        deadline = time.monotonic() + STOP_SECONDS + 10
        while api.job(jobs[-1].id).live and time.monotonic() < deadline:
            time.sleep(0.2)
        return status_from(jobs_of(jobs[-1].batch, api), api)


def logs(batch: str, *, address: str, follow: bool = False) -> Iterator[str]:
    """The lines of every attempt, in order. `follow` waits for more until the last job ends."""
    with closing(JobsApi(address)) as api:
        for job in jobs_of(batch, api):
            seen, more = 0, True
            while more:
                more = follow and api.job(job.id).live
                text = api.log(job.id)
                end = text.rfind("\n") + 1 if more else len(text)
                if end > seen:
                    yield from text[seen:end].removesuffix("\n").split("\n")
                    seen = end
                if more:  # Ray sends the whole log each time, so a long one is asked for less.
                    time.sleep(1 + len(text) / 200_000)


def check_store(store: str) -> None:
    """Refuse a `--store` that no job could use."""
    require_lasting(store, "`--store`")


def drive(order: IO[bytes], stop: threading.Event, named: Callable[[str], None]) -> Result | None:
    """Be the driver that was ordered, and tell `named` its batch. None after a refusal or error."""
    return carry_out(order, stop, named)
