"""Find a batch's pairs by a filter, a page at a time, each with its prompt and its reason."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from pairwise.records.judging.calls import Call, PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.pairs import SCORE_OF_A, Failure, Verdict
from pairwise.records.results.pair_search import FoundPairs, Neighbours, PairFilter, PairRow
from pairwise.records.review.queue import LabelledItem, Scope
from pairwise.report.wording import short
from pairwise.service.pair_index import PairIndex, index_of
from pairwise.store.batches.derived import Stamps
from pairwise.store.store import Store

_REASON_CHARS = 240


def search_pairs(
    store: Store, batch: str, wanted: PairFilter, after: int | None, limit: int
) -> FoundPairs:
    """`after` is a place in the whole batch, so it stays good when labels change the matches."""
    stamps = store.derived.stamps(batch)
    index, labelled = index_of(store, batch, stamps.outcomes), _labelled(store, batch, stamps)
    matches = _matches(index, wanted, labelled)
    after = -1 if after is None else max(min(after, len(index)), -1)
    start = int(np.searchsorted(matches, after, "right"))
    outcomes = index.outcomes(shown := matches[start : start + limit])
    rows = [
        PairRow(
            each,
            *task,
            short(reason, _REASON_CHARS),
            len(labelled[each.pair].current) if each.pair in labelled else 0,
        )
        for each, task, reason in zip(
            outcomes, index.tasks(shown), _reasons(store, batch, outcomes), strict=True
        )
    ]
    return FoundPairs(
        rows,
        total=len(matches),
        before=start,
        previous=int(matches[start - limit - 1]) if start > limit else -1 if start else None,
        next=int(matches[start + limit - 1]) if start + limit < len(matches) else None,
        tags=index.tags,
    )


def neighbours(store: Store, batch: str, pair: PairId, wanted: PairFilter) -> Neighbours | None:
    """None if the pair does not match."""
    stamps = store.derived.stamps(batch)
    index = index_of(store, batch, stamps.outcomes)
    matches = _matches(index, wanted, _labelled(store, batch, stamps) if wanted.label else {})
    if not len(places := np.flatnonzero(index.among({pair})[matches])):
        return None
    at = int(places[0])
    previous, following = (
        index.outcomes(matches[n : n + 1])[0].pair if 0 <= n < len(matches) else None
        for n in (at - 1, at + 1)
    )
    return Neighbours(at + 1, len(matches), previous, following)


def _labelled(store: Store, batch: str, stamps: Stamps) -> dict[PairId, LabelledItem]:
    def read() -> dict[PairId, LabelledItem]:
        found = store.queue.labelled(Scope(batch))
        return {each.item.pair: each for each in found if each.item.kind == "pair"}

    return store.memory.get(("labelled", batch), stamps, read, lambda found: 4000 * len(found))


def _matches(
    index: PairIndex, wanted: PairFilter, labelled: Mapping[PairId, LabelledItem]
) -> NDArray[np.intp]:
    def counts(each: LabelledItem) -> bool:
        if wanted.label in ("labelled", "unlabelled"):
            return True
        agrees = {label.winner for label in each.current.values()} == {each.item.judge_winner}
        return each.item.judge_winner is not None and agrees == (wanted.label == "agrees")

    mask = index.matching(wanted)
    if wanted.label:
        chosen = index.among({pair for pair, each in labelled.items() if counts(each)})
        mask &= ~chosen if wanted.label == "unlabelled" else chosen
    return np.flatnonzero(mask)


def _reasons(store: Store, batch: str, outcomes: Sequence[Outcome]) -> Iterator[str]:
    by_verifiers = "verifier", "both_failed"
    calls = defaultdict(list)
    for call in store.calls.of_pairs(
        batch, [e.pair for e in outcomes if e.basis not in by_verifiers]
    ):
        calls[call.pair].append(call)
    tested = {e.task for e in outcomes if e.basis in by_verifiers}
    findings = store.outputs.findings(batch, tested, {n for e in outcomes for n in e.pair[2:]})
    for each in outcomes:
        if each.basis in by_verifiers:
            yield " ".join(
                f'{name} fails the verifier "{finding.verifier}".'
                for name in (each.left, each.right)
                for finding in findings.get((name, each.task, each.trial), ())
                if finding.status == "fail"
            )
        else:
            yield _said(each, calls[each.pair])


def _said(outcome: Outcome, calls: Sequence[Call]) -> str:
    """The verdict that is nearest to the outcome or, for a pair without one, the last failure."""
    verdicts = [(c.swapped, c.reply) for c in calls if isinstance(c.reply, Verdict)]
    if (score := outcome.score) is None or not verdicts:
        failures = [c.reply.detail for c in calls if isinstance(c.reply, Failure)]
        return failures[-1] if failures else ""
    swapped, verdict = min(
        verdicts, key=lambda v: (abs(SCORE_OF_A[v[1].unswapped(v[0])] - score), v[0])
    )
    first = outcome.right if swapped else outcome.left
    return f"With {first} as A: {' '.join(verdict.reasons)}" if verdict.reasons else ""
