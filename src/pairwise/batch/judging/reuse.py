"""The verdicts that a batch has from others: the one that it judges again, and the cache."""

from dataclasses import replace

from pairwise.batch.attempt import Attempt
from pairwise.batch.judging.version_state import Member
from pairwise.batch.outputs.entries import Entries
from pairwise.checks.check import Inherited
from pairwise.checks.repeated_pairs import MAX_PAIRS
from pairwise.records.judging.pairs import Question, Verdict

FEWEST_KEPT = 40
"""Verdicts. Vouching for fewer would be unsure, and cost about as much as asking them again."""


def with_inheritance(member: Member, attempt: Attempt, entries: Entries) -> Member:
    """Let a judge reuse them, on condition that it repeats the latest of them at the opening."""
    store, parent = attempt.store, attempt.store.batches.result(attempt.lease.batch).parent
    count = parent.kept_verdicts.get(member.name, 0) if parent else 0
    if not (parent and count) or member.waivers or member.changed:
        return member
    kept = store.quarantines.first_verdicts(parent.batch, member.name, member.version, count)
    if not kept:  # The batch was imported without its parent.
        return member
    latest = store.calls.by_id([at for _, at in kept[-2 * MAX_PAIRS :]])
    answers = []
    for _, (_, call) in sorted(latest.items(), reverse=True):
        assert call.pair
        assert isinstance(call.reply, Verdict)
        pair = entries.pair(entries.pairing(call.pair))
        asked = Question(pair=pair, swapped=call.swapped, purpose="pair", subject=call.subject)
        answers.append((asked, call.reply))
    inherited = Inherited(parent.batch, len(kept), answers)
    return replace(member, cache=dict(kept) | member.cache, inherited=inherited)


def withdraw_outdated(member: Member, attempt: Attempt) -> None:
    """Take back what an earlier attempt reused, where this one could not reuse it.

    No check covers those verdicts, so they would put two judges into one ranking.
    """
    store, sources = attempt.store, []
    if not member.differs:
        if member.kept:
            sources += store.calls.trusted(member.name, member.version, member.kept.key)
        if parent := store.batches.result(attempt.lease.batch).parent:
            sources.append(parent.batch)
    store.calls.withdraw_copies(attempt.lease, member.name, keep_from=set(sources))
