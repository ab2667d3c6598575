"""Anchors interleaved with the real pairs, and the light check that follows up on them."""

from collections import deque
from collections.abc import Sequence
from itertools import cycle, islice

from pairwise.checks.anchors import afresh, is_critical
from pairwise.checks.questions import STRIKES, Ask, Case, ask_each
from pairwise.records.judging.pairs import Question, Reply

INTERLEAVED = "sentinel"
"""The `purpose` under which these calls are stored."""

SPOT_CALLS = 8
WINDOW = 8
MISSES_TO_PAUSE = 2
MAX_SPOT_CALLS = SPOT_CALLS + MISSES_TO_PAUSE + STRIKES - 1


def pairs_per_anchor(pairs: int) -> int:
    """A batch gets 32 interleaved anchors, kept between 0.5% and 5% of its calls."""
    return min(max(pairs // 32, 10), 100)


class InterleavedAnchors:
    """Takes turns among anchor calls that were right at the opening, so any miss is news."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._turns = cycle(cases)
        self._critical = [case for case in cases if is_critical(case)]
        self._size = len(cases)
        self._by_order = {(c.question.subject, c.question.swapped): c for c in cases}
        self._latest: deque[Case | None] = deque(maxlen=WINDOW)  # None for a hit
        self.suspicious = False

    def take(self, count: int) -> list[Question]:
        cases = islice(self._turns, count)
        return [case.question.model_copy(update={"purpose": INTERLEAVED}) for case in cases]

    def observe(self, question: Question, reply: Reply) -> None:
        if question.purpose != INTERLEAVED:
            return
        case = self._by_order.get((question.subject, question.swapped))
        if case is None or self.suspicious:
            return
        self._latest.append(None if case.hit(reply) else case)
        self.suspicious = sum(missed is not None for missed in self._latest) >= MISSES_TO_PAUSE

    def spot_check(self, ask: Ask) -> bool:
        """Ask the latest misses and a few more anchors. False calls for a full check."""
        missed = [case for case in self._latest if case is not None]
        critical = self._critical[: SPOT_CALLS // 2]
        others = islice(self._turns, min(SPOT_CALLS, self._size) - len(critical))
        cases = [afresh(case) for case in (*missed, *critical, *others)]
        self._latest.clear()
        self.suspicious = False
        misses = 0
        while cases and misses < STRIKES:
            ask_each(cases, ask)
            cases = [case for case in cases if case.never_hit]
            misses += len(cases)
        return misses < STRIKES
