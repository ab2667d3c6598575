"""Give a reviewer the pairs that best test a batch's result."""

from collections.abc import Collection

from pairwise.errors import ConflictError, InputError
from pairwise.ranking.people.draws import draw_pairs
from pairwise.ranking.people.verdict import weigh
from pairwise.records.results.batch import Result
from pairwise.records.review.audits import MAX_SAMPLE, Confirmation
from pairwise.records.review.queue import Draw, LabelledItem
from pairwise.records.settings.tournament import Tournament
from pairwise.review.labels.items import requested_item
from pairwise.review.labels.labelling import blind_item
from pairwise.review.labels.reuse import reuse_labels
from pairwise.review.people.conclusion import claimed_gates, people_of
from pairwise.review.people.random_labels import QueuedPairs, queued_pairs
from pairwise.review.people.ranked_batch import ranked_batch
from pairwise.store.store import Store

SHARED_EVERY = 10
"""One in so many of a reviewer's pairs has another's label, to measure agreement among people."""


def next_pairs(
    store: Store, batch: str, rules: Tournament, reviewer: str, count: int, skip: Collection[str]
) -> Confirmation:
    """Up to `count` pairs, but none of the items in `skip`, and none once people have decided."""
    if not 0 <= count <= MAX_SAMPLE:
        raise InputError(f"`pairs` is {count:,}.\nGive a number from 0 to {MAX_SAMPLE:,}.")
    if (result := store.batches.result(batch)).rankings is None:
        raise ConflictError(
            f"Batch {batch} is {result.status}, so it has no result to confirm.\n"
            "`pairwise show` says what to do next."
        )
    while True:
        people = people_of(store, result, rules, queued := queued_pairs(store, result))
        count *= people.verdict == "undecided"
        offered = _offered(queued, reviewer, count, skip)
        if (lacking := count - len(offered)) > 0:
            if _draw(store, result, rules, queued, reviewer, lacking):
                continue
            # No other pair can help, so take over those that were skipped or left waiting.
            passed = {*skip, *(each.item.id for each in offered)}
            left = [each for each in queued.every if each.item.drawn and not each.labels]
            offered += [each for each in left if each.item.id not in passed][:lacking]
        if not reuse_labels(store, offered):
            items = tuple(blind_item(store, each.item.id, reviewer) for each in offered)
            return Confirmation(batch=batch, people=people, items=items)


def _offered(
    queued: QueuedPairs, reviewer: str, count: int, skip: Collection[str]
) -> list[LabelledItem]:
    """Second opinions that are due, pairs that others skipped, and the reviewer's own draw."""

    def own(each: LabelledItem) -> int:
        drawn = each.item.drawn
        return drawn.number if drawn and drawn.reviewer == reviewer else 0

    given = [each for each in queued.counted if reviewer in each.current]
    due = (len(given) + count) // SHARED_EVERY - sum(len(each.current) > 1 for each in given)
    others = [e for e in queued.counted if reviewer not in e.current and e.item.id not in skip]
    passed = {each.item.id for each in queued.skipped}
    waiting = [e for e in queued.every if own(e) and not e.labels and e.item.id not in passed]
    offered = [
        *others[: max(due, 0)],
        *(each for each in queued.skipped if not own(each)),
        *sorted(waiting, key=own),
    ]
    return [each for each in offered if each.item.id not in skip][:count]


def _draw(
    store: Store, result: Result, rules: Tournament, queued: QueuedPairs, reviewer: str, count: int
) -> bool:
    """False if no pair is left that can help. Of two who draw a pair at once, one gets it."""
    ranked = ranked_batch(store, result.batch)
    sample = ranked.sample([each.random_label for each in queued.counted])
    claim = ranked.claims(rules.incumbent, claimed_gates(rules))[0]
    evidence = [weigh(sample, comparison) for comparison in claim.comparisons]
    drawn = [each for each in queued.every if each.item.drawn]
    # A pair that is queued for doubt stays in the draw, or doubtful pairs would have no chance.
    taken = ranked.marked([each.item.pair for each in (*drawn, *queued.counted, *queued.skipped)])
    pairs = ranked.pairs(draw_pairs(sample, evidence, taken, count, seed=ranked.seed))
    entries = []
    for number, pair in enumerate(pairs, start=len(drawn) + 1):
        item, case = requested_item(store, result, pair, causes=())
        mark = Draw(reviewer=reviewer, number=number)
        entries.append((item.model_copy(update={"drawn": mark}), case))
    store.queue.add_drawn(result.batch, entries)
    return bool(pairs)
