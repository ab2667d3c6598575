"""A sheet from `pairwise confirm`, as a reviewer has filled it in."""

from collections.abc import Iterator
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_word
from pairwise.readers.formats.tables import read_rows
from pairwise.readers.notes import note
from pairwise.records.judging.pairs import Winner
from pairwise.records.review.audits import SheetAnswer

COLUMNS = "task", "reference", "output_a", "output_b", "winner", "note", "reviewer", "pair", "batch"
_WINNERS: dict[str, Winner] = {
    **dict.fromkeys(("a", "outputa"), "A"),
    **dict.fromkeys(("b", "outputb"), "B"),
    **dict.fromkeys(("t", "tie", "draw"), "tie"),
}


def read_answers(path: Path, reviewer: str | None) -> Iterator[SheetAnswer]:
    """`reviewer` overrides the sheet's own column."""
    has_winners = False
    for row in read_rows(path, COLUMNS):
        has_winners = has_winners or "winner" in row.values
        written = row.label("winner") or ""
        if not (pair := row.label("pair")):
            if "pair" in row.values and not written:
                note(path, "a row without a `pair` or a `winner` is left out", row.line)
                continue
            raise InputError(
                f"{row.place} has no `pair`.\n"
                "Give a sheet that `pairwise confirm --sheet` wrote, with that column unchanged."
            )
        if (winner := _WINNERS.get(as_word(written))) is None and written:
            raise InputError(
                f'{row.place}: `winner` is "{written[:60]}".\nWrite A, B or tie, or leave it blank.'
            )
        if not written and row.label("note"):
            note(path, "a `note` without a `winner` is not kept", row.line)
        yield SheetAnswer(
            place=row.place,
            pair=pair,
            batch=row.label("batch") or "",
            reviewer=reviewer or row.label("reviewer") or "",
            winner=winner,
            note=row.label("note") or "",
        )
    if not has_winners:
        raise InputError(f"{path} has no rows with a `winner`.\nWrite A, B or tie in that column.")
