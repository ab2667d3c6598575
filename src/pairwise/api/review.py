"""Audit a batch, label what is in the queue, and promote it. `pairwise.review` does the work."""

import getpass
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers.inputs.samples import read_samples
from pairwise.records.judging.pairs import Winner
from pairwise.records.review.audits import Audit, LabelSummary, Revision
from pairwise.records.review.promotions import Promoted, Promotion, Target
from pairwise.records.review.queue import (
    BlindItem,
    Mark,
    Only,
    QueueCounts,
    QueuePage,
    Reveal,
    Sample,
    Scope,
)
from pairwise.review.audit.audit import audit_batch, stored_audit
from pairwise.review.current_result import result_of
from pairwise.review.labels import labelling
from pairwise.review.labels.items import queue_samples
from pairwise.review.labels.revised_ranking import revised_ranking as revise
from pairwise.review.names import checked_name
from pairwise.review.promotion import changes
from pairwise.review.promotion.append_to_file import append_promotions, outdated_entries
from pairwise.review.promotion.file_text import anchors_file, golden_file
from pairwise.review.promotion.history import History, histories
from pairwise.review.promotion.promote import Request, promote_items
from pairwise.store.store import StoreRef, open_store

_Path = str | os.PathLike[str]
_COPIES = "If it was added to a file, the copy there is unchanged."


def audit(batch: str, *, sample: int = 20, outputs: int = 0, store: StoreRef = None) -> Audit:
    """Measure how a batch's judge behaved, and queue pairs and single outputs for people."""
    with open_store(store) as opened:
        return audit_batch(opened, batch, sample=sample, outputs=outputs)


def last_audit(batch: str, *, store: StoreRef = None) -> Audit | None:
    with open_store(store) as opened:
        return stored_audit(opened, batch)


def queue_scope(batch: str | None, collection: str | None, *, store: StoreRef = None) -> Scope:
    """A batch, which may be "latest", or a collection, or with neither the whole queue."""
    with open_store(store) as opened:
        return labelling.scope_of(opened, batch, collection)


def collections(*, store: StoreRef = None) -> dict[str, int]:
    with open_store(store) as opened:
        return opened.queue.collections()


def queue_counts(scope: Scope, *, who: str, store: StoreRef = None) -> QueueCounts:
    with open_store(store) as opened:
        return labelling.queue_counts(opened, scope, who)


def next_item(
    scope: Scope,
    *,
    who: str,
    after: str | None = None,
    only: Only = "waiting",
    store: StoreRef = None,
) -> BlindItem | None:
    """The first item that waits for this reviewer. To skip one, pass its id as `after`."""
    with open_store(store) as opened:
        return labelling.next_item(opened, scope, who, after=after, only=only)


def reveal(item: str, *, who: str, store: StoreRef = None) -> Reveal:
    """The judge's verdict and everyone's labels. A conflict until this reviewer has given one."""
    with open_store(store) as opened:
        return labelling.reveal_item(opened, item, who)


def review_queue(
    batch: str | None = None,
    *,
    collection: str | None = None,
    who: str | None = None,
    only: Only = "all",
    after: str | None = None,
    limit: int = 50,
    store: StoreRef = None,
) -> QueuePage:
    """A page of the queue. Pass its `next` as `after` for the following one."""
    with open_store(store) as opened:
        scope = labelling.scope_of(opened, batch, collection)
        return labelling.list_queue(
            opened, scope, reviewer(who), only=only, after=after, limit=limit
        )


def review_item(item: str, *, who: str | None = None, store: StoreRef = None) -> BlindItem:
    """An item without names or verdicts, its sides in this reviewer's order."""
    with open_store(store) as opened:
        return labelling.blind_item(opened, item, reviewer(who))


def label(
    item: str,
    *,
    winner: Winner | None = None,
    grades: Mapping[str, Mark] | None = None,
    note: str = "",
    clear_note: bool = False,
    who: str | None = None,
    store: StoreRef = None,
) -> Reveal:
    """Label a pair as `review_item` shows it to this reviewer, or grade a single output.

    A correction without a `note` keeps the earlier one, unless `clear_note` is set.
    """
    with open_store(store) as opened:
        return labelling.label_item(
            opened,
            item,
            reviewer(who),
            winner=winner,
            grades=grades,
            note=note,
            clear_note=clear_note,
        )


def label_summary(
    batch: str | None = None, *, collection: str | None = None, store: StoreRef = None
) -> LabelSummary:
    """How far the judge agrees with people, and they with each other. Default: the latest batch."""
    from pairwise.review.labels import agreement

    batch = batch or (None if collection else "latest")
    with open_store(store) as opened:
        return agreement.label_summary(opened, labelling.scope_of(opened, batch, collection))


def revised_ranking(batch: str, *, store: StoreRef = None) -> Revision | None:
    """The ranking with human labels. None without any, and while the original is withheld."""
    with open_store(store) as opened:
        return revise(opened, result_of(opened, batch))


def queue_outputs(
    source: _Path | Iterable[Sample],
    collection: str,
    *,
    criteria: Mapping[str, str] | None = None,
    store: StoreRef = None,
) -> int:
    """Queue outputs that belong to no batch, from a table or as samples. Counts the new ones."""
    samples = list(read_samples(Path(source))) if isinstance(source, str | os.PathLike) else source
    with open_store(store, create=True) as opened:
        return queue_samples(opened, collection, samples, criteria)


