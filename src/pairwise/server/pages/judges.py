"""The judges, and each one's health over time."""

from collections.abc import Mapping, Sequence

from fastapi import APIRouter, Request, Response

from pairwise.api import results
from pairwise.api.judge_versions import stored_history, stored_judges
from pairwise.api.quarantines import quarantine
from pairwise.api.stores import StoreRef
from pairwise.records.versions.history import JudgeUse
from pairwise.records.versions.summaries import MethodBreak
from pairwise.report.outline import Paragraph
from pairwise.report.outlines.judge_history import history_outline
from pairwise.report.outlines.quarantine import summary
from pairwise.report.outlines.versions import judge_outline
from pairwise.report.wording import percent
from pairwise.server.access import OpenStore, Reader
from pairwise.server.pages import links
from pairwise.server.pages.rendering import PAGE_SIZE, render
from pairwise.server.pages.trend import Point, Trend

router = APIRouter()


@router.get("/judges")
def judges_page(_: Reader, request: Request, store: OpenStore) -> Response:
    found = stored_judges(store=store)
    judges = [(judge, judge_outline(judge), _last_check(judge.name, store)) for judge in found]
    return render(request, "judges.html", judges=judges)


def _last_check(name: str, store: StoreRef) -> Paragraph:
    uses = stored_history(name, store=store).batches
    held = "quarantined", "released", "rejected"
    ended = [use for use in uses if use.status in ("trusted", *held)]
    if not ended:
        return Paragraph("None of its batches has been checked to the end.", "quiet")
    last, found = ended[-1], ""
    if last.accuracy is not None:
        found = f" It got {percent(last.accuracy)} of the known answers right"
        floor = _floor([last], store)
        found += "." if floor is None else f", and needs {percent(floor)}."
    failed = last.status in held
    fate = "passed its checks."
    if failed:
        troubles = () if last.deleted else quarantine(last.batch, store=store).judges
        fate = " ".join(["was quarantined.", *map(summary, troubles)])
    text = f"Its last batch, of {last.created:%Y-%m-%d}, {fate}{found}"
    return Paragraph(text, "bad" if failed else "", batch="" if last.deleted else last.batch)


def _floor(uses: Sequence[JudgeUse], store: StoreRef) -> float | None:
    """The accuracy that the newest of these needed, of those that are not deleted."""
    live = (results.settings(use.batch, store=store) for use in reversed(uses) if not use.deleted)
    return next((settings.calibration.min_accuracy for settings in live), None)


@router.get("/judge")
def judge_page(
    _: Reader, request: Request, store: OpenStore, name: str, before: str = ""
) -> Response:
    history = stored_history(name, store=store)
    every = history.batches
    end = next((n for n, use in enumerate(every) if use.batch == before), len(every))
    uses = every[max(end - PAGE_SIZE, 0) : end]
    batches = {use.batch for use in uses}
    breaks = {each.batch: each for each in history.breaks if each.batch in batches}
    checked = [use for use in uses if use.accuracy is not None]
    trends = []
    if checked:
        trends = [
            _trend("Anchor accuracy", "accuracy", uses, breaks, _floor(checked, store)),
            _trend("Mean confidence on anchors", "mean_confidence", uses, breaks),
        ]
    return render(
        request,
        "judge.html",
        name=name,
        total=len(every),
        shown=len(uses),
        trends=trends,
        outline=history_outline(history, uses, links.batch),
        older=links.judge(name, before=uses[0].batch) if end > PAGE_SIZE else None,
    )


def _trend(
    title: str,
    figure: str,
    uses: Sequence[JudgeUse],
    breaks: Mapping[str, MethodBreak],
    floor: float | None = None,
) -> Trend:
    points = [
        Point(
            x=number,
            share=share,
            label=f"{use.batch}: {percent(share)}, {use.status}",
            failed=use.status in ("quarantined", "released", "rejected"),
            link="" if use.deleted else links.batch(use.batch),
            series=use.version,
        )
        for number, use in enumerate(uses)
        if (share := getattr(use, figure)) is not None
    ]
    ticks = {float(n): f"{uses[n].created:%Y-%m-%d}" for n in (0, len(uses) - 1)}
    marks = {n - 0.5: use.version for n, use in enumerate(uses) if n and use.batch in breaks}
    return Trend(title, points, ticks, floor, marks)
