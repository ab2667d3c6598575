"""Signs that a ranking says less than it seems to."""

from collections.abc import Iterator
from math import comb

import numpy as np
from scipy.special import expit

from pairwise.ranking.intervals import ALPHA
from pairwise.ranking.leader import list_names
from pairwise.ranking.tally import Tally
from pairwise.ranking.uncertainty import Scale
from pairwise.records.results.rankings import Caveat

FEW_TASKS = 13
"""The smallest number of tasks for which coverage is simulated."""
MISFIT = 0.05
"""No scale fits exactly, and enough data would show it. A smaller miss in win rate is ignored."""


def find_caveats(names: list[str], scale: Scale, pairs: Tally) -> list[Caveat]:
    """For a scale that was fitted without controls."""
    shape = _cycle(names, pairs) or _misfit(names, scale, pairs)
    return [*_few_tasks(names, scale), *([shape] if shape else [])]


def groups_caveat(groups: tuple[tuple[str, ...], ...]) -> Caveat:
    listed = list_names([f"[{list_names(group)}]" for group in groups], most=10)
    return Caveat(
        kind="groups",
        text=f"These groups never met: {listed}. Each has a scale of its own. "
        "To link them, compare a candidate of one group with a candidate of another.",
    )


def reference_caveats(reference: str | None, groups: tuple[tuple[str, ...], ...]) -> list[Caveat]:
    apart = [name for group in groups if reference not in group for name in group]
    if reference is None or not apart:
        return []
    if any(reference in group for group in groups):
        text = (
            f"No chain of comparisons links the reference, {reference}, to {list_names(apart)}. "
            f"Their ratings average 1000 among themselves, and say nothing about {reference}. "
            f"To link them, compare one of them with {reference}."
        )
    else:
        text = (
            f"The reference, {reference}, has no outcome here, so the ratings average 1000 and "
            "are not relative to it."
        )
    return [Caveat(kind="reference", text=text)]


def _few_tasks(names: list[str], scale: Scale) -> Iterator[Caveat]:
    def whom(chosen: list[str]) -> str:
        return "" if len(chosen) == len(names) else f" for {list_names(chosen)}"

    if single := [names[i] for i in np.flatnonzero(scale.tasks < 2)]:
        yield Caveat(
            kind="few_tasks",
            text=f"Too few tasks for an interval{whom(single)}: outcomes on a single task say "
            "nothing about other tasks. Add tasks.",
        )
    if few := [names[i] for i in np.flatnonzero((scale.tasks >= 2) & (scale.tasks < FEW_TASKS))]:
        yield Caveat(
            kind="few_tasks",
            text=f"Too few tasks for a dependable interval{whom(few)}: "
            f"with fewer than {FEW_TASKS}, take it as a rough guide.",
        )


def _cycle(names: list[str], pairs: Tally) -> Caveat | None:
    """Three candidates that beat each other in a circle, each time by more than chance."""
    if len(names) < 3:
        return None
    # Among equals, any of the possible circles needs three flukes at once.
    level = min(ALPHA / 2, (ALPHA / (2 * comb(len(names), 3))) ** (1 / 3) / 2)
    odds = pairs.log_odds()
    margin = odds.margin(2 * level)
    beats = np.zeros((len(names), len(names)))
    beats[pairs.first, pairs.second] = odds.value > margin
    beats[pairs.second, pairs.first] = -odds.value > margin
    closed = (beats @ beats) * beats.T
    if not closed.any():
        return None
    start, end = np.unravel_index(closed.argmax(), closed.shape)
    a, b, c = names[start], names[(beats[start] * beats[:, end]).argmax()], names[end]
    circles = round(closed.sum() / 3)
    others = f" (one of {circles:,} such cycles)" if circles > 1 else ""
    return Caveat(
        kind="cycle",
        text=f"Preferences run in a circle: {a} beats {b}, {b} beats {c}, and {c} beats {a}"
        f"{others}. One scale fits badly; read the head-to-head table.",
    )


def _misfit(names: list[str], scale: Scale, pairs: Tally) -> Caveat | None:
    """The pair whose own record is furthest from what the ratings predict, as in a longer cycle."""
    rate, low, high = pairs.win_rates(ALPHA / len(pairs.first))
    predicted = expit(scale.gaps.value[pairs.first, pairs.second])
    miss = np.nan_to_num(np.maximum(low - predicted, predicted - high))
    worst = miss.argmax()
    if miss[worst] <= MISFIT:
        return None
    return Caveat(
        kind="misfit",
        text=f"One scale fits badly: {names[pairs.first[worst]]} wins {rate[worst]:.0%} against "
        f"{names[pairs.second[worst]]}, where the ratings predict {predicted[worst]:.0%}. "
        "Preferences may run in circles; read the head-to-head table.",
    )
