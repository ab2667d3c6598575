"""The reasons to doubt a verdict."""

from collections.abc import Iterator, Sequence
from functools import cache

from pairwise.batch.outputs.entries import Entries
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.pairs import Verdict
from pairwise.records.results.batch import Result
from pairwise.records.review.queue import Cause
from pairwise.store.store import Store
from pairwise.verifiers.diffs import DiffStats, diff_of, read_diff

CONFIDENT, UNSURE = 0.8, 0.6
LARGE_LINES, LARGE_RATIO = 40, 4
"""A large refactor changes at least so many lines, and so many times as many as the other patch."""

ALERTS: tuple[Cause, ...] = (
    "preferred_failing",
    "large_refactor",
    "confident_flip",
    "preferred_empty",
    "identical_outputs",
)

Doubts = dict[PairId, tuple[Cause, ...]]


def find_doubts(store: Store, result: Result, entries: Entries, seen: Sequence[Outcome]) -> Doubts:
    """Of the pairs that the judge has `seen`, those with something against its verdict."""
    confident = _confident_flips(store, result, entries, [o for o in seen if o.flip])

    @cache
    def lines(unit: int, candidate: int) -> int:
        stats = read_diff(diff_of(entries[unit, candidate].output))
        return stats.added + stats.removed if isinstance(stats, DiffStats) else 0

    def causes(outcome: Outcome) -> Iterator[Cause]:
        unit, winner, loser = entries.pairing(outcome.pair)
        score = 0.5 if outcome.judge_score is None else outcome.judge_score
        if score < 0.5:
            winner, loser = loser, winner
        if score != 0.5:
            won, lost = entries[unit, winner], entries[unit, loser]
            if won.status == "fail" and lost.status == "pass":
                yield "preferred_failing"
            small, large = lines(unit, loser), lines(unit, winner)
            if lost.status == "pass" and small and large >= max(LARGE_LINES, LARGE_RATIO * small):
                yield "large_refactor"
            if not (won.content.strip() or won.side.trajectory) and lost.content.strip():
                yield "preferred_empty"
            if won.output.text == lost.output.text and won.side == lost.side:
                yield "identical_outputs"
        if outcome.flip:
            yield "confident_flip" if outcome.pair in confident else "position_flip"
        if outcome.disagreement:
            yield "panel_split"
        if outcome.confidence is not None and outcome.confidence < UNSURE:
            yield "low_confidence"

    return {outcome.pair: found for outcome in seen if (found := tuple(causes(outcome)))}


def _confident_flips(
    store: Store, result: Result, entries: Entries, flips: Sequence[Outcome]
) -> set[PairId]:
    """An outcome has only the mean confidence, so this takes the replies."""
    orders = [
        (outcome.pair, entries.keys(judge.name, entries.pairing(outcome.pair)))
        for outcome in flips
        for judge in result.judges
    ]
    calls = store.calls.settling(result.batch, {key: pair for pair, keys in orders for key in keys})
    sure = {
        key: call.reply.winner
        for key, call in calls.items()
        if isinstance(call.reply, Verdict) and call.reply.confidence >= CONFIDENT
    }
    # The same letter in both orders is another output each time.
    return {pair for pair, keys in orders if set(map(sure.get, keys)) in ({"A"}, {"B"})}
