"""Get every output of the candidates that pairwise runs: from an earlier batch, or by running."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing

from pairwise.batch.attempt import Attempt
from pairwise.batch.outputs.functions import functions_of
from pairwise.batch.outputs.verify import screened
from pairwise.calls.billing import Bill, Billing
from pairwise.calls.caller import WORKER_RETRIES, Caller, Reply, Request
from pairwise.calls.transport import OnDemand, Transport, Transports
from pairwise.candidates.function import FunctionTransport
from pairwise.candidates.model import Prompter, output_of
from pairwise.errors import StoppedError
from pairwise.providers.prices import BYTES_PER_TOKEN, size_of
from pairwise.records.base import digest
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.jobs import Owner
from pairwise.records.judging.pairs import Failure
from pairwise.records.judging.plans import PlanItem
from pairwise.records.settings.candidates import (
    CommandCandidate,
    FunctionCandidate,
    HttpCandidate,
    LiveCandidate,
    ModelCandidate,
)
from pairwise.records.settings.models import Usage
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.store import Store

TYPICAL_TOKENS = 400
"""For estimates: the length of an output that does not exist yet."""

Unit = tuple[Task, int]


class Producer:
    """For one candidate."""

    def __init__(self, candidate: LiveCandidate, inputs: Inputs) -> None:
        self.candidate, self._inputs = candidate, inputs
        self.units = [(task, n) for task in inputs.tasks for n in range(inputs.tournament.trials)]
        self._model: tuple[Prompter, Billing] | None = None
        self._identity: object = None
        if isinstance(candidate, ModelCandidate):
            self._model = Prompter(candidate, inputs.tournament), Billing(candidate)
            self._identity = self._model[0].identity
        elif candidate.version is not None:
            # Files count too, so that an edit without a new version cannot serve stale outputs.
            files = candidate.files if isinstance(candidate, CommandCandidate) else ()
            settings = candidate.model_dump(mode="json", exclude={"concurrency", "family"})
            self._identity = settings, [self._folder(entry) for entry in files]

    def reused(self, units: list[Unit], store: Store) -> list[StoredOutput]:
        """Outputs that an earlier batch got for the same settings, task and trial."""
        if self._identity is None:
            return []
        found = store.outputs.reusable([self._key(unit) or "" for unit in units])
        tournament, name = self._inputs.tournament, self.candidate.name
        return [screened(name, output, tournament, key) for key, output in found.items()]

    def allow_for(self, stored: list[StoredOutput]) -> None:
        """Reserve more for each call if an earlier attempt's cost more than was reserved."""
        if self._model:
            (prompter, billing), name = self._model, self.candidate.name
            paid = {
                (s.output.task_id, s.output.trial): s.paid for s in stored if s.candidate == name
            }
            overruns = [
                cost - billing.worst_cost(size_of(prompter.prompt(task, trial)))
                for task, trial in self.units
                if (cost := paid.get((task.id, trial)))
            ]
            billing.allow_for(max(overruns, default=None))

    def estimate(self, units: list[Unit]) -> tuple[PlanItem, Iterator[StoredOutput]]:
        """What running on `units` takes, and outputs of a typical size to plan with."""
        tokens, usage, cost = TYPICAL_TOKENS, Usage(), None
        if self._model and isinstance(self.candidate, ModelCandidate):
            prompter, billing = self._model[0], Billing.as_delivered(self.candidate)
            tokens = min(tokens, self.candidate.max_output_tokens)
            size = sum(size_of(prompter.prompt(*unit)) for unit in units)
            usage = Usage(input_tokens=size // BYTES_PER_TOKEN, output_tokens=tokens * len(units))
            each = billing.likely_cost(usage.input_tokens // max(len(units), 1), tokens)
            cost = None if each is None else each * len(units)
        name = self.candidate.name
        text = name.ljust(tokens * BYTES_PER_TOKEN, "?")  # Identical outputs would cost nothing.
        item = PlanItem(
            by=name,
            kind="outputs",
            what="outputs",
            calls=len(units),
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost=cost,
        )
        outputs = (Output(task_id=task.id, trial=trial, text=text) for task, trial in units)
        return item, (StoredOutput(name, output, ()) for output in outputs)

    def run(
        self, units: list[Unit], transports: Transports, attempt: Attempt, *, last_try: bool
    ) -> None:
        """Run the candidate, storing outputs as they arrive.

        Those that an outage withholds are left to a resume or, on the `last_try`, done without.
        """
        candidate, controls = self.candidate, attempt.controls
        owner, lost = Owner("candidate", candidate.name), None
        retries = (
            candidate.retries
            if isinstance(candidate, HttpCandidate | ModelCandidate)
            else WORKER_RETRIES
        )
        controls.meter.begin(f"Running {candidate.name}", len(units), "outputs")
        # One live call first, since a job shows a bad parameter only when it has ended.
        jobs = attempt.jobs.callers.get(owner)
        live = len(units) if jobs is None else int(not jobs.transport.tracker.jobs)
        if live:
            with self._transport(transports, attempt) as transport:
                billing = self._model and self._model[1]
                caller = Caller(transport, str(owner), controls, retries, billing)
                requests = map(self._request, units[:live])
                lost = self._store(caller.stream(requests, self._read, try_all=last_try), attempt)
        if jobs and (last_try or not lost):
            self._store(jobs.stream(map(self._request, units[live:]), self._read), attempt)
        elif lost and not last_try:
            raise unreachable(owner, lost)

    def _store(
        self, streamed: Iterator[list[Reply[Unit, Output]]], attempt: Attempt
    ) -> Failure | None:
        """Gives the last failure that is not tried again."""
        lost = None
        for replies in streamed:
            arrived, failed = [], []
            for reply in replies:
                if isinstance(reply.answer, Failure):
                    failed.append(reply.bill.cost)
                    lost = reply.answer if reply.final else lost
                else:
                    arrived.append(self._stored(reply.request.item, reply.answer, reply.bill))
            attempt.store.outputs.add(attempt.lease, arrived)
            attempt.store.outputs.add_failed(attempt.lease, failed)
            attempt.controls.meter.advance(len(arrived))
        return lost

    def _transport(
        self, transports: Transports, attempt: Attempt
    ) -> AbstractContextManager[Transport]:
        candidate = self.candidate
        if not isinstance(candidate, FunctionCandidate):
            return transports.for_candidate(candidate, self._inputs.folders)
        function = functions_of(attempt.lease.batch, attempt.store)[candidate.name]
        return closing(FunctionTransport(candidate, function))

    def _request(self, unit: Unit) -> Request[Unit]:
        task, trial = unit
        if not self._model:
            return Request(unit, unit, f"{trial}:{task.id}")
        return Request(unit, self._model[0].prompt(task, trial), f"{trial}:{task.id}", task.id)

    def _read(self, unit: Unit, result: Output | Exchange) -> Output | Failure:
        if isinstance(result, Output):
            return result
        answer = (output_of(result, *unit) if self._model else None) or result.answer
        assert isinstance(answer, Output | Failure)
        return answer

    def _stored(self, unit: Unit, output: Output, bill: Bill) -> StoredOutput:
        key = None if output.crash else self._key(unit)  # Only successes are reused.
        cost = bill.cost
        if self._model and self._model[1].model.delivery != "live":
            # The discount and the wait are the tournament's, and say nothing of the candidate.
            full_price = self._model[1].full_price(bill.usage)
            output = output.model_copy(update={"cost": full_price, "seconds": None})
        elif self._model:
            output = output.model_copy(update={"cost": cost})
        stored = screened(self.candidate.name, output, self._inputs.tournament, key)
        return stored._replace(paid=cost or 0) if self._model else stored

    def _key(self, unit: Unit) -> str | None:
        if self._identity is None:
            return None
        task, trial = unit
        asked = task.model_dump(mode="json", exclude={"reference"}, exclude_defaults=True)
        return digest(self._identity, asked, self._folder(task.workspace), trial)

    def _folder(self, path: str | None) -> dict[str, str]:
        files = self._inputs.folders.get(path or "", {})
        return {name: digest(file.model_dump_json()) for name, file in files.items()}


def producers(inputs: Inputs) -> list[Producer]:
    candidates = inputs.tournament.candidates
    return [Producer(c, inputs) for c in candidates if isinstance(c, LiveCandidate)]


def without(units: list[Unit], name: str, stored: list[StoredOutput]) -> list[Unit]:
    """The units for which a candidate has no output yet."""
    have = {(item.output.task_id, item.output.trial) for item in stored if item.candidate == name}
    return [(task, trial) for task, trial in units if (task.id, trial) not in have]


def unreachable(owner: Owner, failure: Failure) -> StoppedError:
    return StoppedError(
        f"{owner} could not be reached for every task: {failure.detail}\n"
        "Resume to try again, or with --accept-failures to go on without those tasks."
    )


def produce_outputs(attempt: Attempt, transports: OnDemand) -> None:
    """Store the outputs that the batch still lacks."""
    store, live = attempt.store, producers(attempt.inputs)
    last_tries: dict[str, bool] = {}

    def produce() -> bool:
        stored = list(store.outputs.of(attempt.lease.batch)) if live else []
        for producer in live:
            name = producer.candidate.name
            tried = attempt.accepts_failures and any(item.candidate == name for item in stored)
            last_try = last_tries.setdefault(name, tried)
            units = without(producer.units, name, stored) if name in attempt.names else []
            jobs = attempt.jobs.callers.get(Owner("candidate", name))
            paid_for = jobs and jobs.transport.unread_jobs()
            reused = [] if attempt.setup.fresh or paid_for else producer.reused(units, store)
            store.outputs.add_reused(attempt.lease, reused)
            if units := without(units, name, reused):
                producer.allow_for(stored)
                producer.run(units, transports, attempt, last_try=last_try)
        return True

    attempt.jobs.until_answered(produce, transports.release)
    for owner, caller in attempt.jobs.callers.items():
        if owner.role == "candidate" and caller.given_up and not last_tries[owner.name]:
            raise unreachable(owner, caller.given_up)
