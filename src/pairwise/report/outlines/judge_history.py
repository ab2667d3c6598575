"""One judge over time: its batches, its breaks in method, and the decisions about it."""

from collections.abc import Callable, Sequence

from pairwise.records.versions.history import JudgeUse, Status
from pairwise.records.versions.overlaps import Overlap
from pairwise.records.versions.summaries import JudgeHistory
from pairwise.report.outline import Cell, Outline, Paragraph, Row, Section, Tone, tables
from pairwise.report.outlines.versions import decisions
from pairwise.report.wording import count, percent

STATUS_TONES: dict[Status, Tone] = {
    "trusted": "good",
    "released": "warn",
    "incomplete": "warn",
    "quarantined": "bad",
    "rejected": "quiet",
}


def history_outline(
    history: JudgeHistory,
    uses: Sequence[JudgeUse] | None = None,
    link: Callable[[str], str] = lambda _: "",
) -> Outline:
    """The newest first. `uses` are the batches to list, and `link` gives a batch's address."""
    uses = history.batches if uses is None else uses
    listed = {use.batch for use in uses}
    breaks = {each.batch: each for each in history.breaks if each.batch in listed}
    changes = tables(
        {
            "from batch": Cell(each.batch, link=link(each.batch)),
            "version": f"{each.before} → {each.after}",
            "what changed": ", ".join(each.changed),
            **_overlap(each.overlap),
        }
        for each in reversed(breaks.values())
    )
    at_breaks = [each.overlap for each in history.breaks]
    overlaps = tables(
        {
            "when": f"{each.at:%Y-%m-%d}",
            "version": f"{each.before} → {each.after}",
            **_overlap(each),
        }
        for each in reversed(history.overlaps)
        if each not in at_breaks
    )
    batches = tables(
        {
            "batch": Cell(use.batch, "deleted")
            if use.deleted
            else Cell(use.batch, link=link(use.batch)),
            "status": Cell(use.status, tone=STATUS_TONES.get(use.status, "")),
            ">anchors": percent(use.accuracy, ""),
            ">confidence": "" if use.mean_confidence is None else f"{use.mean_confidence:.2f}",
            "version": Cell(use.version, "break in method" * (use.batch in breaks)),
            "started, UTC": f"{use.created:%Y-%m-%d %H:%M}",
        }
        for use in reversed(uses)
    )
    sections = [
        Section("Batches", batches, key="batches"),
        Section("Breaks in method", changes),
        Section("Other overlap runs", overlaps),
        Section("Decisions", decisions(history.decisions[::-1])),
    ]
    return Outline(Paragraph(_latest(history)), sections=sections)


def _latest(history: JudgeHistory) -> str:
    checked = [use for use in history.batches if use.accuracy is not None]
    if not checked:
        return f"Judge {history.name} has no score on anchors yet."
    return (
        f"Judge {history.name} got {percent(checked[-1].accuracy)} of its anchors right in its "
        f"last checked batch, which is {checked[-1].status}."
    )


def _overlap(overlap: Overlap | None) -> Row:
    if overlap is None or overlap.agreement is None:
        return {"the two agree on": Cell("not measured", "pairwise judge overlap", "warn")}
    note = f"of {count(overlap.pairs, 'pair')}; {overlap.reversals:,} reversed"
    most = max(overlap.shifts or (), key=lambda each: abs(each.shift), default=None)
    return {
        "the two agree on": Cell(percent(overlap.agreement), note),
        "largest shift": Cell(f"{most.shift:+.0f}", most.candidate) if most else "",
    }
