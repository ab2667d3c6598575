"""A schedule that drops candidates that cannot be best, and stops once the winner is settled.

docs/methods/schedules.md gives the reasoning behind the two error budgets.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal

import numpy as np

from pairwise.ranking.intervals import Floats
from pairwise.ranking.outcomes import Outcomes
from pairwise.ranking.schedules.fixed import (
    Available,
    Field,
    Pairing,
    balance_sides,
    circle_pairs,
    require_links,
    shuffled,
)
from pairwise.ranking.tally import tally
from pairwise.records.results.rankings import AdaptiveResult, Drop

DROP_RISK = 0.025
"""That the best candidate is dropped, over all rounds and all who might seem to beat it."""
FINAL_RISK = 0.025
"""That the last look, when tasks or budget are spent, names a wrong winner."""
FIRST_ROUND_UNITS = 12
GROWTH = 1.4


class AdaptiveSchedule:
    """Call `next_round` and `record` in turn until a round is empty, then `result`.

    It holds nothing but what it was told: the same seed and scores give the same rounds.
    """

    def __init__(
        self,
        names: Sequence[str],
        unit_tasks: Sequence[str],
        *,
        seed: int = 0,
        max_pairs: int | None = None,
        available: Available | None = None,
    ) -> None:
        """`unit_tasks` names each unit's task: the trials of one task are not independent."""
        if max_pairs is not None:
            require_links(len(names), max_pairs)
        self._names, self._seed = list(names), seed
        self._field = Field(len(unit_tasks), len(names), available)
        numbers = {task: number for number, task in enumerate(dict.fromkeys(unit_tasks))}
        self._task = np.array([numbers[task] for task in unit_tasks], dtype=np.intp)
        self._units = _tasks_first(unit_tasks, seed)
        self._ends = _round_ends(len(unit_tasks))
        self.max_pairs = most_pairs(len(unit_tasks), len(names), max_pairs)
        """The most that all rounds together can ask for."""

        self._contenders = shuffled(range(len(names)), seed, "contenders")
        self._asked: set[Pairing] = set()
        self._scores: dict[Pairing, float] = {}
        # Each candidate's score when a unit was first played, against that unit's opponents.
        self._form = np.full((len(unit_tasks), len(names)), np.nan)
        self._dropped: list[Drop] = []
        self._rounds = 0
        self._stage = 0
        self._round = self._plan()

    def next_round(self) -> list[Pairing]:
        """The pairings to judge now; none once the schedule is over."""
        return list(self._round)

    def record(self, scores: Mapping[Pairing, float | None]) -> None:
        """Take the round's scores for the left candidate. Leave out pairs that failed."""
        if not self._round:
            raise ValueError("the adaptive schedule is over; there is no round to record")
        self._rounds += 1
        self._asked.update(map(_unordered, self._round))
        judged = {p: score for p in self._round if (score := scores.get(p)) is not None}
        self._scores |= judged
        if self._stage <= len(self._ends):
            self._note_form(judged)
            self._order_contenders()
        # Bonferroni, over the looks and over the candidates that could seem to beat the best.
        self._drop(self._beaten(DROP_RISK / (len(self._ends) + 1) / len(self._names)))
        self._round = self._plan()
        if not self._round:
            beaten = self._beaten(FINAL_RISK / 2)
            if len(beaten) == len(self._contenders) - 1:
                self._drop(beaten)

    def result(self) -> AdaptiveResult:
        if self._round:
            raise ValueError("the adaptive schedule is not over; record its remaining rounds")
        contenders = tuple(self._names[c] for c in self._contenders)
        stopped: Literal["settled", "out_of_tasks", "out_of_budget"] = "out_of_tasks"
        if len(contenders) == 1:
            stopped = "settled"
        elif len(self._asked) >= self.max_pairs and any(self._leader_pairings(self._units)):
            stopped = "out_of_budget"
        return AdaptiveResult(
            winner=contenders[0] if stopped == "settled" else None,
            contenders=contenders,
            dropped=tuple(self._dropped),
            stopped=stopped,
            rounds=self._rounds,
            pairs=len(self._asked),
        )

    def _plan(self) -> list[Pairing]:
        """The next stage that has anything to ask, cut to the budget."""
        while len(self._contenders) > 1 and self._stage <= len(self._ends):
            stage, self._stage = self._stage, self._stage + 1
            if stage == 0:
                pairings = self._ring_pairings(self._units[: self._ends[0]])
            elif stage < len(self._ends):
                start, end = self._ends[stage - 1 : stage + 1]
                pairings = self._leader_pairings(self._units[start:end])
            else:
                # The lead may have changed hands: catch up on the units played around others.
                pairings = self._leader_pairings(self._units)
            if chosen := list(islice(balance_sides(pairings), self.max_pairs - len(self._asked))):
                return chosen
        return []

    def _ring_pairings(self, units: list[int]) -> Iterator[Pairing]:
        for unit in units:
            circle = shuffled(self._field.present(unit), self._seed, unit)
            yield from ((unit, a, b) for a, b in circle_pairs(circle, 1))

    def _leader_pairings(self, units: list[int]) -> Iterator[Pairing]:
        """On each unit, the best contender that is present against the others."""
        for unit in units:
            players = self._players(unit)
            pairings = ((unit, players[0], rival) for rival in players[1:])
            yield from (p for p in pairings if _unordered(p) not in self._asked)

    def _players(self, unit: int) -> list[int]:
        present = set(self._field.present(unit))
        return [c for c in self._contenders if c in present]

    def _note_form(self, judged: dict[Pairing, float]) -> None:
        results: defaultdict[tuple[int, int], list[float]] = defaultdict(list)
        for (unit, left, right), score in judged.items():
            results[unit, left].append(score)
            results[unit, right].append(1 - score)
        for (unit, candidate), scores in results.items():
            self._form[unit, candidate] = sum(scores) / len(scores)
        if self._stage > 1:
            # The rest were all measured against the unit's leader, who is level with itself.
            for unit in {unit for unit, _, _ in judged}:
                self._form[unit, self._players(unit)[0]] = 0.5

    def _order_contenders(self) -> None:
        """Best first, by mean form against the other contenders on the same units."""
        form = np.ma.masked_invalid(self._form[:, self._contenders])
        edge = (form - form.mean(axis=1, keepdims=True)).mean(axis=0).filled(-1)
        order = np.argsort(-edge.round(9), kind="stable")
        self._contenders = [self._contenders[i] for i in order]

    def _leader_scores(self) -> Floats:
        """The leader's score on each unit against each contender; NaN where there is none.

        Where the two did not meet, the gap in their form stands in, so that a change of leader
        wastes nothing. A Bradley-Terry fit would count a former leader's few units many times.
        """
        leader = self._contenders[0]
        scores: Floats = np.clip(0.5 + self._form[:, [leader]] - self._form, 0, 1)
        for (unit, left, right), score in self._scores.items():
            if left == leader:
                scores[unit, right] = score
            elif right == leader:
                scores[unit, left] = 1 - score
        return scores[:, self._contenders[1:]]

    def _beaten(self, level: float) -> list[int]:
        """The contenders that the leader is above, by a one-sided test at `level`."""
        scores = self._leader_scores()
        unit, rival = np.nonzero(~np.isnan(scores))
        if not len(unit):
            return []
        count, task = len(self._contenders), self._task[unit]
        pairs = tally(Outcomes.arrange(count, task, 0 * rival, rival + 1, scores[unit, rival]))
        return [self._contenders[i] for i in pairs.second[pairs.log_odds().chance() < level]]

    def _drop(self, beaten: list[int]) -> None:
        for candidate in beaten:
            self._contenders.remove(candidate)
            self._dropped.append(
                Drop(
                    candidate=self._names[candidate],
                    beaten_by=self._names[self._contenders[0]],
                    round=self._rounds,
                    pairs=len(self._asked),
                )
            )


