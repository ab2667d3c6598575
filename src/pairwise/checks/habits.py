"""Position preference, tie rate and confidence. They warn, and never decide."""

from collections import Counter
from math import sqrt

from pairwise.records.judging.checks import AnchorScore, Habits
from pairwise.records.judging.pairs import Winner

_FEWEST_VERDICTS = 30
_NOTABLE = 0.15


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


def habit_warnings(today: Habits | None, baseline: Habits | None) -> list[str]:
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
                f"{name} is {now:.0%}, against {before:.0%} in the baseline. "
                "Other tasks or candidates can cause that, as can a change in the judge."
            )
    return warnings


def confidence_warnings(today: AnchorScore | None, baseline: AnchorScore | None) -> list[str]:
    now, before = (s.mean_confidence if s else None for s in (today, baseline))
    if now is None or before is None or abs(now - before) < 0.1:
        return []
    return [f"Mean confidence on the anchors is {now:.2f}, against {before:.2f} in the baseline."]


def _notable(difference: float, inverse_counts: float) -> bool:
    """Large enough to matter, and past three standard errors of a share near one half."""
    return abs(difference) >= max(_NOTABLE, 3 * sqrt(0.25 * inverse_counts))