def promote(
    items: Sequence[str] = (),
    *,
    target: Target = "anchor",
    to: _Path | None = None,
    batch: str | None = None,
    collection: str | None = None,
    criterion: str | None = None,
    reason: str = "",
    critical: bool = False,
    who: str | None = None,
    store: StoreRef = None,
) -> Promoted:
    """Make anchors or golden rows in the store, and add them to the file `to`.

    A named item that cannot be promoted is an error. Of a batch or a collection, every labelled
    pair is taken (with `criterion`, every output), and those that cannot be are listed. One that
    was promoted before takes a new `reason` or `critical` as an edit.
    """
    items = [items] if isinstance(items, str) else items
    if bool(items) == bool(batch or collection):
        raise InputError("Name items, a batch or a collection.\nGive exactly one of the three.")
    request = Request(target, reviewer(who), reason, critical, criterion, named=bool(items))
    with open_store(store) as opened:
        if items:
            found = [opened.queue.get(item) for item in dict.fromkeys(items)]
        else:
            found = opened.queue.labelled(labelling.scope_of(opened, batch, collection))
            if criterion:
                found = [each for each in found if criterion in each.item.criteria]
            elif batch:
                found = [each for each in found if each.item.kind == "pair"]
        made = promote_items(opened, found, request, lambda kept: _write(kept, to))
        if not to:
            return made
        kept = [history for each in found for history in histories(opened, item=each.item.id)]
    outdated = outdated_entries(Path(to), _of_kind(kept, target, criterion))
    return made.model_copy(update={"notices": (*made.notices, *outdated)})


def promoted(
    *,
    target: Target = "anchor",
    to: _Path | None = None,
    batch: str | None = None,
    collection: str | None = None,
    judge: str | None = None,
    criterion: str | None = None,
    history: bool = False,
    store: StoreRef = None,
) -> Promoted:
    """The anchors or golden rows in use. Those that the file `to` lacks are added.

    With `history`, each is there once for every decision on it, as are those not in use.
    """
    if history and to:
        raise InputError("A history cannot be added to a file.\nLeave out --history or --to.")
    with open_store(store) as opened:
        scope = labelling.scope_of(opened, batch, collection)
        kept = _of_kind(histories(opened, scope, judge=judge), target, criterion)
    active = [each.current for each in kept if each.state == "active"]
    written = _write(active, to)
    suspended = (each.summary for each in kept if each.state == "suspended")
    return Promoted(
        promotions=tuple([p for each in kept for p in each.decisions] if history else active),
        written=written,
        notices=(*suspended, *(outdated_entries(Path(to), kept) if to else ())),
    )


def promoted_file(
    scope: Scope, target: Target, criterion: str | None = None, *, store: StoreRef = None
) -> str:
    """The anchors in use as YAML, or a golden set as JSONL: for a criterion, or of pairs."""
    kept = promoted(target=target, store=store, **scope._asdict()).promotions
    return anchors_file(kept) if target == "anchor" else golden_file(kept, criterion)


def edit_promotion(
    item: str,
    *,
    why: str,
    reason: str = "",
    critical: bool | None = None,
    target: Target | None = None,
    criterion: str | None = None,
    who: str | None = None,
    store: StoreRef = None,
) -> Promoted:
    """Give an item's anchor or golden rows another `reason`, or change whether they are critical.

    `reason` is about the sides that `review_item` shows this reviewer. `why` stays on record.
    `target` is needed only if the item is both an anchor and a golden row.
    """
    with open_store(store) as opened:
        made = changes.edit(
            opened,
            item,
            target,
            criterion,
            who=reviewer(who),
            why=why,
            reason=reason,
            critical=critical,
        )
    return Promoted(promotions=tuple(made), written=0, notices=(_COPIES,))


def withdraw_promotion(
    item: str,
    *,
    why: str,
    target: Target | None = None,
    criterion: str | None = None,
    who: str | None = None,
    store: StoreRef = None,
) -> Promoted:
    """Take an item's anchor or golden rows out of use. Its labels stay, and `why` is on record."""
    with open_store(store) as opened:
        made = changes.withdraw(opened, item, target, criterion, who=reviewer(who), why=why)
    return Promoted(promotions=tuple(made), written=0, notices=(_COPIES,))


def reviewer(who: str | None) -> str:
    return checked_name((who or "").strip() or getpass.getuser(), "The reviewer's name")


def _of_kind(kept: Iterable[History], target: Target, criterion: str | None) -> list[History]:
    return [
        h for h in kept if h.current.target == target and criterion in (None, h.current.criterion)
    ]


def _write(promotions: Sequence[Promotion], path: _Path | None) -> int:
    if not path:
        return 0
    if len(kinds := dict.fromkeys(p.criterion or "pairs" for p in promotions)) > 1:
        raise InputError(
            f"These rows are for {', '.join(kinds)}, and a golden set is for one of them.\n"
            "Choose with --criterion, --batch or --collection."
        )
    return append_promotions(Path(path), promotions)
