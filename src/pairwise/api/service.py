"""What the service does to batches, for its routes and its pages alike."""

import importlib
import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from pairwise.batch.imported import may_run
from pairwise.calls.jobs.waiting import cancel_jobs
from pairwise.errors import ConflictError, FieldError, InputError
from pairwise.launch.attempt import check_changes
from pairwise.launch.detached_explanation import launch_explanation
from pairwise.records.judging.plans import Plan
from pairwise.records.results.batch import Result
from pairwise.records.results.explanations import Explanation, ExplanationPlan, ExplanationRequest
from pairwise.records.results.scorecards import Scorecard
from pairwise.records.review.audits import Revision
from pairwise.records.service.driver_orders import Changes
from pairwise.records.service.submissions import QuarantineDecision, Resumption, Submission
from pairwise.records.service.tokens import Caller
from pairwise.records.settings.gates import GateResult
from pairwise.records.settings.tournament import Budget, Tournament
from pairwise.records.versions.history import Decision
from pairwise.review.current_result import result_of
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.review.quarantine.decisions import reject, release
from pairwise.review.quarantine.rejudge import Mended, rejudge
from pairwise.service.offered_judges import DEFAULT_CEILING, Offer, offer_named, read_offers
from pairwise.service.scheduler import Scheduler
from pairwise.service.shared_results import shared_gate, shared_scorecard
from pairwise.service.submit import prepare_submission, submit
from pairwise.service.submitted_inputs import check_budget
from pairwise.service.warm_up import WarmUp
from pairwise.store.store import Location, Store, StoreRef, open_store
from pairwise.traits.explainer import Explainer

T = TypeVar("T")

_IMPORTED_LATE = "ranking.rank", "ranking.regressions", "review.labels.agreement"

_log = logging.getLogger("pairwise.server")


