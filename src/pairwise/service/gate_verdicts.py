"""Each batch's gate verdict, for lists that are read again every few seconds."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from pairwise.records.versions.history import PUBLISHED, BatchSummary
from pairwise.report.gates.kept import Verdict, batch_verdicts, judge_verdict, worst
from pairwise.review.current_result import result_of
from pairwise.store.store import Store

_AT_ONCE = 64
"""A page's worth, since a reader may stop there."""


def gate_verdicts(
    store: Store, batches: Iterable[BatchSummary]
) -> Iterator[tuple[BatchSummary, Verdict | None]]:
    """None for a batch without a ranking, or without a gate that decides."""
    credentials, remaining = store.history.credentials_stamp(), iter(batches)
    while chunk := list(islice(remaining, _AT_ONCE)):
        ranked = [each.batch for each in chunk if each.status in PUBLISHED]
        stamps, found = store.derived.stamps_of(ranked), {}
        for batch, kept in batch_verdicts(store, stamps).items():
            found[batch] = kept.verdict
            if kept.has_judge_gates:
                stamp, make = (stamps[batch], credentials), partial(_of_the_judge, store, batch)
                own = store.memory.get(("judge's gates", batch), stamp, make)
                found[batch] = worst(kept.verdict, own)
        yield from ((each, found.get(each.batch)) for each in chunk)


def _of_the_judge(store: Store, batch: str) -> Verdict | None:
    return judge_verdict(store, result_of(store, batch), store.batches.setup(batch).tournament)
