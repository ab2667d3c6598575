"""Submit, follow, cancel and resume batches, and read their rankings."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Header, Query, Response

from pairwise.api import history, results
from pairwise.errors import ConflictError, NotFoundError
from pairwise.records.results.batch import Rankings, Result
from pairwise.records.results.history import History
from pairwise.records.results.tags import TagResult
from pairwise.records.review.audits import Revision
from pairwise.records.service.submissions import Resumption, Submission
from pairwise.records.settings.gates import GateResult
from pairwise.records.versions.history import BatchSummary, Status
from pairwise.server.access import BatchId, OpenService, OpenStore, Operator, Reader
from pairwise.server.addresses import public_path
from pairwise.server.routes.conventions import (
    After,
    Limit,
    Page,
    api_router,
    page_of,
    unknown_cursor,
)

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
    regressions: tuple[TagResult, ...]
    """The tags on which a candidate is worse than the incumbent."""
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
    service: OpenService,
    store: OpenStore,
    response: Response,
    idempotency_key: Key = None,
) -> Result:
    """Queue a tournament as a new batch. Needs an operator."""
    batch, is_new = service.submit(submission, caller, idempotency_key)
    response.status_code = 202 if is_new else 200
    response.headers["location"] = public_path(f"/api/v1/batches/{quote(batch)}")
    return results.show(batch, store=store)


@router.get("/batches")
def list_batches(
    _: Reader,
    store: OpenStore,
    status: Status | None = None,
    after: After = None,
    limit: Limit = 50,
) -> Page[BatchSummary]:
    """The newest first."""
    try:
        found = results.batches(limit=limit + 1, after=after, status=status, store=store)
    except NotFoundError:
        raise unknown_cursor() from None
    return Page[BatchSummary](**page_of(found, limit, lambda summary: summary.batch))


@router.get("/history")
def show_history(
    _: Reader,
    store: OpenStore,
    name: Annotated[str | None, Query(description="Default: the latest batch's.")] = None,
    last: Annotated[int | None, Query(ge=1, description="Only the newest few batches.")] = None,
) -> History:
    """What `pairwise history --json` prints: one tournament's batches, the oldest first."""
    return history.history(name, last=last, store=store)


@router.get("/batches/{batch}")
def show(_: Reader, batch: BatchId, store: OpenStore) -> Result:
    """What `pairwise show --json` prints. `pairs` and `spend` move while the batch runs."""
    return results.show(batch, store=store)


@router.post("/batches/{batch}/cancel", status_code=202)
def cancel(caller: Operator, batch: BatchId, service: OpenService, store: OpenStore) -> Result:
    """Stop once the calls in flight are stored, as `incomplete`. Needs an operator."""
    service.cancel(batch, caller)
    return results.show(batch, store=store)


@router.post("/batches/{batch}/resume", status_code=202)
def resume(
    caller: Operator,
    batch: BatchId,
    service: OpenService,
    store: OpenStore,
    changes: Resumption | None = None,
) -> Result:
    """Queue again a batch that is incomplete, or that stopped early. Needs an operator."""
    service.resume(batch, changes or Resumption(), caller)
    return results.show(batch, store=store)


@router.get("/batches/{batch}/ranking")
def ranking(_: Reader, batch: BatchId, service: OpenService) -> BatchRanking:
    """A conflict unless the batch is trusted or released."""
    result, revised = service.ranking(batch)
    if result.rankings is None:
        reasons = "".join(f"\n{reason}" for reason in result.reasons)
        raise ConflictError(f"Batch {batch} is {result.status}, so it has no ranking.{reasons}")
    return BatchRanking(
        **dict(result.rankings),
        batch=batch,
        notices=result.notices,
        regressions=result.regressions,
        revised=revised,
    )


@router.get("/batches/{batch}/gate")
def gate(_: Reader, batch: BatchId, service: OpenService) -> GateResult:
    """What `pairwise gate --json` prints, for the `gates` that the batch was submitted with."""
    return service.gate(batch)
