"""A few calls that stand in for the costly checks of a small batch, soon after a full check.

It never quarantines. At the first doubt, the monitor runs every check in full.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import chain, zip_longest

from pairwise.checks.anchors import afresh, anchor_cases, earlier_score, is_critical, score
from pairwise.checks.check import STOPPED_FIRST, Check, Context, Explanation, planned
from pairwise.checks.questions import Ask, Case, ask_each, ask_while_missing, misses
from pairwise.checks.repeated_pairs import Sample
from pairwise.records.judging.checks import PlannedCheck, Stage, StageScore

MOST_PAIRS = 100
"""To be paid for. In a larger batch, a full check is a small part of the cost."""
MOST_AGE, MOST_IN_A_ROW = timedelta(hours=24), 9
"""Of the last full check, and of the light checks since."""

ANCHOR_CALLS, PAIR_CALLS, CLOSING_CALLS = 10, 14, 4
_SECOND_LOOK, _SHIFTS_TO_DOUBT = 36, 3
"""One changed verdict may be noise in the baseline, so more pairs are asked before a full check."""


class LightCheck(Check):
    """Asks some anchors that the baseline got right, and some of the baseline's pairs."""

    name = "light check"
    claim = "unchanged"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._cases = anchor_cases(context.anchors, context.baseline)
        last = context.full_check
        rng = random.Random(f"{context.seed}/{last}")  # Each light check asks other questions.
        opening, closing = _anchors_to_ask(self._cases, rng)
        self._anchors: dict[Stage, list[Case]] = {"opening": opening, "closing": closing}
        kept = Sample.kept(context.baseline.sample if context.baseline else ()).entries()
        steady = [entry for entry in kept if not entry.split]
        steady.sort(key=lambda entry: (-len(entry.earlier), rng.random()))
        self._pairs = [entry.case() for entry in steady]
        self._scores: list[StageScore] = []

    @property
    def applies(self) -> bool:
        context, baseline = self.context, self.context.baseline
        if not (baseline and context.full_check) or context.settings.recheck == "full":
            return False
        if context.pairs > MOST_PAIRS or context.waivers or context.inherited:
            return False
        if not self._cases:
            return not baseline.anchors and bool(self._pairs)
        before = earlier_score(self._cases)
        return (
            before is not None
            and before.calls == len(self._cases) > ANCHOR_CALLS + CLOSING_CALLS
            and before.accuracy >= context.settings.min_accuracy
        )

    def plan(self) -> Iterator[PlannedCheck]:
        for stage, anchors in self._anchors.items():
            yield planned("anchors (light)", stage, [case.question for case in anchors])
            pairs = self._pairs[: self._pair_calls(stage)]
            yield planned("baseline's pairs (light)", stage, [case.question for case in pairs])

    def most_calls(self, pauses: int) -> int:
        return 3 * (sum(map(len, self._anchors.values())) + 2 * _SECOND_LOOK)

    def has_no_doubt(self, stage: Stage, ask: Ask) -> bool:
        anchors = self._anchors[stage]
        ask_each(anchors, ask)
        ask_each(misses(anchors), ask)
        if scored := score([(case, case.replies[0]) for case in anchors]):
            after = self.context.pairs_sent
            self._scores.append(StageScore(stage=stage, after_pairs=after, score=scored))
        return not any(case.never_hit for case in anchors) and self._repeats_itself(stage, ask)

    def explain(self) -> Explanation:
        anchors, pairs = self._answered_anchors(), [case for case in self._pairs if case.replies]
        told = [
            f"{len(cases) - len(misses(cases))} of {len(cases)} {what}"
            for cases, what in ((anchors, "known answers right"), (pairs, "verdicts as before"))
            if cases
        ]
        if not (told and self.context.full_check):
            return STOPPED_FIRST
        since = self.context.full_check.batch
        return Explanation(f"light check: {', '.join(told)} (last full check: {since})")

    def report(self) -> Mapping[str, object]:
        answered = self._answered_anchors()
        return {
            "depth": "light",
            "anchors": score([(case, case.replies[0]) for case in answered]),
            "baseline_anchors": earlier_score(answered),
            "stages": self._scores,
        }

    def _answered_anchors(self) -> list[Case]:
        return [case for case in chain(*self._anchors.values()) if case.replies]

    def _pair_calls(self, stage: Stage) -> int:
        if stage == "opening":
            return PAIR_CALLS
        return 0 if self._cases else CLOSING_CALLS

    def _repeats_itself(self, stage: Stage, ask: Ask) -> bool:
        if stage == "closing":  # Those asked at the opening serve again where there are no others.
            self._pairs += [afresh(case) for case in self._pairs if case.replies]
        unasked, shifts = [case for case in self._pairs if not case.replies], 0
        first = self._pair_calls(stage)
        for cases in unasked[:first], unasked[first:_SECOND_LOOK]:
            ask_while_missing(cases, ask)
            shifts += sum(case.never_hit for case in cases)
            if not shifts:
                return True
        return shifts < _SHIFTS_TO_DOUBT * min(len(unasked) / _SECOND_LOOK, 1)


def _anchors_to_ask(cases: Sequence[Case], rng: random.Random) -> tuple[list[Case], list[Case]]:
    """For the opening and the close. A critical anchor is asked at both, in one order each.

    The others take turns by where the better answer stands and whether it is the longer, so a judge
    that has begun to go by position or by length misses several. An anchor's second order would
    tell little more than its first.
    """
    both_orders = [rng.sample(orders, 2) for orders in zip(cases[::2], cases[1::2], strict=True)]
    rng.shuffle(both_orders)
    opening = [first for first, _ in both_orders if is_critical(first)]
    closing = [second for _, second in both_orders if is_critical(second)]
    kinds = defaultdict(list)
    for case, _ in both_orders:
        if not is_critical(case) and case.earlier and case.earlier.winner == case.expected:
            pair = case.question.pair
            kinds[case.expected, (pair.a.size > pair.b.size) != case.question.swapped].append(case)
    others = [case for turn in zip_longest(*kinds.values()) for case in turn if case]
    more = max(ANCHOR_CALLS - len(opening), len(kinds))
    return opening + others[:more], closing + others[more:][: max(CLOSING_CALLS - len(closing), 0)]
