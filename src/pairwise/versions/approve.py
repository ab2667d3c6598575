"""Measure a judge as it is now, and make that its baseline."""

from collections import Counter
from collections.abc import Sequence

from pairwise.batch.judging.version_state import Member
from pairwise.batch.outputs.stored_entries import stored_entries
from pairwise.checks.approval import new_baseline
from pairwise.checks.position_and_ties import habits_of
from pairwise.checks.repeated_pairs import MAX_PAIRS, Sample
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Baseline, JudgeHealth, SampledPair
from pairwise.records.judging.pairs import Question, Verdict
from pairwise.store.store import Store
from pairwise.versions.standalone_run import StandaloneRun


def real_pairs(member: Member, store: Store) -> tuple[SampledPair, ...]:
    """The pairs of the previous baseline, filled up from the judge's newest batch that has any."""
    sample = Sample.kept(member.kept.baseline.sample if member.kept else ())
    batches = (use.batch for use in reversed(store.judges.uses(member.name)))
    batch = next((b for b in batches if store.calls.verdict_count(b, member.name)), None)
    if batch and not sample.has_all_pairs:
        entries = stored_entries(batch, store)
        for call in store.calls.of(batch, judge=member.name):
            if call.purpose == "pair" and call.pair and isinstance(call.reply, Verdict):
                pair = entries.pair(entries.pairing(call.pair))
                asked = Question(
                    pair=pair, swapped=call.swapped, purpose="pair", subject=call.subject
                )
                sample.offer(asked, call.reply)
            if len(sample) == 2 * MAX_PAIRS:
                break
    return sample.record(with_earlier=True)


def pairs_within(calls: int) -> int:
    """How many real pairs so many calls can measure: both orders, and some a second time."""
    return max(calls // 4, (calls - MAX_PAIRS) // 2, 0)


def measure(
    standalone: StandaloneRun,
    anchors: Sequence[Anchor],
    pairs: Sequence[SampledPair],
    min_accuracy: float,
) -> tuple[JudgeHealth, Baseline]:
    """The baseline is fit to keep only if the judge passed."""
    health, baseline = new_baseline(
        anchors,
        standalone.caller.ask,
        min_accuracy=min_accuracy,
        previous=Baseline(anchors={}, sample=tuple(pairs)),
    )
    orders = (order for kept in baseline.sample for order in (kept.straight, kept.swapped))
    known = {
        "version": standalone.member.version,
        "approved": True,
        "reported_models": tuple(standalone.caller.reported_models),
        "habits": habits_of(Counter(o[0].winner for o in orders if o and o[0].winner)),
    }
    return health, baseline.model_copy(update=known)
