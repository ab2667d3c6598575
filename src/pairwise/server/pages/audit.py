"""A batch's audit."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pairwise.records.review.queue import Scope
from pairwise.report.outlines.audit import audit_outline
from pairwise.review.audit.audit import MAX_SAMPLE, audit_batch, stored_audit
from pairwise.server.access import BatchId, OpenStore, Reader, Reviewer
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.rendering import head_of, render, submitted
from pairwise.store.store import Store

router = APIRouter()


@router.get("/batches/{batch}/audit")
def audit_page(_: Reader, request: Request, store: OpenStore, batch: BatchId) -> Response:
    return _show(request, store, batch)


@router.post("/batches/{batch}/audit")
def audit_form(
    _: Reviewer,
    request: Request,
    store: OpenStore,
    batch: BatchId,
    sample: Annotated[int, Form()] = 20,
    outputs: Annotated[int, Form()] = 0,
) -> Response:
    def act() -> str:
        audit_batch(store, batch, sample=sample, outputs=outputs)
        return links.batch(batch, "audit")

    return submitted(act, partial(_show, request, store, batch))


def _show(request: Request, store: Store, batch: str, problem: Problem | None = None) -> Response:
    audit = stored_audit(store, batch)
    return render(
        request,
        "audit.html",
        problem,
        head=head_of(store, batch),
        audit=audit,
        outline=audit and audit_outline(audit, link=partial(links.pair, batch)),
        scope=Scope(batch),
        most=MAX_SAMPLE,
    )
