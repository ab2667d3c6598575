"""Work out a quarantine once, when it happens, so that a review only has to read it."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from pairwise.batch.attempt import Attempt
from pairwise.batch.judging.state import BatchState
from pairwise.batch.results.quarantine_evidence import trouble_of
from pairwise.checks.registry import waivers_for
from pairwise.records.judging.checks import Waiver
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.batch import Result
from pairwise.records.results.rankings import Ranking
from pairwise.records.review.quarantines import Provisional, Quarantine
from pairwise.store.batches.quarantines import Held


def waivers_needed(state: BatchState) -> Iterator[Waiver]:
    """One for each thing that quarantines the batch."""
    for judging in state.judgings:
        member = judging.member
        if member.changed:
            yield Waiver(judge=member.name, check="version", message=f"{member.change}.")
        yield from waivers_for(member.name, judging.health)


def held(
    attempt: Attempt,
    state: BatchState,
    outcomes: Sequence[Outcome],
    result: Result,
    if_released: Result,
) -> Held:
    """The evidence, the provisional ranking and what a release gives."""
    failed = [j for j in state.judgings if j.member.changed or j.health.alarms]
    found = [trouble_of(judging, attempt) for judging in failed]
    entries = state.entries

    def in_doubt(outcome: Outcome) -> bool:
        pairing = entries.pairing(outcome.pair)
        return any(not keys.isdisjoint(entries.keys(t.name, pairing)) for t, keys in found)

    doubted = {o.pair for o in outcomes if o.basis == "judge" and in_doubt(o)}
    provisional, asked = None, result.pairs.judged - result.pairs.identical
    if if_released.rankings or (asked and not (result.is_adaptive and state.rounds.unfinished)):
        rank = _ranker(attempt, state)
        certain = [outcome for outcome in outcomes if outcome.pair not in doubted]
        provisional = Provisional(
            ranking=if_released.rankings.overall if if_released.rankings else rank(outcomes),
            before_drift=rank(certain) if 0 < len(doubted) < asked else None,
        )
    view = Quarantine(
        batch=result.batch,
        status=result.status,
        number=1 + sum(decision.kind == "release" for decision in attempt.decisions),
        at=datetime.now(UTC),
        reasons=result.reasons,
        judges=tuple(trouble for trouble, _ in found),
        pairs=result.pairs,
        impact=tuple(_impact(result, len(doubted), provisional)),
        finished=if_released.status == "released",
        waivers=tuple(waivers_needed(state)),
        has_provisional=provisional is not None,
    )
    return Held(view, provisional, if_released)


def _ranker(attempt: Attempt, state: BatchState) -> Callable[[Sequence[Outcome]], Ranking]:
    from pairwise.batch.results.rankings import rank_batch  # scipy is slow to import.

    entries, replies, rules = state.entries, state.replies, attempt.tournament
    stopping = state.rounds.looks.stopping if state.rounds.looks else None
    return lambda outcomes: (
        rank_batch(
            outcomes, entries, replies, rules.control, None, rules.reference, stopping
        ).overall
    )


def _impact(result: Result, doubted: int, provisional: Provisional | None) -> Iterator[str]:
    pairs = result.pairs
    if pairs.judged == pairs.identical:
        yield "No pair has a verdict, so only the checks were paid for."
    else:
        yield (
            f"{doubted:,} of the {pairs.judged:,} judged pairs came after the last passing check, "
            "and are in doubt."
        )
    if pairs.pending:
        yield f"{pairs.pending:,} of {pairs.planned:,} pairs have not been judged."
    if pairs.decided_by_verifier:
        yield f"Tests decided {pairs.decided_by_verifier:,} pairs, whatever the judge says."
    if provisional and provisional.before_drift:
        now, before = (
            [standing.candidate for standing in ranking.ranking]
            for ranking in (provisional.ranking, provisional.before_drift)
        )
        if now == before:
            change = "the order of the candidates is the same, though their ratings may not be"
        elif now[:1] == before[:1]:
            change = "the same candidate leads, but the order of the others differs"
        else:
            change = "another candidate leads"
        yield f"Without the pairs in doubt, {change}."
