"""Two batches side by side, and what changed between them."""

from collections.abc import Iterator

from pairwise.records.results.comparisons import Contrast, ContrastedBatch, Reversals
from pairwise.records.results.rankings import Standing
from pairwise.report.outline import (
    Block,
    Cell,
    Detail,
    Outline,
    Paragraph,
    Section,
    Table,
    paragraphs,
    tables,
    warnings,
)
from pairwise.report.outlines.judge_checks import figures
from pairwise.report.outlines.ranking import rating
from pairwise.report.wording import count, listed, short

_MOST_CANDIDATES = 3
_MOST_TASKS = 8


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
    turned = sorted(contrast.reversals, key=lambda each: -len(each.won_to_lost))
    judges = [
        Section(f"{when}: judge {judge.name} in {side.batch}, {side.status}", [figures(judge)])
        for when, side in (("Before", contrast.before), ("After", contrast.after))
        for judge in side.judges
    ]
    return Outline(
        Paragraph(contrast.summary, "bad" if contrast.confounded else ""),
        [*paragraphs(_changes(contrast)), *ratings],
        [*(_reversals(each, n >= _MOST_CANDIDATES) for n, each in enumerate(turned)), *judges],
        warnings(contrast.warnings),
    )


def _reversals(found: Reversals, detail: bool) -> Section:
    lost, won = found.won_to_lost, found.lost_to_won
    was = f" ({found.replaces} before)" if found.replaces else ""
    text = (
        f"Of {count(found.tasks, 'task')} that both batches compared, {len(lost):,} went from won "
        f"to lost, and {len(won):,} from lost to won."
    )
    if found.change:
        text += f" It did {found.change} than before, by more than chance."
    elif lost or won:
        text += " That could be chance."
    if found.same_outputs and (lost or won):
        text += " The outputs are the same, so it is the verdicts that changed."

    def table(part: slice) -> list[Table]:
        return tables(
            {"task": r.task, "now": now, "tags": listed(r.tags, 2), "prompt": short(r.prompt)}
            for now, each in ((Cell("lost", tone="bad"), lost), (Cell("won", tone="good"), won))
            for r in each[part]
        )

    blocks: list[Block] = [Paragraph(text), *table(slice(_MOST_TASKS))]
    if rest := table(slice(_MOST_TASKS, None)):
        blocks.append(Detail(count(len(rest[0].rows), "more task"), rest))
    return Section(f"{found.candidate}{was} against {found.opponent}", blocks, detail=detail)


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
