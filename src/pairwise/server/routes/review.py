"""Quarantines and audits, and the decisions on them."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from pairwise.api import review
from pairwise.api.quarantines import quarantine
from pairwise.errors import NotFoundError
from pairwise.records.base import Record
from pairwise.records.results.batch import Result
from pairwise.records.review.audits import MAX_SAMPLE, Audit, LabelSummary
from pairwise.records.review.quarantines import Quarantine
from pairwise.records.service.submissions import QuarantineDecision
from pairwise.server.access import BatchId, OpenService, OpenStore, Reader, Reviewer
from pairwise.server.routes.conventions import api_router

router = api_router("review")


class AuditSize(Record):
    sample: int = Field(default=20, ge=0, le=MAX_SAMPLE)
    """Pairs to route to people."""
    outputs: int = Field(default=0, ge=0, le=MAX_SAMPLE)
    """Single outputs to route, for labels under the batch's criteria."""


@router.get("/batches/{batch}/quarantine")
def show_quarantine(
    _: Reader,
    batch: BatchId,
    store: OpenStore,
    provisional: Annotated[bool, Query(description="Include the provisional ranking.")] = False,
) -> Quarantine:
    """What fired, why and when, and what can be done."""
    return quarantine(batch, store=store, provisional=provisional)


@router.post("/batches/{batch}/decisions")
def decide(
    caller: Reviewer, batch: BatchId, decision: QuarantineDecision, service: OpenService
) -> Result:
    """Answers with the batch or, for `rejudge`, with the new one. Needs a reviewer."""
    return service.decide(batch, decision, caller)


@router.post("/batches/{batch}/audit")
def audit(_: Reviewer, batch: BatchId, store: OpenStore, size: AuditSize | None = None) -> Audit:
    """Audit a batch and queue pairs for labelling, none twice. Needs a reviewer."""
    return review.audit(batch, store=store, **dict(size or AuditSize()))


@router.get("/batches/{batch}/audit")
def show_audit(_: Reader, batch: BatchId, store: OpenStore) -> Audit:
    """The newest audit."""
    if (found := review.last_audit(batch, store=store)) is None:
        raise NotFoundError(f"Batch {batch} has not been audited.\nA POST to this address does it.")
    return found


@router.get("/batches/{batch}/agreement")
def agreement(_: Reader, batch: BatchId, store: OpenStore) -> LabelSummary:
    """How far reviewers agree with the judge, and with each other."""
    return review.label_summary(batch, store=store)
