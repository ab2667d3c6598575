"""Batches as jobs on a Ray cluster, through its Jobs API. None of this needs the store."""

import getpass
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from pairwise.errors import InputError, PairwiseError
from pairwise.launch.driver_messages import await_acceptance, release, reports_in
from pairwise.records.service.orders import Changes, Job, Order, Submitted
from pairwise.records.versions.history import Status
from pairwise.store.database import dump
from pairwise.workers.cluster.jobs_api import JobsApi

_ORDER = "order.json"
_STOP_SECONDS = 60
"""How long a stopped job gets to store the calls in flight. Ray would give it 3."""


def start_job(order: Order, address: str) -> None:
    """Send an order, and wait until its driver holds the batch."""
    # Anyone who can list jobs can read these, so no key and no database URL belongs here.
    variables = {"PAIRWISE_LOG": "json", "RAY_JOB_STOP_WAIT_TIME_S": str(_STOP_SECONDS)}
    with closing(JobsApi(address)) as api:
        if live := [job.id for job in api.jobs() if job.batch == order.batch and job.live]:
            raise InputError(
                f"Batch {order.batch} is still running, as job {live[0]}.\n"
                "Follow it with `pairwise logs`, or stop it with `pairwise cancel`."
            )
        files = {_ORDER: dump(order).encode()}
        job = api.start(order.batch, f"exec python -m pairwise drive {_ORDER}", files, variables)

        def log() -> str:
            try:
                return api.log(job)
            except InputError as error:
                raise InputError(f"{error}\nBatch {order.batch} was sent, and may run.") from None

        try:
            await_acceptance(lambda: api.job(job).live, log)
        except KeyboardInterrupt:  # The caller has no id yet, so nothing may be left to spend.
            with suppress(PairwiseError):
                api.stop(job)
            raise


def resubmit(batch: str, *, address: str, changes: Changes | None = None) -> str:
    """Resume a batch as a new job, on any cluster whose nodes have its store. Returns its id."""
    if batch == "latest":
        with closing(JobsApi(address)) as api:
            batch = _jobs_of(batch, api)[0].batch
    changes = changes or Changes()
    # Left to the driver, a decision would be recorded under the name of the cluster's account.
    changes = changes.model_copy(update={"who": changes.who or getpass.getuser()})
    start_job(Order(release=release(), batch=batch, on_cluster=True, changes=changes), address)
    return batch


def status(batch: str, *, address: str) -> Submitted:
    """Where a batch stands, as far as its jobs on this cluster tell. `batch` may be "latest"."""
    with closing(JobsApi(address)) as api:
        return _standing(_jobs_of(batch, api), api)


def cancel_job(batch: str, *, address: str) -> Submitted:
    """Stop a batch's job, and wait until the calls in flight are stored."""
    with closing(JobsApi(address)) as api:
        jobs = _jobs_of(batch, api)
        if jobs[-1].live:
            api.stop(jobs[-1].id)
        deadline = time.monotonic() + _STOP_SECONDS + 10
        while api.job(jobs[-1].id).live and time.monotonic() < deadline:
            time.sleep(0.2)
        return _standing(_jobs_of(jobs[-1].batch, api), api)


def logs(batch: str, *, address: str, follow: bool = False) -> Iterator[str]:
    """The lines of every attempt, in order. `follow` waits for more until the last job ends."""
    with closing(JobsApi(address)) as api:
        for job in _jobs_of(batch, api):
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


def _jobs_of(batch: str, api: JobsApi) -> list[Job]:
    jobs = api.jobs()
    wanted = jobs[-1].batch if batch == "latest" and jobs else batch
    if found := [job for job in jobs if job.batch == wanted]:
        return found
    what = "no batches" if batch == "latest" else f'no job for a batch "{batch}"'
    raise InputError(
        f"The cluster at {api.address} has {what}.\n"
        "A cluster forgets its jobs when it restarts; `pairwise show` asks the store."
    )


def _standing(jobs: list[Job], api: JobsApi) -> Submitted:
    refusal = ""
    for job in reversed(jobs):
        *_, last = None, *reports_in(api.log(job.id))
        if last and last.event == "refused":  # That attempt changed nothing.
            refusal = refusal or last.message
            continue
        result = last.result if last else None
        state: Status = "incomplete"
        message = "Its driver ended without finishing it."
        if last and last.event in ("ended", "failed"):
            state, message = result.status if result else "incomplete", last.message
        elif job.live:
            state, message = ("running", last.message) if last else ("queued", "It is starting.")
        return Submitted(
            batch=job.batch, status=state, message=message, jobs=tuple(jobs), result=result
        )
    raise InputError(f"The cluster refused batch {jobs[0].batch}: {refusal}")
