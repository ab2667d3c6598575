"""`pairwise anchors`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from pairwise.cli.commands.judge import JudgeOption
from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json, say

if TYPE_CHECKING:
    from pairwise.records.versions.anchor_lists import AnchorList, ListedAnchor

_USES = {"counted": "yes", "new": "no: new", "example": "no: few-shot example"}
_MISSES = {0: ", missed in baseline", 1: ", half missed in baseline"}
_MOST_NAMED = 10


def anchors(
    source: Annotated[
        str, typer.Argument(help="A tournament file, a file of anchors, or a bundled set's name.")
    ] = "tournament.yaml",
    judge: JudgeOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List anchors, and flag duplicates, one-sidedness, stale cases and too small a set."""
    from pairwise.api import anchors as api

    (print_json if as_json else _show)(api.anchors(source, judge=judge, store=store))


def _show(found: "AnchorList") -> None:
    from pairwise.cli.terminal.layout import add_row, count, new_table, paragraph, show_table

    listed = found.anchors
    sides = Counter(anchor.expected_winner for anchor in listed)
    paragraph(
        f"{count(len(listed), 'anchor')}, {count(len(found.flaws), 'flaw')}: "
        f"{sum(a.critical for a in listed)} critical, "
        f"{sum(a.slice == 'recent' for a in listed)} recent; "
        f"expected A {sides['A']}, B {sides['B']}, tie {sides['tie']}.",
        "bold",
    )
    table = new_table("id", "category", "slice", "winner", *["counts"] * bool(found.judge))
    for anchor in listed:
        winner = anchor.expected_winner + ", critical" * anchor.critical
        age = anchor.slice + (f" {anchor.added}" if anchor.added else "")
        add_row(table, anchor.id, anchor.category or "", age, winner, *_counts(anchor))
    show_table(table)
    new = sum(anchor.use == "new" for anchor in listed)
    if new or found.flaws:
        say()
    if new:
        paragraph(
            f"New since the approval of {found.judge}, and counted toward no check: {new}. "
            "`pairwise judge approve` brings them in."
        )
    for flaw in found.flaws:
        ids = ", ".join(flaw.ids[:_MOST_NAMED]) + ", ..." * (len(flaw.ids) > _MOST_NAMED)
        paragraph(f"{flaw.kind}{f' ({ids})' * bool(ids)}: {flaw.message}", "yellow")


def _counts(anchor: "ListedAnchor") -> list[str]:
    if anchor.use is None:
        return []
    hits = anchor.right_in_baseline
    return [_USES[anchor.use] + ("" if hits is None else _MISSES.get(hits, ""))]
