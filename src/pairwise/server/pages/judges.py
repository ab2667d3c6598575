"""The judges, and each one's health over time."""

from collections.abc import Mapping, Sequence

from fastapi import APIRouter, HTTPException, Request, Response

from pairwise.api.judge_versions import history_in, judges_in
from pairwise.readers.problems import count
from pairwise.records.versions.history import JudgeUse
from pairwise.records.versions.summaries import JudgeSummary, MethodBreak
from pairwise.report.outline import Cell, Table, Tone, table_of
from pairwise.report.outlines.scorecard import decision_table
from pairwise.report.wording import percent
from pairwise.server.access import OpenStore, Reader
from pairwise.server.pages import links
from pairwise.server.pages.rendering import PAGE_SIZE, STATUS_TONES, render
from pairwise.server.pages.trend import Point, Trend

router = APIRouter()

_STATES: dict[str, Tone] = {"approved": "good", "changed": "bad", "superseded": "quiet"}


@router.get("/judges")
def judges_page(_: Reader, request: Request, store: OpenStore) -> Response:
    judges = [(judge, _versions(judge)) for judge in judges_in(store)]
    return render(request, "judges.html", judges=judges)


@router.get("/judge")
def judge_page(
    _: Reader, request: Request, store: OpenStore, name: str, before: str = ""
) -> Response:
    if all(version.name != name for version in store.judges.versions()):
        raise HTTPException(404, f'There is no judge "{name}".')
    (history,) = history_in(store, name)
    every = history.batches
    end = next((n for n, use in enumerate(every) if use.batch == before), len(every))
    uses = every[max(end - PAGE_SIZE, 0) : end]
    batches = {use.batch for use in uses}
    breaks = {each.batch: each for each in history.breaks if each.batch in batches}
    checked = [use for use in uses if use.accuracy is not None]
    trends = []
    if checked:
        floor = store.batches.setup(checked[-1].batch).tournament.calibration.min_accuracy
        trends = [
            _trend("Anchor accuracy", "accuracy", uses, breaks, floor),
            _trend("Mean confidence on anchors", "mean_confidence", uses, breaks),
        ]
    return render(
        request,
        "judge.html",
        name=name,
        total=len(every),
        latest=checked[-1] if checked and end == len(every) else None,
        trends=trends,
        breaks=_breaks(list(breaks.values())[::-1]),
        uses=_uses(uses[::-1], breaks),
        decisions=decision_table(history.decisions[::-1]),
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
            link=links.batch(use.batch),
            series=use.version,
        )
        for number, use in enumerate(uses)
        if (share := getattr(use, figure)) is not None
    ]
    ticks = {float(n): f"{uses[n].created:%Y-%m-%d}" for n in (0, len(uses) - 1)}
    marks = {n - 0.5: use.version for n, use in enumerate(uses) if n and use.batch in breaks}
    return Trend(title, points, ticks, floor, marks)


def _versions(judge: JudgeSummary) -> Table:
    return table_of(
        {
            "version": Cell(each.version, f"since {each.first_seen:%Y-%m-%d}"),
            "state": Cell(each.state, tone=_STATES.get(each.state, "")),
            "model": each.model,
            "against people": mark.verdict if (mark := each.calibration) else "never checked",
            ">batches": f"{each.batches:,}",
            ">anchors, last time": "" if each.accuracy is None else percent(each.accuracy),
        }
        for each in reversed(judge.versions)
    )


def _breaks(breaks: Sequence[MethodBreak]) -> Table:
    def bridge(each: MethodBreak) -> Cell:
        if each.overlap is None or each.overlap.agreement is None:
            return Cell("not measured", "pairwise judge overlap", "warn")
        note = f"of {count(each.overlap.pairs, 'pair')}; {each.overlap.reversals:,} reversed"
        return Cell(percent(each.overlap.agreement), note)

    return table_of(
        {
            "from batch": Cell(each.batch, link=links.batch(each.batch)),
            "version": f"{each.before} → {each.after}",
            "what changed": ", ".join(each.changed),
            "the two agree on": bridge(each),
        }
        for each in breaks
    )


def _uses(uses: Sequence[JudgeUse], breaks: Mapping[str, MethodBreak]) -> Table:
    return table_of(
        {
            "batch": Cell(use.batch, link=links.batch(use.batch)),
            "status": Cell(use.status, tone=STATUS_TONES.get(use.status, "")),
            ">anchors": "" if use.accuracy is None else percent(use.accuracy),
            ">confidence": "" if use.mean_confidence is None else f"{use.mean_confidence:.2f}",
            "version": Cell(use.version, "break in method" * (use.batch in breaks)),
            "started, UTC": f"{use.created:%Y-%m-%d %H:%M}",
        }
        for use in uses
    )
