"""Plan and make the explanation of two candidates in a batch."""

import threading
from contextlib import ExitStack
from datetime import UTC, datetime

from pairwise.batch.imported import check_may_run
from pairwise.batch.plan.preflight import preflight
from pairwise.calls.budget import Ledger
from pairwise.calls.controls import Controls, Meter, OnProgress
from pairwise.errors import ConflictError, InputError, StoppedError
from pairwise.readers.problems import closest, short, some
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.plans import Progress
from pairwise.records.results.batch import Result
from pairwise.records.results.explanations import Explanation, ExplanationPlan, ExplanationRequest
from pairwise.records.settings.judges import Judge
from pairwise.records.settings.tournament import Budget, Tournament
from pairwise.store.store import Store
from pairwise.traits.counted import counted_traits, median_lengths
from pairwise.traits.differences import FEWEST_TO_DIFFER, held_up
from pairwise.traits.model_calls import StoredCalls, TraitCaller, spend_of
from pairwise.traits.pairs import read_pairs
from pairwise.traits.proposed import FEWEST_TO_SPLIT, ModelTraits

_NAME_A_MODEL = "For traits in a model's words, name one with --model."


class Explainer:
    """`model` takes the place of the batch's judge. Making one calls nobody and stores nothing."""

    def __init__(
        self, store: Store, result: Result, asked: ExplanationRequest, model: Judge | None = None
    ) -> None:
        if result.status in ("queued", "running"):
            raise ConflictError(
                f"Batch {result.batch} is {result.status}.\nExplain it when it has stopped."
            )
        self._store, self._result, self._named_model = store, result, model
        self._tournament = tournament = store.batches.setup(result.batch).tournament
        self._candidate, self._opponent = chosen = _choose(tournament, result, asked)
        names = self._names = min(chosen), max(chosen)  # Asking the other way round costs nothing.
        self._pairs = read_pairs(store, result.batch, names, with_scores=bool(result.rankings))
        if not self._pairs:
            raise ConflictError(
                f"Batch {result.batch} has no task that both {names[0]} and {names[1]} answered.\n"
                "Name two others, or resume the batch if it is incomplete."
            )
        self._tasks = len({pair.task.id for pair in self._pairs})
        limits = asked.model_dump(include=set(Budget.model_fields), exclude_none=True)
        self._budget = tournament.budget.model_copy(update=limits)
        self._counted = counted_traits(self._pairs)
        model = model or tournament.judge
        self._found = ModelTraits.split(self._pairs, asked.tasks, model.max_output_chars)
        self._notes, self._stored = self._cautions(), self._stored_calls(model)
        why_not = None if asked.counts_only else self._why_no_model(model)
        self._uses_model = not (asked.counts_only or why_not)
        if why_not:
            self._notes.append(why_not)
        if not self._uses_model:
            self._found = ModelTraits([], [], 0)
        self.plan = self._plan()
        if self.plan.calls:
            self._check_ready(model)

    def begun(self) -> Explanation:
        """What is known before any call."""
        return self._explanation(status="running")

    def run(self, progress: OnProgress | None, stop: threading.Event | None) -> Explanation:
        explanations = self._store.explanations
        if not self._uses_model and (fuller := self._made_with_a_model()):
            self._notes.append(f"The batch keeps its explanation by {fuller.model}, not this one.")
            return self._explanation(status="complete")
        with explanations.claim(self.begun()) as claim, ExitStack() as stack:

            def tell(now: Progress) -> None:
                claim.renew()
                if progress:
                    progress(now)

            self._stored = self._stored_calls(self._stored.model)  # Others may have added some.
            spent = spend_of(self._stored.calls)
            committed = max(claim.committed[0], spent.calls), max(claim.committed[1], spent.cost)
            ledger = Ledger(self._budget, committed, claim.commit)
            controls = Controls(ledger, Meter(tell), stop or threading.Event())
            try:
                self._found.find(TraitCaller(self._stored, controls, claim.add_calls, stack).ask)
                explanation = self._explanation(status="complete")
            except StoppedError as error:
                explanation = self._explanation(status="incomplete", stopped=str(error))
            claim.finish(explanation)
        return explanation

    def _explanation(self, **state: str) -> Explanation:
        found, lengths = self._found, median_lengths(self._pairs)
        traits = held_up([*self._counted, *found.traits], self._names, self._candidate)
        return Explanation.model_validate(
            self._subject()
            | state
            | {
                "created": datetime.now(UTC),
                "traits": traits,
                "counted": len(self._counted),
                "median_characters": lengths[:: 1 if self._names[0] == self._candidate else -1]
                or None,
                "proposed": len(found.traits),
                "measured_tasks": len(found.traits[0].marks) if found.traits else 0,
                "notes": (*self._notes, *found.notes),
            }
        )

    def _plan(self) -> ExplanationPlan:
        found = self._found
        trial = ModelTraits(found.to_propose_from, found.to_measure, found.most_characters)
        trial.find(self._stored.pretend)
        calls, tokens_in, tokens_out, cost = self._stored.estimate()
        return ExplanationPlan.model_validate(
            self._subject()
            | {
                "measured_tasks": len(found.to_measure),
                "calls": calls,
                "input_tokens": tokens_in,
                "output_tokens": tokens_out,
                "cost": cost,
                "budget": self._budget,
                "notes": self._notes,
            }
        )

    def _subject(self) -> dict[str, object]:
        return {
            "batch": self._result.batch,
            "candidate": self._candidate,
            "opponent": self._opponent,
            "tasks": self._tasks,
            "model": self._stored.model.model if self._uses_model else None,
            "proposal_tasks": len(self._found.to_propose_from),
            "spend": spend_of(self._stored.calls),
        }

    def _stored_calls(self, model: Judge) -> StoredCalls:
        calls = self._store.explanations.calls(self._result.batch)
        return StoredCalls(model, self._names, [c for c in calls if c.candidates == self._names])

    def _made_with_a_model(self) -> Explanation | None:
        stored = self._store.explanations.of(self._result.batch)
        same = (each for each in stored if {each.candidate, each.opponent} == {*self._names})
        return next((each for each in same if each.model and each.status == "complete"), None)

    def _cautions(self) -> list[str]:
        result, notes = self._result, []
        if self._tasks < FEWEST_TO_DIFFER:
            notes.append(f"No trait can hold up on fewer than {FEWEST_TO_DIFFER} tasks.")
        if result.rankings is None:
            notes.append(
                f"Nothing is said of winning, since the batch was {result.status} when this was "
                "made. Once it has a ranking, explain it again."
            )
        elif all(pair.score is None for pair in self._pairs):
            notes.append("Nothing is said of winning, since these two never met in the batch.")
        elif result.rankings.overall.refuted or result.uninformative:
            notes.append("These wins are the judge's, and the batch's result puts them in doubt.")
        return notes

    def _why_no_model(self, model: Judge) -> str | None:
        found = self._found
        if (tasks := len(found.to_propose_from) + len(found.to_measure)) < FEWEST_TO_SPLIT:
            return (
                f"No model was asked: that takes {FEWEST_TO_SPLIT} tasks with an output from both "
                f"candidates, and there are {tasks}."
            )
        if self._named_model:
            return None
        if model.provider == "local":
            return f"The embedded judge cannot describe outputs. {_NAME_A_MODEL}"
        if self._result.status in ("quarantined", "rejected"):
            return f"The judge failed its checks, so it was not asked. {_NAME_A_MODEL}"
        return None

    def _check_ready(self, model: Judge) -> None:
        """Refuse a missing key or price, before Ray starts."""
        batch = self._result.batch
        if not self._named_model:
            check_may_run(batch, self._store)
        alone = {"judge": model, "panel": (), "candidates": (), "verifiers": ()}
        tournament = self._tournament.model_copy(update=alone | {"budget": self._budget})
        inputs = Inputs.model_construct(tournament=tournament, tasks=(), outputs={}, anchors=())
        preflight(inputs, lambda _: "--model" if self._named_model else f"batch {batch}")


def _choose(tournament: Tournament, result: Result, asked: ExplanationRequest) -> tuple[str, str]:
    """The candidate and its opponent. Without a published ranking, the file's order decides."""
    listed = [each.name for each in tournament.candidates]
    for name in asked.candidate, asked.opponent:
        if name is not None and name not in listed:
            meant = closest(name, listed)
            remedy = f'Did you mean "{meant}"?' if meant else f"It has: {some(listed, 20)}."
            raise InputError(f'Batch {result.batch} has no candidate "{short(name)}".\n{remedy}')
    if asked.candidate and asked.candidate == asked.opponent:
        raise InputError(f'"{asked.candidate}" is its own opponent.\nName two candidates.')
    order = [*(standing.candidate for standing in result.ranking or ()), *listed]
    incumbent = tournament.incumbent if tournament.incumbent != asked.candidate else None
    opponent = asked.opponent or (incumbent if incumbent in listed else None)
    candidate = asked.candidate or next(name for name in order if name != opponent)
    return candidate, opponent or next(name for name in order if name != candidate)
