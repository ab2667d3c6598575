"""A set of anchors, and its flaws."""

from collections import Counter

from pairwise.records.versions.anchor_lists import AnchorList, ListedAnchor
from pairwise.report.outline import Outline, Paragraph, Row, tables
from pairwise.report.wording import count

_USES = {"counted": "yes", "new": "no: new", "example": "no: few-shot example", None: ""}
_MISSES: dict[int | None, str] = {0: ", missed in baseline", 1: ", half missed in baseline"}
_MOST_NAMED = 10


def anchors_outline(found: AnchorList) -> Outline:
    listed = found.anchors
    sides = Counter(anchor.expected_winner for anchor in listed)
    answer = (
        f"{count(len(listed), 'anchor')}, {count(len(found.flaws), 'flaw')}: "
        f"{sum(a.critical for a in listed)} critical, "
        f"{sum(a.slice == 'recent' for a in listed)} recent; "
        f"expected A {sides['A']}, B {sides['B']}, tie {sides['tie']}."
    )
    notes = []
    if new := sum(anchor.use == "new" for anchor in listed):
        text = f"New since the approval of {found.judge}, and counted toward no check: {new}."
        notes.append(Paragraph(f"{text} `pairwise judge approve` brings them in."))
    for flaw in found.flaws:
        ids = ", ".join(flaw.ids[:_MOST_NAMED]) + ", ..." * (len(flaw.ids) > _MOST_NAMED)
        notes.append(Paragraph(f"{flaw.kind}{f' ({ids})' * bool(ids)}: {flaw.message}", "warn"))
    return Outline(Paragraph(answer), tables(map(_row, listed)), ending=notes)


def _row(anchor: ListedAnchor) -> Row:
    return {
        "id": anchor.id,
        "category": anchor.category or "",
        "slice": anchor.slice + (f" {anchor.added}" if anchor.added else ""),
        "winner": anchor.expected_winner + ", critical" * anchor.critical,
        "counts": _USES[anchor.use] + _MISSES.get(anchor.right_in_baseline, ""),
    }
