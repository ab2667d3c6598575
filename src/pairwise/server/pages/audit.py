"""A batch's audit."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pairwise.readers.problems import count
from pairwise.records.review.audits import Audit
from pairwise.records.review.queue import Scope
from pairwise.report.outline import Cell
from pairwise.report.wording import percent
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
        figures=audit and _figures(audit),
        scope=Scope(batch),
        most=MAX_SAMPLE,
    )


def _figures(audit: Audit) -> dict[str, Cell]:
    def share(value: float | None, note: str) -> Cell:
        return Cell("no data", note, "quiet") if value is None else Cell(percent(value), note)

    between = "panel members" if audit.disagreement_between == "panel" else "the two orders"
    judged = f"of {count(audit.judged, 'pair')}, between {between}"
    sampled = f"of {count(audit.verifier_sampled, 'pair')} that verifiers decided"
    return {
        "Anchor accuracy": share(audit.anchors.accuracy, "of anchor calls"),
        "Mean confidence": share(audit.anchors.mean_confidence, "on anchors"),
        "Judge disagreement": share(audit.judge_disagreement_rate, judged),
        "Verifier conflicts": share(audit.verifier_conflict_rate, sampled),
    }
