"""A batch's audit."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pairwise.api import pairs, results, review
from pairwise.api.stores import StoreRef
from pairwise.records.judging.calls import PairId
from pairwise.records.review.audits import MAX_SAMPLE
from pairwise.records.review.queue import Scope
from pairwise.report.outline import Cell
from pairwise.report.outlines.audit import audit_outline
from pairwise.report.wording import short
from pairwise.server.access import BatchId, OpenStore, Reader, Reviewer
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.outline_links import OutlineLinks
from pairwise.server.pages.rendering import render, submitted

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
        review.audit(batch, store=store, sample=sample, outputs=outputs)
        return links.batch(batch, "audit")

    return submitted(act, partial(_show, request, store, batch))


def _show(
    request: Request, store: StoreRef, batch: str, problem: Problem | None = None
) -> Response:
    def example(pair: PairId) -> Cell:
        found = pairs.find_pair(batch, pair, store=store)
        prompt = found and short(found.task.prompt, 100)
        return Cell(prompt or short(pair.task), link=links.pair(batch, pair))

    audit = review.last_audit(batch, store=store)
    return render(
        request,
        "audit.html",
        problem,
        head=results.state(batch, store=store),
        audit=audit,
        link=OutlineLinks(batch, request.state.caller.role),
        outline=audit and audit_outline(audit, example=example),
        scope=Scope(batch),
        most=MAX_SAMPLE,
    )
