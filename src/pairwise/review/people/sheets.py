"""Name pairs for a sheet, and take its answers back as labels."""

import hmac
from collections.abc import Sequence
from datetime import UTC, datetime

from pairwise.errors import InputError
from pairwise.records.review.audits import SheetAnswer
from pairwise.records.review.queue import HumanLabel, Item
from pairwise.review.labels.sides import is_swapped, turned
from pairwise.review.names import checked_name, checked_note
from pairwise.store.store import Store


def sheet_id(item: Item, *, swapped: bool) -> str:
    """It holds the order of the sides, unreadably, so that anyone may fill the sheet in."""
    code = hmac.digest(item.secret.encode(), b"\0swapped" * swapped, "sha256").hex()[:6]
    return f"pair-{item.id}-{code}"


def add_answers(store: Store, batch: str, answers: Sequence[SheetAnswer]) -> tuple[int, int]:
    """All or none. Counts the labels added, and the answers that were corrected since.

    An answer that its reviewer has given before adds nothing, unless it has a new note.
    """
    known = {
        sheet_id(each.item, swapped=swapped): (each, swapped)
        for each in store.queue.pairs(batch)
        for swapped in (False, True)
    }
    new: dict[tuple[str, str], HumanLabel] = {}
    outdated = 0
    for answer in answers:
        if answer.pair not in known:
            raise InputError(_unknown(answer, batch))
        if answer.winner is None:
            continue
        found, swapped = known[answer.pair]
        reviewer = checked_name(answer.reviewer, f"{answer.place}: the reviewer's name")
        note = checked_note(answer.note)
        if note and swapped != is_swapped(found.item, reviewer):
            note = f"(Written with A and B the other way round.) {note}"
        winner, now = turned(answer.winner, swapped), datetime.now(UTC)
        own = [old for old in found.labels if old.reviewer == reviewer]
        if any(old.winner == winner and note in ("", old.note) for old in own):
            outdated += own[-1].winner != winner
            continue
        note = note or (own[-1].note if own else "")
        label = HumanLabel(item=found.item.id, reviewer=reviewer, winner=winner, note=note, at=now)
        if new.setdefault((label.item, reviewer), label).winner != winner:
            raise InputError(
                f"{answer.place}: an earlier row gives this pair another winner.\nKeep one of them."
            )
    store.queue.add_labels(list(new.values()))
    return len(new), outdated


def _unknown(answer: SheetAnswer, batch: str) -> str:
    if answer.batch and answer.batch != batch:
        return (
            f"{answer.place}: this sheet is for batch {answer.batch[:80]}, not {batch}.\n"
            "Name that batch. No label was added."
        )
    return (
        f'{answer.place}: batch {batch} has no pair "{answer.pair[:80]}".\n'
        "Leave the `pair` column as it was written. No label was added."
    )
