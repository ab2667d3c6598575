"""The human queue: what waits, what its labels add up to, and what they were promoted to."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from pairwise.api import results, review
from pairwise.api.stores import StoreRef
from pairwise.records.review.promotions import NOUNS, Promotion, Target
from pairwise.records.review.queue import Only, Scope
from pairwise.report.outlines.labels import agreement
from pairwise.server.access import OpenStore, Reader, Reviewer, find_batch
from pairwise.server.pages import links
from pairwise.server.pages.rendering import PAGE_SIZE, go_to, render

router = APIRouter()


def _scope(_: Reader, store: OpenStore, batch: str = "", collection: str = "") -> Scope:
    return review.queue_scope(batch and find_batch(store, batch), collection, store=store)


InScope = Annotated[Scope, Depends(_scope)]


@router.get("/queue")
def queue_page(
    caller: Reader,
    request: Request,
    store: OpenStore,
    scope: InScope,
    only: Only = "all",
    after: str | None = None,
) -> Response:
    page = review.review_queue(
        **scope._asdict(), who=caller.name, store=store, only=only, after=after, limit=PAGE_SIZE
    )
    counts = review.queue_counts(scope, who=caller.name, store=store)
    # Across batches, a figure would mix judges, and slices that were drawn at different rates.
    summary = (
        review.label_summary(**scope._asdict(), store=store)
        if any(scope) and counts.labelled
        else None
    )
    split = (
        summary.between_reviewers.split[:PAGE_SIZE] if summary and caller.may("reviewer") else ()
    )
    audit = (
        review.last_audit(scope.batch, store=store) if scope.batch and not counts.items else None
    )
    anchors, golden = (_in_use(store, scope, target) for target in NOUNS)
    return render(
        request,
        "queue.html",
        head=results.state(scope.batch, store=store) if scope.batch else None,
        scope=scope,
        only=only,
        page=page,
        counts=counts,
        collections={} if any(scope) else review.collections(store=store),
        summary=summary,
        audit=audit,
        disputed={
            item: review.review_item(item, who=caller.name, store=store).task for item in split
        },
        agreement=summary and [*agreement(summary)],
        anchors=len(anchors),
        golden=list(dict.fromkeys(each.criterion for each in golden)),
        promoted=sorted((*anchors, *golden), key=lambda each: each.at, reverse=True)[:PAGE_SIZE],
    )


@router.get("/queue/next")
def next_page(
    caller: Reviewer, store: OpenStore, scope: InScope, after: str | None = None
) -> Response:
    waiting = review.next_item(scope, who=caller.name, store=store, after=after)
    return go_to(links.queue(scope, waiting.id if waiting else ""))


@router.get("/queue/anchors.yaml")
def anchors_download(_: Reviewer, store: OpenStore, scope: InScope) -> Response:
    return _download("anchors.yaml", review.promoted_file(scope, "anchor", store=store))


@router.get("/queue/golden.jsonl")
def golden_download(
    _: Reviewer, store: OpenStore, scope: InScope, criterion: str | None = None
) -> Response:
    return _download("golden.jsonl", review.promoted_file(scope, "golden", criterion, store=store))


def _in_use(store: StoreRef, scope: Scope, target: Target) -> tuple[Promotion, ...]:
    return review.promoted(target=target, store=store, **scope._asdict()).promotions


def _download(name: str, text: str) -> Response:
    saved = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(text, media_type="text/plain", headers=saved)
