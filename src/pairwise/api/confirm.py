"""Have people confirm or refute a batch's result."""

import os
from collections.abc import Collection
from pathlib import Path

from pairwise.api.gates import rules_for
from pairwise.api.review import reviewer
from pairwise.readers.inputs.label_sheet import COLUMNS, read_answers
from pairwise.readers.notes import collecting_notes, note
from pairwise.records.review.audits import MAX_SAMPLE, Confirmation
from pairwise.records.review.queue import Said, Shown
from pairwise.report.wording import clipped, count, visible
from pairwise.review.labels.sides import is_swapped
from pairwise.review.people.draws import next_pairs
from pairwise.review.people.sheets import add_answers, sheet_id
from pairwise.store.store import StoreRef, open_store
from pairwise.writers.label_sheet import check_sheet_path, write_sheet

_Path = str | os.PathLike[str]
_CELL_CHARS = 32_000
"""Excel holds 32,767."""


def confirm(
    batch: str = "latest",
    *,
    pairs: int = 1,
    skip: Collection[str] = (),
    who: str | None = None,
    tournament: _Path | None = None,
    store: StoreRef = None,
) -> Confirmation:
    """People's verdict so far, and up to `pairs` blind items for `label`, drawn to settle it.

    An item comes again until it has a label, unless its id is in `skip`. Each reviewer gets their
    own. `tournament` is a file whose gates replace the frozen ones, as in `gate`.
    """
    with open_store(store) as opened:
        rules, _ = rules_for(batch := opened.batches.find(batch), opened, tournament)
        return next_pairs(opened, batch, rules, reviewer(who), pairs, skip)


def write_label_sheet(
    batch: str,
    path: _Path,
    *,
    pairs: int | None = None,
    who: str | None = None,
    tournament: _Path | None = None,
    store: StoreRef = None,
) -> Confirmation:
    """Write `confirm`'s items to a new .xlsx or .csv file, unless there are none.

    By default it has as many pairs as would likely settle the verdict.
    """
    check_sheet_path(path := Path(path))
    name, rows = reviewer(who), []
    with open_store(store) as opened:
        if pairs is None:
            people = confirm(batch, pairs=0, who=name, tournament=tournament, store=opened).people
            pairs = min(people.more_labels or 0, MAX_SAMPLE)
        found = confirm(batch, pairs=pairs, who=name, tournament=tournament, store=opened)
        for blind in found.items:
            item = opened.queue.get(blind.id).item
            texts = blind.task, blind.reference or "", *map(_as_text, blind.outputs)
            cells = (clipped(visible(text), _CELL_CHARS) for text in texts)
            pair = sheet_id(item, swapped=is_swapped(item, name))
            row = *cells, "", "", visible(name), pair, found.batch
            rows.append(dict(zip(COLUMNS, row, strict=True)))
    if rows:
        referenced = any(item.reference for item in found.items)
        write_sheet(path, [each for each in COLUMNS if each != "reference" or referenced], rows)
    return found


def read_label_sheet(
    batch: str,
    path: _Path,
    *,
    who: str | None = None,
    tournament: _Path | None = None,
    store: StoreRef = None,
) -> Confirmation:
    """Take a filled sheet's answers as labels: of `who`, or else of its `reviewer` column."""
    path = Path(path)
    with open_store(store) as opened, collecting_notes() as notes:
        batch = confirm(batch, pairs=0, who=who, tournament=tournament, store=opened).batch
        added, outdated = add_answers(opened, batch, list(read_answers(path, who)))
        if outdated:
            these = count(outdated, "answer")
            note(path, f"left out {these} corrected since. To go back to one, give it a new `note`")
        found = confirm(batch, pairs=0, who=who, tournament=tournament, store=opened)
    return found.model_copy(update={"added": added, "notes": tuple(notes)})


def _as_text(output: Shown) -> str:
    events = (
        f"{event.role}: {event.text}"
        if isinstance(event, Said)
        else f"{event.tool}({event.arguments}) -> {event.result or '(no result)'}"
        for event in output.trajectory
    )
    return "\n\n".join(filter(None, ("\n".join(events), output.text, output.diff))) or "(empty)"
