"""A batch's side of `stop: when_decided`: whether to go on, and what stopping saved."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from pairwise.batch.judging.judge_run import Judging
from pairwise.batch.judging.state import BatchState
from pairwise.batch.results.coverage import not_accepted, pair_gap
from pairwise.batch.results.outcomes import outcome_of
from pairwise.checks.uninformative import FEWEST_PAIRS, why_uninformative
from pairwise.ranking.schedules.fixed import Pairing
from pairwise.ranking.schedules.looks import ALL_TASKS
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.stopping import Stopping

if TYPE_CHECKING:
    from pairwise.batch.judging.stopping_rule import StoppingRule


class EarlyStop:
    def __init__(self, state: BatchState) -> None:
        assert state.rounds.looks
        self._state, self._looks = state, state.rounds.looks

    def play(self, judge: Callable[[Iterable[Pairing]], bool]) -> bool:
        """Have one look's pairs judged after another, until nothing is left to decide."""
        on = self._state.rounds.on
        return self._looks.play(
            lambda tasks: judge(on(tasks)),
            self._undecided,
            lambda tasks: not any(self._calls(j, on(tasks)) for j in self._state.judgings),
            self._keep,
        )

    def result(self) -> Stopping:
        judgings, left_out = self._state.judgings, self._state.rounds.left_out()
        calls = [self._calls(judging, left_out) for judging in judgings]
        costs = [self._cost_of_call(judging) for judging in judgings]
        cost = sum(n * (each or 0) for n, each in zip(calls, costs, strict=True))
        saved = {"saved_pairs": len(left_out), "saved_calls": sum(calls)}
        priced = {"saved_cost": None if None in costs else round(cost, 6)}
        return self._looks.stopping.model_copy(update=saved | priced)

    def _undecided(self, stopping: Stopping) -> set[str]:
        state = self._state
        outcomes = [outcome_of(pairing, state.entries, state.replies) for pairing in state.rounds]
        if not self._can_publish(outcomes):
            return {ALL_TASKS}
        return self._rule.undecided(outcomes, stopping)

    def _can_publish(self, outcomes: Sequence[Outcome]) -> bool:
        """A few failures, or a weak judge, can sink a small sample and not a larger one."""
        state, entries = self._state, self._state.entries
        broken = state.attempt.accepts_failures and state.resumed
        if pair_gap(not_accepted(outcomes, entries, state.judgings, broken=broken)):
            return False
        judged = [entries.pairing(o.pair) for o in outcomes if o.basis == "judge"]

        def informs(judging: Judging) -> bool:
            marks, keys = (
                judging.replies.marks,
                map(partial(entries.keys, judging.member.name), judged),
            )
            return not why_uninformative([(marks[a].score, marks[b].score) for a, b in keys])

        return len(judged) >= FEWEST_PAIRS and any(map(informs, state.judgings))

    @cached_property
    def _rule(self) -> "StoppingRule":
        from pairwise.batch.judging.stopping_rule import StoppingRule  # scipy is slow to import.
        from pairwise.batch.results.columns import features_of, with_features
        from pairwise.batch.results.rankings import score_frame

        attempt, entries = self._state.attempt, self._state.entries
        features = cache(partial(features_of, entries))  # They are the same at every look.
        return StoppingRule(
            attempt.tournament,
            attempt.names,
            {task.id: task.tags for task in attempt.inputs.tasks},
            entries.unpaired,
            (lambda outcomes: with_features(score_frame(outcomes), features()))
            if attempt.tournament.control
            else score_frame,
        )

    def _keep(self, reached: dict[str, int]) -> None:
        attempt, plan = self._state.attempt, self._state.plan
        attempt.store.batches.set_plan(attempt.lease, plan.model_copy(update={"reached": reached}))

    def _calls(self, judging: Judging, pairings: Iterable[Pairing]) -> int:
        """What a judge would still be asked about these pairs."""
        entries, cache = self._state.entries, judging.member.cache
        asked = (pairing for pairing in pairings if entries.by_verifiers(pairing)[0] == "pending")
        if not cache:
            return 2 * sum(1 for _ in asked)
        return sum(packet not in cache for p in asked for packet in entries.packets(p, "pair"))

    def _cost_of_call(self, judging: Judging) -> float | None:
        if (mean := judging.replies.mean_pair_cost) is not None:
            return mean
        items = self._state.plan.items  # Every verdict so far was reused, or has no price.
        item = next(i for i in items if i.kind == "pairs" and i.by == judging.member.name)
        return item.cost and item.cost / item.calls
