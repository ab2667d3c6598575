"""One judge's replies in a batch, reduced to what outcomes need. The store has them whole."""

from functools import lru_cache
from typing import NamedTuple

from pairwise.records.judging.calls import Call
from pairwise.records.judging.pairs import SCORE_OF_A, Failure, Grade, Winner


class Mark(NamedTuple):
    """A usable reply."""

    score: float
    """For the output shown first or, for a criterion, 1 for a pass."""
    confidence: float
    dimensions: dict[str, float]
    cut: bool
    reused: bool


class Replies:
    """By the questions' keys."""

    def __init__(self) -> None:
        self.marks: dict[str, Mark] = {}
        self.failures: dict[str, Failure] = {}
        self._priced_pair_calls, self._pair_cost = 0, 0.0

    @property
    def mean_pair_cost(self) -> float | None:
        """Of one call on a pair. None unless some were paid for, at a known price."""
        return self._pair_cost / self._priced_pair_calls if self._priced_pair_calls else None

    def add(self, call: Call) -> None:
        key, reply = call.key, call.reply
        if key is None:
            return
        if isinstance(reply, Failure):
            self.marks.pop(key, None)
            self.failures[key] = reply
            return
        self.failures.pop(key, None)
        if call.purpose == "pair" and call.sent and call.cost is not None:
            self._priced_pair_calls += 1
            self._pair_cost += call.cost
        if isinstance(reply, Grade):
            score, dimensions = float(reply.passed), _scores(())
        else:
            score, dimensions = SCORE_OF_A[reply.winner], _scores(tuple(reply.dimensions.items()))
        reused = call.reused_from is not None
        self.marks[key] = Mark(score, reply.confidence, dimensions, call.cut, reused)

    def both(self, keys: tuple[str, str]) -> tuple[Mark, Mark] | None:
        """A pair's two orders. One alone counts for nothing."""
        straight, swapped = map(self.marks.get, keys)
        return (straight, swapped) if straight and swapped else None


def left_score(straight: float, swapped: float) -> float:
    """The mean of both orders, each of which scores the output shown first."""
    return (straight + 1 - swapped) / 2


@lru_cache(maxsize=4096)  # Few combinations occur, so half a million marks can share them.
def _scores(winners: tuple[tuple[str, Winner], ...]) -> dict[str, float]:
    return {dimension: SCORE_OF_A[winner] for dimension, winner in winners}
