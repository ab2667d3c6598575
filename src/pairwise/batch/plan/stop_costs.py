"""What a plan would cost with `stop: when_decided`, for a few true win rates."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from statistics import fmean
from typing import NamedTuple

from scipy.special import stdtrit

from pairwise.batch.judging.stopping_rule import FEWEST_TASKS, TASKS_FOR_PEOPLE
from pairwise.batch.plan.planner import Planner
from pairwise.ranking.intervals import ALPHA
from pairwise.ranking.schedules.looks import look_sizes, risk_shares
from pairwise.records.inputs.tasks import Task
from pairwise.records.judging.plans import EarlyStopCost, Plan
from pairwise.records.settings.gates import LabelsGate, PeopleGate, RegressionGate, WinRateGate
from pairwise.records.settings.tournament import Tournament

MARGINS = 0.05, 0.1, 0.15, 0.25


class _Need(NamedTuple):
    """What keeps the tasks of a tag, or all of them, from stopping."""

    tag: str | None
    fewest: int = FEWEST_TASKS
    risk: float | None = ALPHA
    """None where only the number of tasks matters."""
    threshold: float = 0.5

    def is_met(self, tasks: float, margin: float, risk_share: float) -> bool:
        """By half of all batches: those that see the true margin or more."""
        if tasks < self.fewest or self.risk is None:
            return tasks >= self.fewest
        error = math.sqrt(self.threshold * (1 - self.threshold) / tasks)
        return bool(margin >= stdtrit(tasks - 1, 1 - self.risk * risk_share / 2) * error)


def early_stop_costs(
    planner: Planner, plan: Plan, tournament: Tournament, tasks: Sequence[Task], met: int
) -> Iterator[EarlyStopCost]:
    """`met` is on how many tasks two candidates meet."""
    tagged = Counter(tag for task in tasks for tag in (None, *task.tags))
    needs = list(_needs(tournament, tagged))

    def share_judged(margin: float, *, in_jobs: bool) -> float:
        sizes = look_sizes(plan.tasks, in_jobs=in_jobs)
        looks = [(n / plan.tasks, s) for n, s in zip(sizes, risk_shares(len(sizes)), strict=True)]
        parts: dict[str | None, float] = {None: looks[0][0]}
        for need in needs:
            most = met * tagged[need.tag] / tagged[None]
            part = next((p for p, share in looks if need.is_met(p * most, margin, share)), 1)
            parts[need.tag] = max(part, parts.get(need.tag, 0))
        return fmean(max(parts.get(tag, 0) for tag in (None, *task.tags)) for task in tasks)

    part = cache(partial(planner.stopping_after, plan))
    in_jobs = any(judge.delivery == "batch" for judge in tournament.judges.values())
    for margin in MARGINS:
        own = share_judged(margin, in_jobs=in_jobs)
        yield EarlyStopCost(
            margin=margin,
            tasks=round(own * plan.tasks),
            calls=part(own).calls,
            cost_by_delivery={
                how: part(share_judged(margin, in_jobs=how == "batch")).cost_by_delivery.get(how, 0)
                for how in plan.cost_by_delivery
            },
        )


def _needs(tournament: Tournament, tagged: Counter[str | None]) -> Iterator[_Need]:
    gates = [gate for gate in tournament.gates if not gate.inform]
    if not any(isinstance(gate, WinRateGate | RegressionGate) for gate in gates):
        yield _Need(None)
    tags = [tag for tag in tagged if tag]
    for gate in gates:
        match gate:
            case WinRateGate():
                yield _Need(gate.tag, risk=1 - gate.confidence, threshold=gate.win_rate_above)
            case RegressionGate():
                tests = len(tags) * (len(tournament.candidates) - 1)
                yield from (_Need(tag, risk=ALPHA / tests) for tag in filter(gate.covers, tags))
            case LabelsGate():
                yield _Need(gate.tag, gate.human_labels, risk=None)
            case PeopleGate():
                yield _Need(None, TASKS_FOR_PEOPLE, risk=None)
