"""`pairwise compare`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json, say

if TYPE_CHECKING:
    from pairwise.records.results.comparisons import Contrast, ContrastedBatch
    from pairwise.records.results.rankings import Standing


def compare(
    before: Annotated[str, typer.Argument(help="The earlier batch.")],
    after: Annotated[str, typer.Argument(help="The later batch.")] = "latest",
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show two batches' ratings side by side, and what changed between them."""
    from pairwise.api import compare as api

    (print_json if as_json else _show)(api.compare(before, after, store=store))


def _show(contrast: "Contrast") -> None:
    from pairwise.cli.terminal.layout import add_row, new_table, paragraph, show_table
    from pairwise.cli.views.judges import show_ending
    from pairwise.cli.views.ranking import describe_position
    from pairwise.cli.views.result import judge_line

    paragraph(contrast.summary, "bold red" if contrast.confounded else "bold")
    for change in _changes(contrast):
        paragraph(f"  {change}")
    if contrast.ratings:
        table = new_table("candidate", ">before (95%)", ">after (95%)", ">shift")
        for row in contrast.ratings:
            shift = "" if row.shift is None else f"{round(row.shift):+}"
            add_row(table, row.candidate, _rating(row.before), _rating(row.after), shift)
        show_table(table)
    say()
    for title, side in ("Before", contrast.before), ("After", contrast.after):
        paragraph(f"{title}: {side.batch}, {side.status}.")
        for judge in side.judges:
            if judge.health:
                paragraph(f"  {judge_line(f'{judge.name}@{judge.version}', judge, judge.health)}")
            if judge.first_position:
                paragraph(f"  {describe_position(judge.first_position)}")
    show_ending(contrast.warnings, None)


def _changes(contrast: "Contrast") -> Iterator[str]:
    changes = contrast.changes
    if changes.judge:
        yield f"judge: {_judges(contrast.before)} -> {_judges(contrast.after)}"
    for what, names in (
        ("other outputs", changes.outputs),
        ("added", changes.added),
        ("removed", changes.removed),
    ):
        if names:
            yield f"{what}: {', '.join(names)}"
    yield from ["other tasks"] * changes.tasks + ["other anchors"] * changes.anchors


def _judges(side: "ContrastedBatch") -> str:
    return ", ".join(
        f"{judge.version} ({', '.join(judge.reported_models) or judge.model})"
        for judge in side.judges
    )


def _rating(row: "Standing | None") -> str:
    if row is None:
        return "-"
    interval = "" if row.low is None or row.high is None else f" ({row.low:.0f} to {row.high:.0f})"
    return f"{row.rating:.0f}{interval}" + f", group {row.group}" * (row.group > 1)
