"""A batch's provider jobs: where each stands, and what to do next."""

import shlex
from collections.abc import Iterator, Sequence

from pairwise.records.judging.jobs import ProviderJob
from pairwise.records.results.batch import Result
from pairwise.report.outline import Block, Outline, Paragraph, tables
from pairwise.report.wording import count

_ENDED = "completed", "expired", "cancelled"
_STATES = {
    "uploading": "being sent",
    "creating": "not confirmed",
    "refused": "refused",
    "abandoned": "given up",
}


def status_outline(result: Result, options: str = "") -> Outline:
    """`options` end each command that it suggests."""
    name = result.short_name or result.batch
    step = next(next_step(result, options), None) or Paragraph(
        "See it:", command=f"pairwise show {shlex.quote(name)}{options}"
    )
    answer = waiting(result) or Paragraph(f"This batch is {result.status}.")
    blocks = [*job_table(result.jobs)] or [Paragraph("It has no provider jobs.")]
    return Outline(answer, blocks, ending=[step], title=result.name, subtitle=f"Batch {name}")


def waiting(result: Result) -> Paragraph | None:
    """The answer for a batch that has no result because of its jobs."""
    jobs = [job for job in result.jobs if job.is_open]
    if not jobs or result.status not in ("incomplete", "running", "queued"):
        return None
    what = f"{count(len(jobs), 'provider job')} with {count(sum(j.requests for j in jobs), 'call')}"
    if all(job.cancelled for job in jobs):
        return Paragraph(f"This batch was cancelled while it waited for {what}.", "warn")
    if all(map(_has_ended, jobs)):
        return Paragraph(f"This batch has no ranking yet. Its {what} can be collected now.")
    return Paragraph(f"This batch has no ranking yet. It waits for {what}, for up to a day.")


def next_step(result: Result, options: str = "") -> Iterator[Paragraph]:
    jobs = [job for job in result.jobs if job.is_open]
    if result.status != "incomplete" or not jobs:
        return
    name = f"{shlex.quote(result.short_name or result.batch)}{options}"
    if all(job.cancelled for job in jobs):
        text = "To collect what was finished, and pay for the rest:"
    elif all(map(_has_ended, jobs)):
        text = "Collect the results, and rank:"
    else:
        text = "Wait for the results, and rank:"
    yield Paragraph(text, command=f"pairwise resume {name}")


def job_table(jobs: Sequence[ProviderJob]) -> Iterator[Block]:
    yield from tables(
        {
            "job": job.name,
            "for": str(job.owner) if len({job.owner for job in jobs}) > 1 else "",
            "state": _state(job),
            ">calls": f"{job.requests:,}",
            ">answered": "" if job.answered is None else f"{job.answered:,}",
            "results expire": (
                f"{job.results_expire:%Y-%m-%d}" if job.results_expire and job.is_open else ""
            ),
        }
        for job in jobs
    )
    yield from (Paragraph(f"{job.name}: {job.note}") for job in jobs if job.note)


def _has_ended(job: ProviderJob) -> bool:
    return job.vendor_status in _ENDED


def _state(job: ProviderJob) -> str:
    status = (job.vendor_status or "").replace("_", " ")
    if job.state == "collected":
        return "collected" if status == "completed" else f"{status}, collected"
    if job.cancelled and job.is_open and not _has_ended(job):
        return "being cancelled" if status.startswith("cancel") else "to be cancelled"
    return _STATES.get(job.state, status)
