"""A quarantine: what the judge did, whether it matters, and the decision."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from pairwise.api import results
from pairwise.api.quarantines import quarantine
from pairwise.api.stores import StoreRef
from pairwise.errors import InputError
from pairwise.records.review.quarantines import MAX_REASON, Onset
from pairwise.records.service.submissions import QuarantineDecision
from pairwise.report.outlines.judge_checks import FIRST_WRONG
from pairwise.report.outlines.quarantine import quarantine_outline
from pairwise.server.access import BatchId, OpenService, OpenStore, Reader, Reviewer
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.outline_links import OutlineLinks
from pairwise.server.pages.rendering import render, submitted
from pairwise.server.pages.trend import Point, Trend

router = APIRouter()


@router.get("/batches/{batch}/quarantine")
def quarantine_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    batch: BatchId,
    provisional: bool = False,
    flips: Annotated[int, Query(ge=1)] = FIRST_WRONG,
) -> Response:
    return _show(request, store, batch, provisional=provisional, flips=flips)


@router.post("/batches/{batch}/decisions")
def decide_form(
    caller: Reviewer,
    request: Request,
    store: OpenStore,
    service: OpenService,
    batch: BatchId,
    kind: Annotated[Literal["release", "reject", "rejudge"], Form()],
    number: Annotated[int, Form(ge=1, le=10**6)],
    reason: Annotated[str, Form()] = "",
    resume: Annotated[bool, Form()] = False,
    judge: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    def act() -> str:
        if not 0 < len(text := reason.replace("\r\n", "\n").strip()) <= MAX_REASON:
            raise InputError(f"Say why, in up to {MAX_REASON:,} characters. It stays on record.")
        decision = QuarantineDecision(
            kind=kind, reason=text, number=number, resume=resume, judge=judge or None
        )
        return links.batch(service.decide(batch, decision, caller).batch)

    return submitted(act, partial(_show, request, store, batch, typed={kind: reason}, judge=judge))


def _show(
    request: Request,
    store: StoreRef,
    batch: str,
    problem: Problem | None = None,
    *,
    provisional: bool = False,
    flips: int = FIRST_WRONG,
    typed: dict[str, str] | None = None,
    judge: str = "",
) -> Response:
    view = quarantine(batch, store=store, provisional=provisional)
    rules = results.settings(batch, store=store)
    floor, own_judge = rules.calibration.min_accuracy, next(iter(rules.judges))
    outline = quarantine_outline(view, provisional=provisional, first=flips)
    return render(
        request,
        "quarantine.html",
        problem,
        head=results.state(batch, store=store),
        view=view,
        link=OutlineLinks(batch, request.state.caller.role),
        # The page has a form for each step.
        outline=replace(outline, sections=[s for s in outline.sections if s.key != "decide"]),
        timelines={f"onset-{n}": _timeline(j.onset, floor) for n, j in enumerate(view.judges)},
        typed=typed or {},
        offers=request.app.state.service.offers,
        own_judge=own_judge,
        chosen_judge=judge,
    )


def _timeline(onset: Onset, floor: float) -> Trend | None:
    points = [
        Point(
            x=each.after_pairs,
            share=each.correct / each.calls,
            label=f"After {each.after_pairs:,} pairs: {each.correct:,} of {each.calls:,} right, "
            + ("all of them" if each.kind == "full" else "a few among the pairs"),
            failed=each.correct / each.calls < floor,
        )
        for each in onset.timeline
        if each.calls
    ]
    if not (points and onset.noticed_after):
        return None
    end = max(onset.noticed_after, points[-1].x)
    ticks = {0: "at the start", end: f"after {end:,} pairs"}
    title = "Known answers right, through the batch"
    return Trend(title, points, ticks, floor, shaded=(onset.sound_pairs, end))
