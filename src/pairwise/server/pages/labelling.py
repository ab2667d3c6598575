"""One item of the queue: blind until the reviewer answers, then with the judge's verdict."""

import sys
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response

from pairwise.api import review
from pairwise.api.stores import StoreRef
from pairwise.records.judging.pairs import Winner
from pairwise.records.results.scorecards import Exhibit
from pairwise.records.review.promotions import Target
from pairwise.records.review.queue import BlindItem, Scope
from pairwise.report.output_display import blind_exhibit
from pairwise.server.access import OpenStore, Reviewer
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.queue import InScope
from pairwise.server.pages.rendering import OUTPUT_CHARS, render, submitted

router = APIRouter()

Text = Annotated[str, Form()]


async def _fields(request: Request) -> dict[str, Any]:
    return dict(await request.form())


@router.get("/queue/{item}")
def item_page(
    caller: Reviewer,
    request: Request,
    store: OpenStore,
    scope: InScope,
    item: str,
    again: bool = False,
) -> Response:
    return _show(request, store, scope, item, caller.name, again=again)


@router.post("/queue/{item}/labels")
def label_form(
    caller: Reviewer,
    request: Request,
    store: OpenStore,
    scope: InScope,
    item: str,
    fields: Annotated[dict[str, Any], Depends(_fields)],
    winner: Annotated[Winner | None, Form()] = None,
    note: Text = "",
    clear_note: Annotated[bool, Form()] = False,
) -> Response:
    def act() -> str:
        # By number, since a criterion's name need not survive a form unchanged.
        criteria = enumerate(review.review_item(item, who=caller.name, store=store).criteria)
        grades = {name: fields.get(f"grade-{number}", "") for number, name in criteria}
        review.label(
            item,
            who=caller.name,
            store=store,
            winner=winner,
            grades=grades,
            note=note,
            clear_note=clear_note,
        )
        return links.queue(scope, item)

    show = partial(_show, request, store, scope, item, caller.name, again=True, typed=note)
    return submitted(act, show)


@router.post("/queue/{item}/promotions")
def promote_form(
    caller: Reviewer,
    request: Request,
    store: OpenStore,
    scope: InScope,
    item: str,
    to: Annotated[Target, Form()],
    reason: Text = "",
    critical: Annotated[bool, Form()] = False,
) -> Response:
    def act() -> str:
        review.reveal(
            item, who=caller.name, store=store
        )  # A refusal could give away others' labels.
        review.promote(
            item, target=to, reason=reason, critical=critical, who=caller.name, store=store
        )
        return links.queue(scope, item)

    show = partial(_show, request, store, scope, item, caller.name, typed=reason, critical=critical)
    return submitted(act, show)


@router.post("/queue/{item}/promotions/changes")
def change_form(
    caller: Reviewer,
    request: Request,
    store: OpenStore,
    scope: InScope,
    item: str,
    target: Target,
    criterion: str | None = None,
    withdraw: Annotated[bool, Form()] = False,
    why: Text = "",
    reason: Text = "",
    critical: Annotated[bool, Form()] = False,
) -> Response:
    def act() -> str:
        review.reveal(item, who=caller.name, store=store)
        edit = partial(review.edit_promotion, reason=reason, critical=critical)
        change = review.withdraw_promotion if withdraw else edit
        change(item, why=why, target=target, criterion=criterion, who=caller.name, store=store)
        return links.queue(scope, item)

    typed = {"of": (target, criterion), "why": why, "reason": reason, "critical": critical}
    return submitted(act, partial(_show, request, store, scope, item, caller.name, change=typed))


def blind_sides(request: Request, item: BlindItem) -> tuple[list[Exhibit], bool]:
    """The outputs as shown, and whether any part of them is left out."""
    uncut = [blind_exhibit(output, sys.maxsize) for output in item.outputs]
    if request.query_params.get("whole") == "true":
        return uncut, False
    sides = [blind_exhibit(output, OUTPUT_CHARS) for output in item.outputs]
    return sides, sides != uncut


def _show(
    request: Request,
    store: StoreRef,
    scope: Scope,
    item: str,
    reviewer: str,
    problem: Problem | None = None,
    *,
    again: bool = False,
    typed: str | None = None,
    critical: bool = False,
    change: dict[str, Any] | None = None,
) -> Response:
    """`typed`, `critical` and `change` are what a refused form held."""
    blind = review.review_item(item, who=reviewer, store=store)
    reveal = review.reveal(item, who=reviewer, store=store) if blind.mine else None
    if reveal and again:
        typed, reveal = reveal.current[reviewer].note if typed is None else typed, None
    sides, cut = blind_sides(request, blind)
    return render(
        request,
        "revealed.html" if reveal else "blind.html",
        problem,
        item=blind,
        sides=sides,
        uncut=links.queue(scope, item, again=again, whole=True) if cut else None,
        reveal=reveal,
        labels=reveal.current if reveal else {},
        scope=scope,
        counts=review.queue_counts(scope, who=reviewer, store=store),
        typed=typed or "",
        critical=critical,
        change=change,
    )