def most_pairs(units: int, candidates: int, max_pairs: int | None = None) -> int:
    """A bound on an adaptive schedule's size: each unit around two different leaders at most."""
    first = min(units, FIRST_ROUND_UNITS)
    per_unit = min(2 * candidates - 3, math.comb(candidates, 2))
    bound = min(units * per_unit + first, units * math.comb(candidates, 2))
    return bound if max_pairs is None else min(bound, max_pairs)


def _unordered(pairing: Pairing) -> Pairing:
    unit, left, right = pairing
    return unit, min(left, right), max(left, right)


def _tasks_first(unit_tasks: Sequence[str], seed: int) -> list[int]:
    """Units in random order, but one trial of every task before a second of any."""
    seen: Counter[str] = Counter()
    turn = {}
    for unit in shuffled(range(len(unit_tasks)), seed, "units"):
        seen[unit_tasks[unit]] += 1
        turn[unit] = seen[unit_tasks[unit]]
    return sorted(turn, key=turn.__getitem__)


def _round_ends(units: int) -> list[int]:
    """How many units are played by the end of each round. Growing rounds keep the looks few."""
    ends = [min(FIRST_ROUND_UNITS, units)]
    while ends[-1] < units:
        ends.append(min(math.ceil(ends[-1] * GROWTH), units))
    return ends
