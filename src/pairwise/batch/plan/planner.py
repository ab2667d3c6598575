"""Choose the largest schedule that the budget allows."""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

from pairwise.batch.judging.version_state import Member
from pairwise.batch.outputs.entries import Entries
from pairwise.batch.plan.delivery_costs import cost_by_delivery
from pairwise.batch.plan.estimates import (
    Census,
    check_context,
    criterion_items,
    judge_items,
    sample_outputs,
    take_census,
)
from pairwise.batch.plan.rounds import fixed_schedule
from pairwise.checks.monitor import Monitor
from pairwise.errors import InputError
from pairwise.ranking.schedules.looks import look_sizes
from pairwise.readers.inputs.size_limits import MAX_PAIRS
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import CheckPlan
from pairwise.records.judging.plans import Plan, PlanItem, ScheduleKind
from pairwise.records.settings.tournament import Tournament

CALL_MARGIN = 1.04
"""A thinned schedule leaves this much of `max_calls` for retries and checks that ask again."""
COST_MARGIN = 1.2
"""And this much of `max_cost`, since tokens are only estimated."""
SPARSE_OPPONENTS = 4
"""For each candidate and task, where neither `opponents` nor a budget says how many."""
_QUICK_TO_COUNT = 100_000


class Planner:
    """Candidates' outputs are either still to be paid for (`outputs`), or paid (`spent`)."""

    def __init__(
        self,
        tournament: Tournament,
        anchors: Sequence[Anchor],
        entries: Entries,
        members: Sequence[Member],
        *,
        outputs: Sequence[PlanItem] = (),
        spent: float = 0,
    ) -> None:
        self._tournament, self._anchors = tournament, anchors
        self._entries, self._members = entries, members
        self._spent = spent
        self._longest = entries.longest_pair()
        pending = any(item.calls for item in outputs)
        self._sample = sample_outputs(entries, tournament.seed, pending=pending)
        self._fixed = [*outputs, *criterion_items(members[0], tournament, entries)]

    def plan(self) -> Plan:
        asked = "sparse" if self._tournament.opponents else self._tournament.schedule
        kind: ScheduleKind = "round_robin" if asked == "auto" else asked
        whole = self._whole_size(kind)
        size = len(fixed_schedule(kind, whole, self._tournament, self._entries))
        if size == 0:
            raise InputError("No two candidates have an output for the same task and trial.")
        first_try = self._most_affordable(size)
        if first_try > MAX_PAIRS:
            raise InputError(
                f"The schedule has {size:,} pairs, and a batch holds at most {MAX_PAIRS:,}.\n"
                "Set a `budget`, or use fewer tasks or candidates."
            )
        if first_try == size:
            plan = self._estimate(kind, whole)
            if self._share_that_fits(plan, margins=False) >= 1:
                return plan
        if asked == "round_robin":
            raise InputError(
                f"A round robin of {size:,} pairs does not fit the `budget`.\n"
                "Raise it, or remove `schedule` to get a sparse schedule that fits."
            )
        return self._thinned("sparse" if kind == "round_robin" else kind, first_try)

    def stopping_after(self, plan: Plan, share: float) -> Plan:
        """The estimate for `plan`, if it stopped early with this share of its pairs."""
        part = copy(self)
        part._tournament = self._tournament.model_copy(update={"stop": "when_decided"})
        part._members = [replace(member, full_check=None) for member in self._members]
        if share == 1:
            return part._estimate(plan.schedule, plan.max_pairs)
        pairs = max(round(share * plan.pairs), plan.candidates - 1)
        return part._estimate("sparse" if plan.schedule == "round_robin" else plan.schedule, pairs)

    def _whole_size(self, kind: ScheduleKind) -> int | None:
        """`max_pairs` where the budget is no constraint."""
        units, candidates = len(self._entries.units), len(self._entries.names)
        if kind == "adaptive":
            from pairwise.ranking.schedules.adaptive import most_pairs

            return most_pairs(units, candidates)
        budget = self._tournament.budget
        if kind == "sparse" and not self._tournament.opponents:
            limited = budget.max_calls or budget.max_cost
            return units * candidates * (candidates if limited else SPARSE_OPPONENTS) // 2
        return None

    def _most_affordable(self, size: int) -> int:
        """A generous bound, which spares counting out a schedule that is far beyond the budget."""
        budget = self._tournament.budget
        if budget.max_calls:
            reusable = max(len(member.cache) for member in self._members)
            return min(size, max(10 * budget.max_calls + reusable, _QUICK_TO_COUNT), MAX_PAIRS)
        return min(size, MAX_PAIRS) if budget.max_cost else size

    def _thinned(self, kind: ScheduleKind, pairs: int) -> Plan:
        fewest = len(self._entries.names) - 1
        while True:
            plan = self._estimate(kind, pairs)
            share = self._share_that_fits(plan, margins=True)
            if share >= 1:
                return plan
            if pairs <= fewest:
                cost = f" (about ${plan.cost:.2f})" if plan.cost else ""
                raise InputError(
                    f"The `budget` is too small: the checks and the fewest pairs that can rank "
                    f"these candidates take {plan.calls:,} calls{cost}, and a margin for retries.\n"
                    "Raise it, or use fewer anchors."
                )
            # The checks shrink more slowly than the pairs, so this closes in from above.
            pairs = max(min(int(pairs * share), pairs - 1), fewest)

    def _share_that_fits(self, plan: Plan, *, margins: bool) -> float:
        budget, shares = self._tournament.budget, [math.inf]
        if budget.max_calls:
            shares.append(budget.max_calls / (plan.calls * (CALL_MARGIN if margins else 1)))
        if budget.max_cost and plan.cost:
            shares.append((budget.max_cost - self._spent) / (plan.cost * COST_MARGIN))
        return min(shares)

    def _estimate(self, kind: ScheduleKind, max_pairs: int | None) -> Plan:
        tournament, entries = self._tournament, self._entries
        schedule = fixed_schedule(kind, max_pairs, tournament, entries)
        census = take_census(schedule, entries, self._members)
        paid = census.for_judge - min(census.reused[member.name] for member in self._members) // 2

        def checks_of(member: Member) -> CheckPlan:
            known = self._anchors, tournament, paid, self._longest, self._sample
            return Monitor(check_context(member, *known)).plan()

        def items_of(member: Member) -> Iterator[PlanItem]:
            return judge_items(member, census, checks_of(member), tournament.verifier_sample)

        items, worst = list(self._fixed), 0
        for member in self._members:
            checks = checks_of(member)
            items += judge_items(member, census, checks, tournament.verifier_sample)
            worst += checks.worst_case
        judged = [item for item in items if item.kind != "outputs"]
        priced = all(item.cost is not None for item in judged)
        in_jobs = any(member.judge.delivery == "batch" for member in self._members)
        stops = tournament.stop == "when_decided"
        looks = look_sizes(len(census.tasks), in_jobs=in_jobs) if stops else ()
        return Plan(
            schedule=kind,
            max_pairs=max_pairs,
            tasks=len({task.id for task, _ in entries.units}),
            candidates=len(entries.names),
            pairs=census.pairs,
            decided_by_verifier=census.decided,
            identical=census.identical,
            paid_pairs=paid,
            reused_calls=census.reused.total(),
            calls=sum(item.calls for item in judged),
            input_tokens=sum(item.input_tokens for item in items),
            output_tokens=sum(item.output_tokens for item in items),
            cost=sum(item.cost or 0 for item in items) if priced else None,
            worst_case_check_calls=worst,
            items=tuple(items),
            cost_by_delivery=(
                cost_by_delivery(tournament, self._members, self._fixed, items_of)
                if priced and any(item.cost for item in items)
                else {}
            ),
            looks=looks,
            warnings=tuple(self._warnings(census)),
        )

    def _warnings(self, census: Census) -> Iterator[str]:
        if census.too_long:
            cut = all(member.judge.overflow == "cut" for member in self._members)
            fate = "will be judged with its middle cut out" if cut else "will fail"
            yield (
                f"{census.too_long:,} pairs have an output over the judge's `max_output_chars`, "
                f"which {fate} (`overflow`)."
            )
        if len({len(self._entries.of(name)) for name in self._entries.names}) > 1:
            yield (
                "Candidates have different numbers of outputs. A pair forms only where both have "
                "the same task and trial."
            )
