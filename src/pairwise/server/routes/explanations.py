"""How two candidates of a batch differ."""

from typing import Annotated

from fastapi import Query, Response

from pairwise.api import explanations
from pairwise.records.results.explanations import Explanation, ExplanationPlan, ExplanationRequest
from pairwise.server.access import BatchId, OpenService, OpenStore, Operator, Reader
from pairwise.server.routes.conventions import Page, api_router

router = api_router("explanations")


@router.post(
    "/batches/{batch}/explanations",
    status_code=202,
    responses={200: {"model": Explanation, "description": "It took no call, and is complete."}},
)
def explain(
    caller: Operator,
    batch: BatchId,
    service: OpenService,
    response: Response,
    asked: ExplanationRequest | None = None,
) -> Explanation:
    """Start an explanation by the batch's judge, or go on with one. Needs an operator."""
    found = service.explain(batch, asked or ExplanationRequest(), caller)
    response.status_code = 202 if found.status == "running" else 200
    return found


@router.get("/batches/{batch}/explanations")
def list_explanations(_: Reader, batch: BatchId, store: OpenStore) -> Page[Explanation]:
    """One for each two candidates that were explained, the newest first, on one page."""
    return Page[Explanation](items=explanations.explanations(batch, store=store), next=None)


@router.get("/batches/{batch}/explanations/plan")
def plan_explanation(
    _: Operator, batch: BatchId, service: OpenService, asked: Annotated[ExplanationRequest, Query()]
) -> ExplanationPlan:
    """What the same POST would cost. Needs an operator."""
    return service.plan_explanation(batch, asked)
