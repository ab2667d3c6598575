"""Get every output of the candidates that pairwise runs: from an earlier batch, or by running."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pairwise.batch.attempt import Attempt
from pairwise.batch.outputs.verify import screened
from pairwise.calls.billing import Billing
from pairwise.calls.budget import Charge
from pairwise.calls.dispatch import Dispatcher, Job
from pairwise.calls.pacing import Pacer
from pairwise.candidates.model import Prompter, output_of
from pairwise.errors import StoppedError
from pairwise.providers.prices import BYTES_PER_TOKEN, size_of
from pairwise.records.base import digest
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.pairs import Failure
from pairwise.records.judging.plans import PlanItem
from pairwise.records.settings.candidates import CommandCandidate, LiveCandidate, ModelCandidate
from pairwise.records.settings.models import Prompt, Usage
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.store import Store

if TYPE_CHECKING:
    from pairwise.workers.workers import Workers

TYPICAL_TOKENS = 400
"""For estimates: the length of an output that does not exist yet."""
_WORKER_RETRIES = 2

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
                cost - billing.worst_cost(prompter.prompt(task, trial))
                for task, trial in self.units
                if (cost := paid.get((task.id, trial)))
            ]
            billing.allow_for(max(overruns, default=None))

    def estimate(self, units: list[Unit]) -> tuple[PlanItem, Iterator[StoredOutput]]:
        """What running on `units` takes, and outputs of a typical size to plan with."""
        tokens, usage, cost = TYPICAL_TOKENS, Usage(), None
        if self._model and isinstance(self.candidate, ModelCandidate):
            prompter, billing = self._model
            tokens = min(tokens, self.candidate.max_output_tokens)
            size = sum(size_of(prompter.prompt(*unit)) for unit in units)
            usage = Usage(input_tokens=size // BYTES_PER_TOKEN, output_tokens=tokens * len(units))
            each = billing.likely_cost(usage.input_tokens // max(len(units), 1), tokens)
            cost = None if each is None else each * len(units)
        name, text = self.candidate.name, "?" * tokens * BYTES_PER_TOKEN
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
        self, units: list[Unit], workers: "Workers", attempt: Attempt, *, last_try: bool
    ) -> None:
        """Run the candidate, storing outputs as they arrive.

        Those that an outage withholds are left to a resume or, on the `last_try`, done without.
        """
        candidate, controls = self.candidate, attempt.controls
        owner, lost = f'Candidate "{candidate.name}"', None
        retries = _WORKER_RETRIES if isinstance(candidate, CommandCandidate) else candidate.retries
        controls.meter.begin(f"Running {candidate.name}", len(units), "outputs")
        with workers.for_candidate(candidate, self._inputs.folders) as pool:
            pacer = Pacer.of(candidate) if isinstance(candidate, ModelCandidate) else None
            dispatcher: Dispatcher[Unit] = Dispatcher(pool, owner, retries, controls, pacer)
            for attempts in dispatcher.stream(map(self._job, units), try_all=last_try):
                arrived, failed = [], []
                for job, result in attempts:
                    output, cost = self._settle(job, result, attempt)
                    if output:
                        arrived.append(self._stored(job.item, output))
                    elif isinstance(failure := result.answer, Failure):
                        failed.append(cost)
                        again = dispatcher.retry(job, failure, result.remedy, result.wait)
                        lost = lost if again else failure
                attempt.store.outputs.add(attempt.lease, arrived)
                attempt.store.outputs.add_failed(attempt.lease, failed)
                controls.meter.advance(len(arrived))
        if lost and not last_try:
            raise StoppedError(
                f"{owner} could not be reached for every task: {lost.detail}\n"
                "Resume to try again, or with --accept-failures to go on without those tasks."
            )

    def _job(self, unit: Unit) -> Job[Unit]:
        if not self._model:
            return Job(unit, unit)
        prompter, billing = self._model
        prompt = prompter.prompt(*unit)
        worst = Charge(cost=billing.worst_cost(prompt))
        return Job(unit, prompt, worst, billing.likely_tokens(prompt), unit[0].id)

    def _settle(
        self, job: Job[Unit], result: Output | Exchange, attempt: Attempt
    ) -> tuple[Output | None, float | None]:
        """The output, if the call gave one, and what the call cost."""
        charge, output = Charge(), result if isinstance(result, Output) else None
        cost: float | None = 0
        if self._model and isinstance(result, Exchange) and isinstance(job.payload, Prompt):
            _, cost, charge = self._model[1].bill(job.payload, result, job.worst)
            output = output_of(result, *job.item, cost)
        attempt.controls.ledger.settle(job.worst, charge)
        attempt.controls.meter.cost += cost or 0
        return output, cost

    def _stored(self, unit: Unit, output: Output) -> StoredOutput:
        key = None if output.crash else self._key(unit)  # Only successes are reused.
        stored = screened(self.candidate.name, output, self._inputs.tournament, key)
        return stored._replace(paid=output.cost or 0) if self._model else stored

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


def produce_outputs(attempt: Attempt, workers: "Workers") -> None:
    """Store the outputs that the batch still lacks."""
    store, live = attempt.store, producers(attempt.inputs)
    stored = list(store.outputs.of(attempt.lease.batch)) if live else []
    for producer in live:
        name = producer.candidate.name
        units = without(producer.units, name, stored) if name in attempt.names else []
        reused = [] if attempt.setup.fresh else producer.reused(units, store)
        store.outputs.add(attempt.lease, reused)
        if units := without(units, name, reused):
            producer.allow_for(stored)
            tried = any(item.candidate == name for item in stored)
            producer.run(units, workers, attempt, last_try=attempt.accepts_failures and tried)
