"""Delete batches, and give the disk its space back."""

import getpass
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pairwise.errors import ConflictError, InputError, NotFoundError, StoreError
from pairwise.launch.detached_driver import log_path
from pairwise.readers.limits import MB
from pairwise.readers.problems import short
from pairwise.records.results.deletions import Deletion, KeepReason, KeptBatch
from pairwise.records.versions.history import BatchSummary
from pairwise.report.history import line_of
from pairwise.review.names import checked_name
from pairwise.store.store import Store, StoreRef, open_store

Confirm = Callable[[Deletion], bool]

SMALL_STORE = 256 * MB
WORTH_COMPACTING = 0.1
"""Compacting writes the whole store anew. A large one waits until so much of it goes at once."""

_UNITS = {"s": "seconds", "min": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_UNITS |= {name: unit for unit in _UNITS.values() for name in (unit, unit[:-1])}


def delete(
    batch: str | Sequence[str],
    *,
    dry_run: bool = False,
    forget: bool = False,
    compact: bool = False,
    confirm: Confirm | None = None,
    who: str | None = None,
    store: StoreRef = None,
) -> Deletion:
    """Delete one batch or several for good. If one is still needed, `ConflictError` says why.

    `forget` also takes them out of `history`, and so out of the trend in later batches' reports.
    `compact` gives the space back even where little of a large store was freed. `confirm` is shown
    the dry run, and nothing is changed unless it returns true.
    """
    with open_store(store) as opened:
        every = {each.batch: each for each in opened.batches.summaries()}
        named = [batch] if isinstance(batch, str) else batch
        chosen = {(found := _find(opened, name, every, forget)).batch: found for name in named}
        plan = _plan(opened, list(chosen.values()), forget)
        if plan.kept and not dry_run:
            why = (f"{k.short_name}: {'; '.join(r.text for r in k.reasons)}." for k in plan.kept)
            raise ConflictError("\n".join(["Nothing was deleted. Still needed:", *why]))
        return plan if dry_run else _carry_out(opened, plan, confirm, who, compact)


def prune(
    older_than: str | timedelta,
    *,
    dry_run: bool = False,
    forget: bool = False,
    compact: bool = False,
    confirm: Confirm | None = None,
    who: str | None = None,
    store: StoreRef = None,
) -> Deletion:
    """Delete the batches that began longer ago than an age such as "90d", but for needed ones.

    The other arguments are those of `delete`.
    """
    before = _cutoff(older_than)
    with open_store(store) as opened:
        every = opened.batches.summaries()
        old = [each for each in every if each.created < before]
        span = {"before": before, "newer": len(every) - len(old)}
        plan = _plan(opened, old, forget).model_copy(update=span)
        return plan if dry_run else _carry_out(opened, plan, confirm, who, compact)


def _cutoff(age: str | timedelta) -> datetime:
    found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) *([a-z]+)", str(age).strip().lower())
    try:
        if found and found[2] in _UNITS:
            age = timedelta(**{_UNITS[found[2]]: float(found[1])})
        if isinstance(age, timedelta) and age >= timedelta(0):
            return datetime.now(UTC) - age
    except OverflowError:
        return datetime(1970, 1, 1, tzinfo=UTC)
    raise InputError(
        f'"{short(str(age))}" is not an age.\nGive a number with s, min, h, d or w, such as 90d.'
    )


def _find(store: Store, name: str, every: dict[str, BatchSummary], forget: bool) -> BatchSummary:
    """One that is deleted already can still be forgotten."""
    if forget and (line := store.deletions.line_of(name)):
        known = line.past.model_dump(include=set(BatchSummary.model_fields))
        return BatchSummary(**known, name=line.name, headline="")
    if found := every.get(store.batches.find(name)):
        return found
    raise ConflictError(f"Batch {name} began just now.\nLook at it first.")


def _plan(store: Store, chosen: Sequence[BatchSummary], forget: bool) -> Deletion:
    chosen = sorted(chosen, key=lambda each: each.created)
    needs = store.deletions.needs([each.batch for each in chosen])
    going = [each for each in chosen if not needs[each.batch]]
    return Deletion(
        dry_run=True,
        deleted=tuple(going),
        kept=tuple(_kept(each, needs[each.batch]) for each in chosen if needs[each.batch]),
        verdicts_kept=store.leftovers.verdicts_in_use([each.batch for each in going]),
        in_history=not forget,
        bytes_before=store.size(),
    )


def _carry_out(
    store: Store, plan: Deletion, confirm: Confirm | None, who: str | None, compact: bool
) -> Deletion:
    who = checked_name((who or "").strip() or getpass.getuser(), "Your name")
    if plan.deleted and confirm and not confirm(plan):
        return plan
    share = store.deletions.share_of_store({each.batch for each in plan.deleted})
    deleted, kept = [], list(plan.kept)
    for each in plan.deleted:
        if needs := _delete(store, each.batch, who, plan.in_history):
            kept.append(_kept(each, needs))
        else:
            deleted.append(each)
    store.leftovers.sweep()
    worth_it = compact or plan.bytes_before <= SMALL_STORE or share >= WORTH_COMPACTING
    done = {
        "dry_run": False,
        "deleted": tuple(deleted),
        "kept": tuple(kept),
        "verdicts_kept": store.leftovers.verdicts_in_use([each.batch for each in deleted]),
        "not_compacted": _compact(store, worth_it),
    }
    return plan.model_copy(update=done | {"bytes_after": store.size()})


def _delete(store: Store, batch: str, who: str, in_history: bool) -> tuple[KeepReason, ...]:
    with suppress(NotFoundError):  # Another `prune` was first.
        line = line_of(store, batch) if in_history else None
        if needs := store.deletions.delete(batch, who, line):
            return needs
    if not in_history:
        store.deletions.forget(batch)
    for log in batch, f"{batch}-explain":
        with suppress(OSError):
            log_path(log, store.location).unlink()
    return ()


def _compact(store: Store, worth_it: bool) -> str | None:
    """Gives the reason where it does not."""
    if not worth_it:
        return "Little of a large store was freed. --compact shrinks it all the same."
    if store.leftovers.under_way():
        return "Shrinking it would hold up a batch that is under way. Add --compact when none is."
    try:
        store.compact()
    except StoreError as error:
        return " ".join(str(error).splitlines())
    return None


def _kept(batch: BatchSummary, reasons: tuple[KeepReason, ...]) -> KeptBatch:
    return KeptBatch(**dict(batch), reasons=reasons)
