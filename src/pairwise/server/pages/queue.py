"""The human queue: what waits, what its labels add up to, and what they were promoted to."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from pairwise.api import review
from pairwise.records.review.promotions import NOUNS, Promotion, Target
from pairwise.records.review.queue import Only, Scope
from pairwise.report.outlines.labels import agreement
from pairwise.review.labels.agreement import label_summary
from pairwise.review.labels.labelling import list_queue, next_item, queue_counts, scope_of
from pairwise.review.promotion.file_text import anchors_file, golden_file
from pairwise.server.access import OpenStore, Reader, Reviewer, find_batch
from pairwise.server.pages import links
from pairwise.server.pages.rendering import PAGE_SIZE, go_to, head_of, render
from pairwise.store.store import Store

router = APIRouter()


def _scope(_: Reader, store: OpenStore, batch: str = "", collection: str = "") -> Scope:
    return scope_of(store, batch and find_batch(store, batch), collection)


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
    page = list_queue(store, scope, caller.name, only=only, after=after, limit=PAGE_SIZE)
    counts = queue_counts(store, scope, caller.name)
    # Across batches, a figure would mix judges, and slices that were drawn at different rates.
    summary = label_summary(store, scope) if any(scope) and counts.labelled else None
    anchors, golden = (_in_use(store, scope, target) for target in NOUNS)
    return render(
        request,
        "queue.html",
        head=head_of(store, scope.batch) if scope.batch else None,
        scope=scope,
        only=only,
        page=page,
        counts=counts,
        collections={} if any(scope) else store.queue.collections(),
        summary=summary,
        agreement=summary and [*agreement(summary)],
        anchors=len(anchors),
        golden=list(dict.fromkeys(each.criterion for each in golden)),
        promoted=sorted((*anchors, *golden), key=lambda each: each.at, reverse=True)[:PAGE_SIZE],
    )


@router.get("/queue/next")
def next_page(
    caller: Reviewer, store: OpenStore, scope: InScope, after: str | None = None
) -> Response:
    waiting = next_item(store, scope, caller.name, after=after)
    return go_to(links.queue(scope, waiting.id if waiting else ""))


@router.get("/queue/anchors.yaml")
def anchors_download(_: Reviewer, store: OpenStore, scope: InScope) -> Response:
    return _download("anchors.yaml", anchors_file(_in_use(store, scope, "anchor")))


@router.get("/queue/golden.jsonl")
def golden_download(
    _: Reviewer, store: OpenStore, scope: InScope, criterion: str | None = None
) -> Response:
    return _download("golden.jsonl", golden_file(_in_use(store, scope, "golden"), criterion))


def _in_use(store: Store, scope: Scope, target: Target) -> tuple[Promotion, ...]:
    return review.promoted(target=target, store=store, **scope._asdict()).promotions


def _download(name: str, text: str) -> Response:
    saved = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(text, media_type="text/plain", headers=saved)
