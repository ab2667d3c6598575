"""Which tasks a batch with `stop: when_decided` still needs.

It asks what the gates will ask. Their intervals are approximate, and too bold where a few tasks
have yet to show a rare kind of loss. So a stop also takes an exact sign test.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean

import polars as pl

from pairwise.ranking.bounds import Scores, by_duel, duel_scores, mean_of
from pairwise.ranking.intervals import ALPHA
from pairwise.ranking.rank import rank_outcomes
from pairwise.ranking.regressions import compare_tags, is_above, left_open
from pairwise.ranking.schedules.looks import ALL_TASKS
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.rankings import Standing
from pairwise.records.results.stopping import Stopping, overall_sample
from pairwise.records.settings.gates import LabelsGate, PeopleGate, RegressionGate, WinRateGate
from pairwise.records.settings.tournament import Tournament

FEWEST_TASKS = 20
"""On which two candidates have met. With fewer, an interval this strict is not to be relied on."""
TASKS_FOR_PEOPLE = 200
"""Judged, for `people: confirmed`. Labels on so many mostly settle a win rate of 62%."""


@dataclass(frozen=True)
class StoppingRule:
    tournament: Tournament
    names: Sequence[str]
    """The candidates that are still in."""
    tags: Mapping[str, Sequence[str]]
    """By task."""
    unpaired: Callable[[str, str], Iterable[str]]
    """A task for each output that one of two candidates has, and the other lacks."""
    frame: Callable[[Sequence[Outcome]], pl.DataFrame]
    """Outcomes as the ranking takes them."""

    def undecided(self, outcomes: Sequence[Outcome], stopping: Stopping) -> set[str]:
        """The tags that need more tasks, with `ALL_TASKS` if every task does."""
        gates = [gate for gate in self.tournament.gates if not gate.inform]
        meetings, groups, compared = by_duel(outcomes), set[str](), False
        incumbent = self.tournament.incumbent or ""
        for gate in gates:
            if isinstance(gate, LabelsGate | PeopleGate):
                if not self._enough_to_label(gate, outcomes, stopping):
                    groups.add(gate.tag or ALL_TASKS)
            elif isinstance(gate, RegressionGate) and self._challengers(gate):
                compared = True
                groups.update(self._open_tags(gate, outcomes, stopping))
            elif isinstance(gate, WinRateGate):
                for name in self._challengers(gate):
                    compared, met = True, meetings[frozenset((name, incumbent))]
                    if not self._win_rate_is_decided(gate, name, met, stopping):
                        groups.add(gate.tag or ALL_TASKS)
                        break
        if not (compared or self._ranking_is_decided(outcomes, stopping)):
            groups.add(ALL_TASKS)
        return groups

    def _challengers(self, gate: WinRateGate | RegressionGate) -> list[str]:
        """No task can decide a gate on a candidate that was excluded."""
        incumbent = self.tournament.incumbent
        others = [name for name in self.names if name != incumbent and incumbent in self.names]
        return [name for name in others if name in (gate.candidates or others)]

    def _counts(self, tag: str | None, stopping: Stopping) -> Callable[[str], bool]:
        return cache(lambda task: tag in (None, *self.tags[task]) and stopping.has(task, tag))

    def _win_rate_is_decided(
        self, gate: WinRateGate, name: str, met: Sequence[Outcome], stopping: Stopping
    ) -> bool:
        counts = self._counts(gate.tag, stopping)
        unpaired = filter(counts, self.unpaired(name, self.tournament.incumbent or ""))
        scores, _ = duel_scores((o for o in met if counts(o.task)), name, unpaired)
        share, threshold = stopping.look(gate.tag).risk_share, gate.win_rate_above
        bounds = mean_of(scores, gate.confidence, share)
        if bounds is None or bounds.tasks < FEWEST_TASKS:
            return False
        if (answer := bounds.reaches(threshold)) == "inconclusive":
            return False
        return _sign_test_agrees(scores, threshold, (1 - gate.confidence) * share, answer == "pass")

    def _open_tags(
        self, gate: RegressionGate, outcomes: Sequence[Outcome], stopping: Stopping
    ) -> Iterator[str]:
        incumbent = self.tournament.incumbent or ""
        others = [name for name in self.names if name != incumbent]
        found = compare_tags(outcomes, self.tags, incumbent, others, stopping=stopping)
        for name in self._challengers(gate):
            own = [each for each in found.results if each.candidate == name]
            own = [each for each in own if gate.covers(each.tag)]
            if not any(each.verdict == "worse" for each in own):
                yield from left_open(own, stopping)

    def _enough_to_label(
        self, gate: LabelsGate | PeopleGate, outcomes: Sequence[Outcome], stopping: Stopping
    ) -> bool:
        counts = self._counts(gate.tag, stopping)
        judged = [o.task for o in outcomes if o.basis == "judge" and counts(o.task)]
        if isinstance(gate, LabelsGate):
            return len(judged) >= gate.human_labels
        return len(set(judged)) >= TASKS_FOR_PEOPLE

    def _ranking_is_decided(self, outcomes: Sequence[Outcome], stopping: Stopping) -> bool:
        """Each candidate is clearly above or below the incumbent. Without one, a leader is."""
        scored = [o for o in overall_sample(outcomes, stopping) if o.score is not None]
        incumbent, control = self.tournament.incumbent, self.tournament.control
        ranked = rank_outcomes(
            self.frame(scored),
            control=control,
            reference=incumbent,
            risk_share=stopping.overall.risk_share,
        )
        enough = [line for line in ranked.ranking if line.tasks >= FEWEST_TASKS]
        if ranked.leader is None or len(enough) < len(self.names):
            return False
        meetings, risk = by_duel(scored), ALPHA * stopping.overall.risk_share

        def agrees(line: Standing, opponent: str, above: bool) -> bool:
            """The sign test cannot speak for a rating that a control or other opponents shape."""
            met = meetings[frozenset((line.candidate, opponent))]
            scores, _ = duel_scores(met, line.candidate, ())  # Ties are no evidence to this test.
            direct = not control and 2 * len({outcome.task for outcome in met}) > line.tasks
            return not direct or _sign_test_agrees(scores, 0.5, risk, above)

        if incumbent is None or incumbent not in self.names:
            return ranked.leader.separated and agrees(enough[0], ranked.leader.rival, above=True)
        return all(
            line.low is not None
            and line.high is not None
            and not line.low <= 1000 <= line.high
            and agrees(line, incumbent, line.rating > 1000)
            for line in enough
            if line.candidate != incumbent
        )


def _sign_test_agrees(scores: Scores, threshold: float, risk: float, above: bool) -> bool:
    """A missing score counts against the answer."""
    favour = [
        fmean(0 if score is None else score if above else 1 - score for score in own)
        for own in scores.values()
    ]
    return is_above(favour, threshold if above else 1 - threshold, risk)
