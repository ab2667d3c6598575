"""Submit, follow, cancel and resume batches, and read their rankings."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Header, Response

from pairwise.batch.results.current import result_of
from pairwise.errors import ConflictError
from pairwise.records.results.batch import Rankings, Result
from pairwise.records.review.audits import Revision
from pairwise.records.service.submissions import Resumption, Submission
from pairwise.records.settings.gates import GateResult
from pairwise.records.versions.history import BatchSummary, Status
from pairwise.report.gates.apply import apply_gates
from pairwise.report.gates.measures import Measures
from pairwise.server.access import BatchId, FrontDesk, OpenStore, Operator, Reader
from pairwise.server.routes.conventions import (
    After,
    Limit,
    Page,
    api_router,
    page_of,
    unknown_cursor,
)
from pairwise.service.shared_results import stamped

router = api_router("batches")

Key = Annotated[
    str | None,
    Header(
        pattern=r"^[ -~]{1,200}$",
        description="Repeats of a submission under one key and one token's name make one batch.",
    ),
]


class BatchRanking(Rankings):
    batch: str
    notices: tuple[str, ...]
    """What to know before the figures, such as who released the batch, and what they waived."""
    revised: Revision | None
    """The ranking with people's labels. Null until a pair has one."""


@router.post(
    "/batches",
    status_code=202,
    responses={200: {"model": Result, "description": "A repeat: the batch that this key made."}},
)
def submit(
    caller: Operator,
    submission: Submission,
    desk: FrontDesk,
    store: OpenStore,
    response: Response,
    idempotency_key: Key = None,
) -> Result:
    """Queue a tournament as a new batch. Needs an operator."""
    batch, is_new = desk.submit(submission, caller, idempotency_key)
    response.status_code = 202 if is_new else 200
    response.headers["location"] = f"/api/v1/batches/{quote(batch)}"
    return result_of(store, batch)


@router.get("/batches")
def list_batches(
    _: Reader,
    store: OpenStore,
    status: Status | None = None,
    after: After = None,
    limit: Limit = 50,
) -> Page[BatchSummary]:
    """The newest first."""
    if after is not None and not store.batches.exists(after):
        raise unknown_cursor()
    found = store.batches.summaries(limit=limit + 1, after=after, status=status)
    return Page[BatchSummary](**page_of(found, limit, lambda summary: summary.batch))


@router.get("/batches/{batch}")
def show(_: Reader, batch: BatchId, store: OpenStore) -> Result:
    """What `pairwise show --json` prints. `pairs` and `spend` move while the batch runs."""
    return result_of(store, batch)


@router.post("/batches/{batch}/cancel", status_code=202)
def cancel(caller: Operator, batch: BatchId, desk: FrontDesk, store: OpenStore) -> Result:
    """Stop once the calls in flight are stored, as `incomplete`. Needs an operator."""
    desk.cancel(batch, caller)
    return result_of(store, batch)


@router.post("/batches/{batch}/resume", status_code=202)
def resume(
    caller: Operator,
    batch: BatchId,
    desk: FrontDesk,
    store: OpenStore,
    changes: Resumption | None = None,
) -> Result:
    """Queue an incomplete batch again. Needs an operator."""
    desk.resume(batch, changes or Resumption(), caller)
    return result_of(store, batch)


@router.get("/batches/{batch}/ranking")
def ranking(_: Reader, batch: BatchId, store: OpenStore) -> BatchRanking:
    """A conflict unless the batch is trusted or released."""
    result = result_of(store, batch)
    if result.rankings is None:
        reasons = "".join(f"\n{reason}" for reason in result.reasons)
        raise ConflictError(f"Batch {batch} is {result.status}, so it has no ranking.{reasons}")
    revised = stamped(store, result).revised().result()
    return BatchRanking(
        **dict(result.rankings), batch=batch, notices=result.notices, revised=revised
    )


@router.get("/batches/{batch}/gate")
def gate(_: Reader, batch: BatchId, store: OpenStore) -> GateResult:
    """What `pairwise gate --json` prints, for the `gates` that the batch was submitted with."""
    rules = store.batches.setup(batch).tournament
    if all(each.inform for each in rules.gates):
        raise ConflictError(f"Batch {batch} has no `gates` that decide, so there is none to pass.")
    result = result_of(store, batch)
    checked = stamped(store, result).checked().result() if result.rankings else None
    return apply_gates(rules, Measures(result, store), checked=checked)
