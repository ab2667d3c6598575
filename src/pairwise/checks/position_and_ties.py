"""The check on position preference and tie rate. It asks nothing, and only warns."""

from collections import Counter
from collections.abc import Mapping
from math import sqrt

from pairwise.checks.check import Check, Context
from pairwise.records.judging.checks import Habits
from pairwise.records.judging.pairs import Question, Reply, Verdict, Winner

_FEWEST_VERDICTS = 30
_NOTABLE = 0.15


class JudgeHabits(Check):
    """Counts the winners of real pairs, those from the cache included."""

    name = "habits"
    claim = "unchanged"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._winners: Counter[Winner] = Counter()

    def observe(self, question: Question, reply: Reply) -> None:
        if question.purpose == "pair" and isinstance(reply, Verdict):
            self._winners[reply.winner] += 1

    def observe_reused(self, verdict: Verdict) -> None:
        self._winners[verdict.winner] += 1

    def report(self) -> Mapping[str, object]:
        today, baseline = habits_of(self._winners), self.context.baseline
        usual = baseline.habits if baseline else None
        return {"habits": today, "baseline_habits": usual, "warnings": _warnings(today, usual)}

    def baseline(self) -> Mapping[str, object]:
        return {"habits": habits_of(self._winners)}


def habits_of(winners: Counter[Winner]) -> Habits | None:
    """From the winners as shown."""
    verdicts, wins = winners.total(), winners["A"] + winners["B"]
    if not verdicts:
        return None
    return Habits(
        verdicts=verdicts,
        position_preference=winners["A"] / wins if wins else None,
        tie_rate=winners["tie"] / verdicts,
    )


def _warnings(today: Habits | None, baseline: Habits | None) -> list[str]:
    if today is None or today.verdicts < _FEWEST_VERDICTS:
        return []
    warnings = []
    first, wins = today.position_preference, today.verdicts * (1 - today.tie_rate)
    if first is not None and _notable(first - 0.5, 1 / wins):
        warnings.append(
            f"The output shown first won {first:.0%} of the time. Judging both orders cancels "
            "that out, at the cost of wider intervals."
        )
    if baseline is None:
        return warnings
    for name, now, before in (
        ("Position preference", first, baseline.position_preference),
        ("The tie rate", today.tie_rate, baseline.tie_rate),
    ):
        spread = 1 / today.verdicts + 1 / baseline.verdicts
        if now is not None and before is not None and _notable(now - before, spread):
            warnings.append(
                f"{name} is {now:.0%}, against {before:.0%} before. "
                "Other tasks or candidates can cause that, as can a change in the judge."
            )
    return warnings


def _notable(difference: float, inverse_counts: float) -> bool:
    """Large enough to matter, and past three standard errors of a share near one half."""
    return abs(difference) >= max(_NOTABLE, 3 * sqrt(0.25 * inverse_counts))
