"""What each pair counts for."""

from collections.abc import Mapping
from statistics import fmean

from pairwise.batch.judging.replies import Replies, left_score
from pairwise.batch.outputs.entries import Entries
from pairwise.ranking.schedules.fixed import Pairing
from pairwise.records.judging.outcomes import Outcome


def outcome_of(pairing: Pairing, entries: Entries, judges: Mapping[str, Replies]) -> Outcome:
    """Verifiers come first. Otherwise it is the mean of both orders of every judge."""
    basis, score = entries.by_verifiers(pairing)
    pair = entries.pair_id(pairing)
    keys = [(replies, entries.keys(name, pairing)) for name, replies in judges.items()]
    marks = [both for replies, orders in keys if (both := replies.both(orders))]
    if len(marks) < len(judges) or not judges:
        failed = any(key in replies.failures for replies, orders in keys for key in orders)
        return Outcome(*pair, score, "failed" if basis == "pending" and failed else basis)

    scores = [left_score(straight.score, swapped.score) for straight, swapped in marks]
    judged = sum(scores) / len(scores)
    if basis == "pending":
        basis, score = "judge", judged
    return Outcome(
        *pair,
        score,
        basis,
        judge_score=judged,
        confidence=fmean([mark.confidence for both in marks for mark in both]),
        flip=any(straight.score == swapped.score != 0.5 for straight, swapped in marks),
        disagreement=min(scores) < 0.5 < max(scores),
    )
