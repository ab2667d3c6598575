"""A quarantine: what the judge did, whether it matters, and the decision."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from pairwise.errors import InputError
from pairwise.records.review.quarantines import FiredCheck, Flip, JudgeTrouble, Onset
from pairwise.records.service.submissions import QuarantineDecision
from pairwise.report.outline import Table, table_of
from pairwise.report.outlines.candidates import standings
from pairwise.report.outlines.scorecard import decision_table
from pairwise.review.quarantine.decisions import MAX_REASON
from pairwise.review.quarantine.show import quarantine
from pairwise.server.access import BatchId, FrontDesk, OpenStore, Reader, Reviewer
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.rendering import head_of, render, submitted
from pairwise.server.pages.trend import Point, Trend
from pairwise.store.store import Store

router = APIRouter()

_FIRST_FLIPS = 3
_SUMMARIES = {
    "floor": "fell below the floor on its anchors",
    "critical": "missed a critical anchor",
    "fall": "does worse on its anchors than it did",
    "sample": "changed its verdicts on real pairs",
    "padded": "missed anchors that were padded to a real pair's length",
    "no_anchors": "has no anchor that counts",
}


@dataclass(frozen=True)
class _Trouble:
    judge: JudgeTrouble
    summary: str
    checks: list[tuple[FiredCheck, list[list[Flip]]]]
    """Each with its wrong answers, by anchor."""
    settings: Table
    timeline: Trend | None


@router.get("/batches/{batch}/quarantine")
def quarantine_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    batch: BatchId,
    provisional: bool = False,
    flips: Annotated[int, Query(ge=1)] = _FIRST_FLIPS,
) -> Response:
    return _show(request, store, batch, provisional=provisional, flips=flips)


@router.post("/batches/{batch}/decisions")
def decide_form(
    caller: Reviewer,
    request: Request,
    store: OpenStore,
    desk: FrontDesk,
    batch: BatchId,
    kind: Annotated[Literal["release", "reject", "rejudge"], Form()],
    number: Annotated[int, Form(ge=1, le=10**6)],
    reason: Annotated[str, Form()] = "",
    resume: Annotated[bool, Form()] = False,
) -> Response:
    def act() -> str:
        if not 0 < len(text := reason.replace("\r\n", "\n").strip()) <= MAX_REASON:
            raise InputError(f"Say why, in up to {MAX_REASON:,} characters. It stays on record.")
        decision = QuarantineDecision(kind=kind, reason=text, number=number, resume=resume)
        return links.batch(desk.decide(batch, decision, caller).batch)

    return submitted(act, partial(_show, request, store, batch, typed={kind: reason}))


def _show(
    request: Request,
    store: Store,
    batch: str,
    problem: Problem | None = None,
    *,
    provisional: bool = False,
    flips: int = _FIRST_FLIPS,
    typed: dict[str, str] | None = None,
) -> Response:
    view = quarantine(store, batch, provisional=provisional)
    floor = store.batches.setup(batch).tournament.calibration.min_accuracy
    return render(
        request,
        "quarantine.html",
        problem,
        head=head_of(store, batch),
        view=view,
        troubles=[_trouble(judge, floor) for judge in view.judges],
        decisions=decision_table(view.decisions),
        standings=standings,
        most_flips=flips,
        typed=typed or {},
    )


def _trouble(judge: JudgeTrouble, floor: float) -> _Trouble:
    faults = ["is not the approved version"] * bool(judge.objection)
    faults += (_SUMMARIES[check.check] for check in judge.checks)
    settings = table_of(
        {
            "setting": change.setting,
            "before": json.dumps(change.before, ensure_ascii=False),
            "now": json.dumps(change.after, ensure_ascii=False),
        }
        for change in (judge.diff.settings if judge.diff else ())
    )
    return _Trouble(
        judge=judge,
        summary=f"Judge {judge.name} {' and '.join(dict.fromkeys(faults))}.",
        checks=[(check, _by_anchor(check)) for check in judge.checks],
        settings=settings,
        timeline=_timeline(judge.onset, floor),
    )


def _by_anchor(check: FiredCheck) -> list[list[Flip]]:
    found = defaultdict(list)
    for flip in check.flips:
        found[flip.subject].append(flip)
    return list(found.values())


def _timeline(onset: Onset, floor: float) -> Trend | None:
    points = [
        Point(
            x=each.after_pairs,
            share=each.correct / each.calls,
            label=f"After {each.after_pairs:,} pairs: {each.correct:,} of {each.calls:,} right, "
            + ("all anchors" if each.kind == "full" else "anchors mixed in among the pairs"),
            failed=each.correct / each.calls < floor,
        )
        for each in onset.timeline
        if each.calls
    ]
    if not (points and onset.noticed_after):
        return None
    end = max(onset.noticed_after, points[-1].x)
    ticks = {0: "opening check", end: f"after {end:,} pairs"}
    title = "Anchor accuracy through the batch"
    return Trend(title, points, ticks, floor, shaded=(onset.sound_pairs, end))
