"""Confirm a batch's result: one blind pair after another, until people have a verdict."""

from dataclasses import replace
from functools import partial
from typing import Annotated
from urllib.parse import urljoin

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from pairwise.api import results, review
from pairwise.api.confirm import confirm
from pairwise.api.stores import StoreRef
from pairwise.records.judging.pairs import Winner
from pairwise.report.outline import Paragraph
from pairwise.report.outlines.people import confirm_outline
from pairwise.server.access import BatchId, OpenStore, Reviewer
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.labelling import blind_sides
from pairwise.server.pages.rendering import render, submitted

router = APIRouter()

_MOST_SKIPPED = 100
"""An address holds the ids of so many. Earlier ones may come again."""

Skipped = Annotated[str, Query(max_length=10_000)]


@router.get("/batches/{batch}/confirm")
def confirm_page(
    caller: Reviewer, request: Request, store: OpenStore, batch: BatchId, skip: Skipped = ""
) -> Response:
    return _show(request, store, batch, caller.name, skip)


@router.post("/batches/{batch}/confirm")
def confirm_form(
    caller: Reviewer,
    request: Request,
    store: OpenStore,
    batch: BatchId,
    item: str,
    skip: Skipped = "",
    winner: Annotated[Winner | None, Form()] = None,
    note: Annotated[str, Form()] = "",
) -> Response:
    def act() -> str:
        if review.review_item(item, who=caller.name, store=store).batch != batch:
            raise HTTPException(404, "That pair is not one of this batch.")
        review.label(item, winner=winner, note=note, who=caller.name, store=store)
        return links.batch(batch, "confirm", skip=skip)

    return submitted(act, partial(_show, request, store, batch, caller.name, skip, typed=note))


def _show(
    request: Request,
    store: StoreRef,
    batch: str,
    reviewer: str,
    skip: str,
    problem: Problem | None = None,
    *,
    typed: str = "",
) -> Response:
    """The verdict is shown only at the end, since a running tally could sway the next answer."""
    skipped = skip.split()
    found = confirm(batch, skip=skipped, who=reviewer, store=store)
    site = next(iter(request.app.state.origins.stated), str(request.base_url))
    show = partial(
        render,
        request,
        problem=problem,
        head=results.state(batch, store=store),
        people=found.people,
        address=urljoin(site, links.batch(batch, "confirm")),
    )
    if not found.items:
        outline = confirm_outline(found)
        # The page has links where the terminal names commands.
        ending = [b for b in outline.ending if not (isinstance(b, Paragraph) and b.command)]
        return show("confirmed.html", outline=replace(outline, ending=ending), skipped=skipped)
    item = found.items[0]
    sides, cut = blind_sides(request, item)
    here = partial(links.batch, batch, "confirm")
    return show(
        "confirm.html",
        item=item,
        sides=sides,
        uncut=here(skip=skip, whole=True) if cut else None,
        reveal=None,
        typed=typed,
        answer_to=here(item=item.id, skip=skip),
        skip_to=here(skip=" ".join([*skipped, item.id][-_MOST_SKIPPED:])),
    )
