"""A batch's pairs, as of its last stop."""

from typing import NamedTuple

from pairwise.records.inputs.tasks import Task
from pairwise.records.judging.calls import Call, PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.pair_search import FoundPairs, Neighbours, PairFilter
from pairwise.review.labels.items import queue_pair
from pairwise.service import pair_search
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.store import StoreRef, open_store


class JudgedPair(NamedTuple):
    outcome: Outcome
    task: Task
    outputs: list[StoredOutput]
    calls: list[Call]


def list_pairs(
    batch: str, wanted: PairFilter, *, after: int | None, limit: int, store: StoreRef = None
) -> FoundPairs:
    with open_store(store) as opened:
        return pair_search.search_pairs(opened, batch, wanted, after, limit)


def neighbours(
    batch: str, pair: PairId, wanted: PairFilter, *, store: StoreRef = None
) -> Neighbours | None:
    with open_store(store) as opened:
        return pair_search.neighbours(opened, batch, pair, wanted)


def find_pair(batch: str, pair: PairId, *, store: StoreRef = None) -> JudgedPair | None:
    """With its sides in the batch's order, whichever order `pair` has."""
    with open_store(store) as opened:
        outcome, task = (
            opened.outcomes.either_order(batch, pair),
            opened.batches.task(batch, pair.task),
        )
        if outcome is None or task is None:
            return None
        sides = outcome.left, outcome.right
        outputs = (opened.outputs.one(batch, name, pair.task, pair.trial) for name in sides)
        calls = opened.calls.of_pair(batch, outcome.pair)
        return JudgedPair(outcome, task, list(filter(None, outputs)), list(calls))


def queue_for_review(batch: str, pair: PairId, *, store: StoreRef = None) -> str:
    """The id of the pair's item in the review queue."""
    with open_store(store) as opened:
        return queue_pair(opened, batch, pair)
