"""Start a driver as a job on a Ray cluster, and read its batch's status from the jobs' logs."""

from contextlib import closing, suppress

from pairwise.errors import InputError, PairwiseError
from pairwise.launch.driver_messages import await_acceptance, reports_in
from pairwise.records.base import dump
from pairwise.records.service.driver_orders import Job, Order, Submitted
from pairwise.records.versions.history import Status
from pairwise.workers.cluster.jobs_api import JobsApi

_ORDER = "order.json"
STOP_SECONDS = 60
"""How long a stopped job gets to store the calls in flight. Ray would give it 3."""


def start_job(order: Order, address: str) -> None:
    """Send an order, and wait until its driver holds the batch."""
    # Anyone who can list jobs can read these, so no key and no database URL belongs here.
    variables = {"PAIRWISE_LOG": "json", "RAY_JOB_STOP_WAIT_TIME_S": str(STOP_SECONDS)}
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


def jobs_of(batch: str, api: JobsApi) -> list[Job]:
    jobs = api.jobs()
    wanted = jobs[-1].batch if batch == "latest" and jobs else batch
    if found := [job for job in jobs if job.batch == wanted]:
        return found
    what = "no batches" if batch == "latest" else f'no job for a batch "{batch}"'
    raise InputError(
        f"The cluster at {api.address} has {what}.\n"
        "A cluster forgets its jobs when it restarts; `pairwise show` asks the store."
    )


def status_from(jobs: list[Job], api: JobsApi) -> Submitted:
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
