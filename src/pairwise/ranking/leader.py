"""Whether the leader is separated from the rest, and the sentence that says so."""

import math

from pairwise.ranking.intervals import ALPHA, errors_to_detect
from pairwise.ranking.uncertainty import POINTS, Scale
from pairwise.records.results.rankings import AdaptiveResult, HeadToHead, Leader

MOST_TASKS = 1_000_000
"""Beyond this, a count of tasks is no plan."""


def find_leader(names: list[str], scale: Scale) -> Leader:
    """The leader is separated if the 95% interval of its gap to each other candidate is above zero.

    Picking the leader from the data needs no further correction: it must clear the luckiest of
    the rest, and the two-sided level pays for the choice between those two.
    """
    best, *rest = scale.order()
    gaps = scale.gaps[best]
    chance = gaps.chance()
    unbeaten = [i for i in rest if chance[i] >= ALPHA / 2]
    if not unbeaten:
        return Leader(candidate=names[best], rival=names[rest[0]], separated=True)
    rival = unbeaten[0]
    tasks = int(min(scale.tasks[best], scale.tasks[rival]))
    return Leader(
        candidate=names[best],
        rival=names[rival],
        separated=False,
        more_tasks=_more_tasks(float(gaps.statistic()[rival]), tasks, ALPHA * gaps.risk_share),
    )


def describe_lead(
    names: list[str], scale: Scale, leader: Leader, duel: HeadToHead | None, *, by_task: bool
) -> str:
    """The answer. `duel` is given where a win rate says it all: two candidates and no control."""
    first, rival = leader.candidate, leader.rival
    best, other = names.index(first), names.index(rival)
    gap, margin = scale.gaps.value[best, other], scale.gaps[best].margin()[other]
    runner_up = names[scale.order()[1]]
    if duel is not None:
        games = duel.wins + duel.ties + duel.losses
        unit = "task" if by_task and games == duel.tasks else "comparison"
        evidence = f"wins {duel.rate:.0%} of {games:,} {unit}{'s' * (games != 1)}"
        if duel.low is not None and duel.high is not None:
            evidence += f" (95% interval {_percent(duel.low)}-{_percent(duel.high)}%)"
    else:
        evidence = f"is {POINTS * gap:.0f} points ahead"
        if not math.isnan(margin):
            low, high = POINTS * (gap - margin), POINTS * (gap + margin)
            evidence += f" (95% interval {low:.0f} to {high:.0f})"

    if math.isnan(margin):
        return f"No clear winner: too few tasks to tell {first} from {rival}. {first} {evidence}."
    if leader.separated and len(names) == 2:
        return f"{first} beats {rival}: it {evidence}."
    if leader.separated:
        return f"{first} leads, and beats the runner-up, {rival}: it {evidence}."
    if gap == 0:
        return f"No clear winner: {first} and {rival} are level. {first} {evidence}."
    standing = f"{first}'s lead over {rival} could be chance"
    if rival != runner_up:
        standing += f", though it beats the runner-up, {runner_up}"
    outlook = (
        f"If that gap is real, about {leader.more_tasks:,} more tasks would likely show it."
        if leader.more_tasks
        else f"So small a gap would take over {MOST_TASKS:,} more tasks to show."
    )
    return f"No clear winner: {standing}. {first} {evidence}. {outlook}"


def adaptive_lead(result: AdaptiveResult, order: list[str]) -> tuple[Leader, str]:
    """The schedule's own answer, as only its tests allow for having looked many times."""
    first = result.contenders[0]
    rival = next(name for name in (*result.contenders, *order) if name != first)
    leader = Leader(candidate=first, rival=rival, separated=result.winner is not None)
    if result.winner is not None:
        return leader, (
            f"{first} is the winner: it beat every other "
            f"candidate in {result.pairs:,} comparisons, with a 5% risk of error."
        )
    spent = "budget" if result.stopped == "out_of_budget" else "tasks"
    return leader, (
        f"No clear winner: {first} had not beaten {list_names(result.contenders[1:])} "
        f"when the {spent} ran out, after {result.pairs:,} comparisons."
    )


def list_names(names: tuple[str, ...] | list[str], most: int = 6) -> str:
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def _more_tasks(statistic: float, tasks: int, alpha: float) -> int | None:
    if not statistic > 0:
        return None
    more = tasks * ((errors_to_detect(tasks, alpha) / statistic) ** 2 - 1)
    # The t quantile falls as tasks are added; one more pass takes that in.
    more = tasks * ((errors_to_detect(tasks + more, alpha) / statistic) ** 2 - 1)
    if more > MOST_TASKS:
        return None
    more = max(more, 1)
    unit = 10 ** max(int(math.log10(more)) - 1, 0)
    return int(math.ceil(more / unit) * unit)


def _percent(bound: float) -> str:
    """Whole percent, with a decimal where rounding would hide which side of even a bound is."""
    return f"{100 * bound:.1f}" if round(100 * bound) == 50 else f"{100 * bound:.0f}"
