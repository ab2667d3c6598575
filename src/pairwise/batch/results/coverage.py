"""Whether enough of a batch was judged to publish it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pairwise.batch.judging.judge_run import Judging
from pairwise.batch.outputs.entries import Entries
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.settings.judges import Criterion

MIN_COVERAGE = 0.95


def pair_gap(outcomes: Iterable[Outcome]) -> str | None:
    """Why the pairs that verifiers did not decide are too few to rank on."""
    needed: Counter[str | None] = Counter()
    judged: Counter[str | None] = Counter()
    for outcome in outcomes:
        if outcome.basis in ("judge", "failed", "pending"):
            for counts in (needed, judged) if outcome.basis == "judge" else (needed,):
                counts.update((None, outcome.left, outcome.right))
    short = [who for who, count in needed.items() if judged[who] < MIN_COVERAGE * count]
    if not short:
        return None
    worst = sorted(filter(None, short), key=lambda who: judged[who] / needed[who])
    each = ", ".join(f"{who} {judged[who]:,} of {needed[who]:,}" for who in worst[:5])
    return f"{judged[None]:,} of {needed[None]:,} pairs have a verdict in both orders ({each})."


def not_accepted(
    outcomes: Sequence[Outcome], entries: Entries, judgings: Sequence[Judging], *, broken: bool
) -> Iterator[Outcome]:
    """Without the failures that a person accepted. `broken`: those of verifiers are among them."""
    for outcome in outcomes:
        if outcome.basis == "failed":
            pairing = entries.pairing(outcome.pair)
            if broken and entries.by_verifiers(pairing)[0] == "failed":
                continue
            if any(j.accepted.intersection(entries.keys(j.member.name, pairing)) for j in judgings):
                continue
        yield outcome


def criterion_gap(
    criterion: Criterion, names: Sequence[str], entries: Entries, judging: Judging
) -> str | None:
    """Why a criterion has too few grades for a pass rate."""
    version = judging.member.packets.criterion_version(criterion)
    for name in names:
        keys = {
            request.key for *_, request in entries.criterion_requests(criterion, version, [name])
        }
        needed = keys - judging.accepted
        graded = sum(key in judging.replies.marks for key in needed)
        if graded < MIN_COVERAGE * len(needed):
            return (
                f'Criterion "{criterion.name}" has {graded:,} of {len(needed):,} grades for {name}.'
            )
    return None
