"""Audit a batch: measure how its judge behaved, and route pairs to people."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from pairwise.batch.outputs.entries import Entries
from pairwise.batch.outputs.stored_entries import stored_entries
from pairwise.errors import ConflictError, InputError
from pairwise.records.base import digest
from pairwise.records.results.batch import Result
from pairwise.records.results.stopping import overall_sample
from pairwise.records.review.audits import MAX_SAMPLE, Alert, Audit
from pairwise.records.review.queue import CAUSES, Scope
from pairwise.review.audit.doubts import ALERTS, Doubts, find_doubts
from pairwise.review.audit.routing import route
from pairwise.review.labels.items import Queued, output_items, pair_item
from pairwise.review.labels.reuse import reuse_labels
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.store import Store

_EXAMPLES = 10


def audit_batch(store: Store, batch: str, *, sample: int = 20, outputs: int = 0) -> Audit:
    """Queue up to `sample` pairs and `outputs` single outputs. What is queued already stays.

    A rejected batch is measured, and queues nothing.
    """
    for name, size in ("sample", sample), ("outputs", outputs):
        if not 0 <= size <= MAX_SAMPLE:
            raise InputError(f"`{name}` is {size:,}.\nGive a number from 0 to {MAX_SAMPLE:,}.")
    result = store.batches.result(batch := store.batches.find(batch))
    if result.status in ("queued", "running"):
        raise ConflictError(f"{batch} is {result.status}.\nAudit it when it has stopped.")
    if result.status == "rejected":
        sample = outputs = 0
    entries, outcomes = stored_entries(batch, store), store.batches.outcomes(batch)
    judged = [outcome for outcome in outcomes if outcome.basis == "judge"]
    sampled = [o for o in outcomes if o.basis == "verifier" and o.judge_score is not None]
    doubts = find_doubts(store, result, entries, [*judged, *sampled])
    routed = route(batch, overall_sample(outcomes, result.stopping), doubts, sample)
    pairs = [
        pair_item(store, result, entries, r.outcome, r.causes, random=r.random) for r in routed
    ]
    singles = list(_drawn_outputs(store, result, entries, outputs))

    opposed = [outcome.disagreement if result.panel else outcome.flip for outcome in judged]
    fooled = ["preferred_failing" in doubts.get(outcome.pair, ()) for outcome in sampled]
    audit = Audit(
        batch=batch,
        status=result.status,
        at=datetime.now(UTC),
        anchors=result.anchors,
        judged=len(judged),
        judge_disagreement_rate=_share(opposed),
        disagreement_between="panel" if result.panel else "orders",
        verifier_conflict_rate=_share(fooled),
        verifier_sampled=len(sampled),
        alerts=tuple(_alerts(doubts)),
        routed=len(routed),
        routed_at_random=sum(each.random for each in routed),
        routed_outputs=len(singles),
    )
    audit = store.queue.audits.add(audit, [*pairs, *singles])
    reuse_labels(store, store.queue.pairs(batch))
    return _with_queue(store, audit)


def stored_audit(store: Store, batch: str) -> Audit | None:
    """The batch's newest audit."""
    return store.while_unchanged(store.batches.find(batch), _newest)


def _newest(store: Store, batch: str) -> Audit | None:
    audit = store.queue.audits.of(batch)
    return audit and _with_queue(store, audit)


def _with_queue(store: Store, audit: Audit) -> Audit:
    """With the queue as it is now, which earlier audits, requests and labels have shaped too."""
    sizes = Counter(store.queue.slices(scope := Scope(audit.batch)))
    counts = store.queue.counts(scope)
    aimed = sum(each.item.only_drawn for each in store.queue.pairs(audit.batch))
    figures = {
        "routed": sizes["pair", True] + sizes["pair", False] - aimed,
        "routed_at_random": sizes["pair", True],
        "routed_outputs": sizes["output", True] + sizes["output", False],
        "waiting": counts.items - counts.labelled,
    }
    return audit.model_copy(update=figures)


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def _alerts(doubts: Doubts) -> Iterator[Alert]:
    for kind in ALERTS:
        if pairs := [pair for pair, causes in doubts.items() if kind in causes]:
            examples = tuple(heapq.nsmallest(_EXAMPLES, pairs))
            yield Alert(kind=kind, message=CAUSES[kind], count=len(pairs), examples=examples)


def _drawn_outputs(store: Store, result: Result, entries: Entries, count: int) -> Iterator[Queued]:
    if not count:
        return
    criteria = store.batches.setup(result.batch).tournament.criteria
    places = (
        (digest(result.batch, name, entry.output.task_id, entry.output.trial), name, unit, entry)
        for name in entries.names
        for unit, entry in entries.of(name)
        if not entry.output.crash
    )
    for _, name, unit, entry in heapq.nsmallest(count, places):
        stored = StoredOutput(name, entry.output, entry.findings)
        yield from output_items(store, result, criteria, entries.units[unit][0], stored)