class Service:
    """An open store, the judges on offer and a scheduler. Several can share one store."""

    def __init__(self, store: Store, offers: Mapping[str, Offer], scheduler: Scheduler) -> None:
        self.store: StoreRef = store
        """For the `store` of other functions."""
        self.offers, self.scheduler, self._store = offers, scheduler, store
        self.store_is_shared = store.shared
        self.warm_up = WarmUp(store)
        self._planning = threading.Lock()  # One at a time leaves memory and threads for readers.

    def preload(self) -> None:
        """Import what is otherwise imported at first use, and read what the store has ready."""
        for name in _IMPORTED_LATE:
            importlib.import_module(f"pairwise.{name}")
        self.warm_up.begin()

    def plan(self, submission: Submission, notes: Sequence[str] = ()) -> Plan:
        """What `submit` would start. Stores nothing and calls nobody."""
        with self._planning:
            return prepare_submission(self._store, self.offers, submission, notes).preview()

    def submit(
        self,
        submission: Submission,
        caller: Caller,
        key: str | None = None,
        notes: Sequence[str] = (),
    ) -> tuple[str, bool]:
        """The batch's id, and whether it is new. A caller's `key` makes at most one batch."""
        with self._planning:
            batch, is_new = submit(self._store, self.offers, submission, caller.name, key, notes)
        if is_new:
            _log.info("%r submitted batch %r.", caller.name, batch)
        return batch, is_new

    def cancel(self, batch: str, caller: Caller) -> None:
        """Ask a batch to stop. It becomes `incomplete` once the calls in flight are stored."""
        now = datetime.now(UTC)
        decision = Decision(kind="cancel", who=caller.name, reason="None was asked for.", at=now)
        stopping = self._store.batches.request_stop(batch, decision)
        stopping |= bool(cancel_jobs(self._store, batch))
        if not stopping and (status := self._store.batches.status(batch)) != "incomplete":
            raise ConflictError(f"Batch {batch} is {status}, so there is nothing to cancel.")
        _log.info("%r cancelled batch %r.", caller.name, batch)

    def resume(self, batch: str, asked: Resumption, caller: Caller) -> None:
        check_budget(asked, self._ceiling(batch))
        self._check_room(batch, asked)
        changes = Changes(who=caller.name, **asked.model_dump())
        check_changes(self._store, batch, changes)
        self.scheduler.requeue(batch, changes)
        _log.info("%r resumed batch %r.", caller.name, batch)

    def decide(self, batch: str, decision: QuarantineDecision, caller: Caller) -> Result:
        """The batch or, if it is judged again, the new one: by its judge as offered today."""
        store, who, reason, number = self._store, caller.name, decision.reason, decision.number
        if decision.kind == "reject":
            return reject(store, batch, who=who, reason=reason, number=number)
        if decision.kind == "release":
            result = release(store, batch, who=who, reason=reason, number=number)
            if decision.resume and result.status == "incomplete" and may_run(result.decisions):
                with suppress(ConflictError):  # Someone else has resumed it.
                    self.resume(batch, Resumption(), caller)
            return result_of(store, batch)
        offer, budget = self._offer_for(store.batches.setup(batch).tournament), None
        if decision.judge and (offer is None or decision.judge != offer.name):
            offer = self._another_judge(decision.judge, caller)
            budget = offer.ceiling
        mended = Mended(offer.settings, *offer.current_evidence(store), budget) if offer else None
        result = rejudge(store, batch, mended=mended, who=who, reason=reason, number=number)
        store.launches.add(result.batch)
        return result

    def plan_explanation(self, batch: str, asked: ExplanationRequest) -> ExplanationPlan:
        return self._explainer(batch, asked).plan

    def explain(self, batch: str, asked: ExplanationRequest, caller: Caller) -> Explanation:
        """One that takes no call is complete. Any other is `running`, in a process of its own."""
        explainer = self._explainer(batch, asked)
        if not explainer.plan.calls:
            return explainer.run(None, None)
        if self.scheduler.address:
            raise ConflictError(
                "This service calls models only through its cluster, which makes no explanations.\n"
                "Ask for `counts_only`, or run `pairwise explain` where the judge can be reached."
            )
        self._store.explanations.reserve(begun := explainer.begun(), self.scheduler.at_once)
        launch_explanation(self._store, begun, asked.tasks, explainer.plan.budget)
        _log.info("%r asked for an explanation of batch %r.", caller.name, batch)
        return begun

    def ranking(self, batch: str) -> tuple[Result, Revision | None]:
        """A result and, if it has a ranking, that ranking with people's labels."""
        result = result_of(self._store, batch)
        return result, revised_ranking(self._store, result)

    def gate(self, batch: str) -> GateResult:
        """For the gates that the batch froze."""
        return shared_gate(self._store, batch)

    def scorecard(self, batch: str, render: Callable[[Scorecard], T]) -> tuple[T, bool]:
        """What `render` makes of a scorecard, and whether that was whole. Both are kept."""
        return shared_scorecard(self._store, batch, render)

    def _explainer(self, batch: str, asked: ExplanationRequest) -> Explainer:
        check_budget(asked, ceiling := self._ceiling(batch))
        limits = {name: getattr(asked, name) or most for name, most in ceiling}
        with self._planning:
            result = result_of(self._store, batch)
            return Explainer(self._store, result, asked.model_copy(update=limits))

    def _check_room(self, batch: str, asked: Resumption) -> None:
        """Refuse now a budget that would be spent before the first pair."""
        spend, (calls, cost) = self._store.calls.spend(batch), self._store.batches.committed(batch)
        calls, cost = max(calls, spend.calls), max(cost, spend.cost)
        plan = self._store.batches.plan(batch) or self._store.batches.setup(batch).estimate
        checks = sum(item.calls for item in plan.items if item.kind in ("check", "closing_check"))
        if asked.max_calls and asked.max_calls <= calls + checks:
            raise FieldError(
                "max_calls",
                f"Give more than {calls + checks:,}: {calls:,} calls are spent, and checking the "
                f"judge takes {checks:,}.",
            )
        if asked.max_cost and asked.max_cost <= cost:
            raise FieldError("max_cost", f"Give more than the ${cost:,.2f} that is spent.")

    def _another_judge(self, name: str, caller: Caller) -> Offer:
        """Choosing a judge, and spending its budget, takes the role that submits."""
        if not caller.may("operator"):
            raise FieldError("judge", "Only an operator can choose another judge.")
        return offer_named(self.offers, name)

    def _offer_for(self, tournament: Tournament) -> Offer | None:
        return self.offers.get(next(iter(tournament.judges)))

    def _ceiling(self, batch: str) -> Budget:
        """That of the batch's judge or, for one that is not offered, the batch's own budget."""
        tournament = self._store.batches.setup(batch).tournament
        if offer := self._offer_for(tournament):
            return offer.ceiling
        return DEFAULT_CEILING if tournament.budget == Budget() else tournament.budget


@contextmanager
def open_service(
    location: Location, *, judges: Sequence[Path], address: str | None, at_once: int
) -> Iterator[Service]:
    """Offer the judges of these tournament files. `address` is a Ray cluster's Jobs API."""
    offers = read_offers(judges, workers_here=address is None)
    with open_store(location, create=True) as store:
        if address and not store.shared:
            raise InputError(
                "A cluster's nodes cannot reach a SQLite file.\n"
                "With --address, give the PostgreSQL URL that they use as --store."
            )
        yield Service(store, offers, Scheduler(store, address, at_once))
