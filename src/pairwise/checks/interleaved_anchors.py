"""Anchors mixed in among the real pairs, and the light check that follows up on them."""

from collections import deque
from collections.abc import Sequence
from itertools import cycle, islice

from pairwise.checks.anchors import afresh, is_critical
from pairwise.checks.questions import STRIKES, Ask, Trial, ask_each
from pairwise.records.judging.pairs import Question, Reply

SPOT_CALLS = 8
WINDOW = 8
MISSES_TO_PAUSE = 2
MAX_SPOT_CALLS = SPOT_CALLS + MISSES_TO_PAUSE + STRIKES - 1


def sentinel_interval(pairs: int) -> int:
    """Pairs per sentinel: 32 sentinels in a batch, kept between 0.5% and 5% of its calls."""
    return min(max(pairs // 32, 10), 100)


class Sentinels:
    """Takes turns among anchor calls that were right at the opening, so any miss is news."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._turns = cycle(trials)
        self._critical = [trial for trial in trials if is_critical(trial)]
        self._size = len(trials)
        self._by_order = {(t.question.subject, t.question.swapped): t for t in trials}
        self._latest: deque[Trial | None] = deque(maxlen=WINDOW)  # None for a hit
        self.suspicious = False

    def take(self, count: int) -> list[Question]:
        trials = islice(self._turns, count)
        return [trial.question.model_copy(update={"purpose": "sentinel"}) for trial in trials]

    def observe(self, question: Question, reply: Reply) -> None:
        trial = self._by_order.get((question.subject, question.swapped))
        if trial is None or self.suspicious:
            return
        self._latest.append(None if trial.hit(reply) else trial)
        self.suspicious = sum(missed is not None for missed in self._latest) >= MISSES_TO_PAUSE

    def spot_check(self, ask: Ask) -> bool:
        """Ask the latest misses and a few more anchors. False calls for a full check."""
        missed = [trial for trial in self._latest if trial is not None]
        critical = self._critical[: SPOT_CALLS // 2]
        others = islice(self._turns, min(SPOT_CALLS, self._size) - len(critical))
        trials = [afresh(trial) for trial in (*missed, *critical, *others)]
        self._latest.clear()
        self.suspicious = False
        misses = 0
        while trials and misses < STRIKES:
            ask_each(trials, ask)
            trials = [trial for trial in trials if trial.never_hit]
            misses += len(trials)
        return misses < STRIKES
