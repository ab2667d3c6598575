"""Two batches side by side, and what changed between them."""

from collections.abc import Iterator

from pairwise.records.results.comparisons import Contrast, ContrastedBatch
from pairwise.records.results.rankings import Standing
from pairwise.report.outline import Cell, Outline, Paragraph, Section, paragraphs, tables, warnings
from pairwise.report.outlines.judge_checks import figures
from pairwise.report.outlines.ranking import rating


def comparison_outline(contrast: Contrast) -> Outline:
    ratings = tables(
        {
            "candidate": row.candidate,
            ">before (95%)": _rating(row.before),
            ">after (95%)": _rating(row.after),
            ">shift": "" if row.shift is None else f"{round(row.shift):+}",
        }
        for row in contrast.ratings
    )
    return Outline(
        Paragraph(contrast.summary, "bad" if contrast.confounded else ""),
        [*paragraphs(_changes(contrast)), *ratings],
        [
            Section(f"{when}: judge {judge.name} in {side.batch}, {side.status}", [figures(judge)])
            for when, side in (("Before", contrast.before), ("After", contrast.after))
            for judge in side.judges
        ],
        warnings(contrast.warnings),
    )


def _changes(contrast: Contrast) -> Iterator[str]:
    changes = contrast.changes
    if changes.judge:
        yield f"The judge went from {_judges(contrast.before)} to {_judges(contrast.after)}."
    named = {"Other outputs": changes.outputs, "Added": changes.added, "Removed": changes.removed}
    yield from (f"{what}: {', '.join(names)}." for what, names in named.items() if names)
    yield from ["The tasks differ."] * changes.tasks + ["The anchors differ."] * changes.anchors


def _judges(side: ContrastedBatch) -> str:
    return ", ".join(
        f"{judge.version} ({', '.join(judge.reported_models) or judge.model})"
        for judge in side.judges
    )


def _rating(row: Standing | None) -> Cell:
    if row is None:
        return Cell("-")
    cell = rating(row)
    return Cell(cell.text + f" in group {row.group}" * (row.group > 1), cell.note)
