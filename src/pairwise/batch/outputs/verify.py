"""Verifiers at work: the quick ones as an output arrives, and commands on workers."""

from pairwise.batch.attempt import Attempt
from pairwise.calls.caller import Caller, Request
from pairwise.calls.transport import Transports
from pairwise.records.inputs.tasks import Output
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.tournament import Tournament
from pairwise.records.settings.verifiers import CommandVerifier, Finding, SecretsVerifier
from pairwise.store.batches.outputs import StoredOutput
from pairwise.verifiers.secrets import mask_secrets
from pairwise.verifiers.verify import verify


def screened(
    candidate: str, output: Output, tournament: Tournament, reuse_key: str | None = None
) -> StoredOutput:
    """An output fit to be stored: secrets masked, and verified by all but commands."""
    if any(isinstance(verifier, SecretsVerifier) for verifier in tournament.verifiers):
        output = mask_secrets(output)
    return StoredOutput(candidate, output, verify(output, tournament.verifiers), reuse_key)


def verified_outputs(attempt: Attempt, transports: Transports) -> list[StoredOutput]:
    """The batch's outputs, after running each command verifier that has no result yet."""
    stored = list(attempt.store.outputs.of(attempt.lease.batch))
    tasks = {task.id: task for task in attempt.inputs.tasks}
    commands = [v for v in attempt.tournament.verifiers if isinstance(v, CommandVerifier)]
    requests = [
        Request((index, verifier.name), (verifier, tasks[item.output.task_id], item.output))
        for index, item in enumerate(stored)
        for verifier in commands
        if not item.output.crash
        and not any(f.verifier == verifier.name and f.status != "error" for f in item.findings)
    ]
    if not requests:
        return stored

    controls, order = attempt.controls, [verifier.name for verifier in commands]
    controls.meter.begin("Verifying", len(requests), "outputs")
    with transports.for_verifiers(attempt.inputs.folders) as transport:
        for replies in Caller(transport, "A verifier", controls).stream(requests, _read):
            for request, _, found, _, final in replies:
                index, name = request.item
                if final:
                    if isinstance(found, Failure):
                        found = Finding(verifier=name, status="error", evidence=found.detail)
                    stored[index] = _with_finding(stored[index], found, order)
                    controls.meter.advance()
            changed = [stored[reply.request.item[0]] for reply in replies]
            attempt.store.outputs.set_findings(attempt.lease, changed)
    return stored


def _read(_: tuple[int, str], result: Finding | Exchange) -> Finding | Failure:
    found = result.answer if isinstance(result, Exchange) else result
    assert isinstance(found, Finding | Failure)
    return found


def _with_finding(item: StoredOutput, finding: Finding, order: list[str]) -> StoredOutput:
    """In the tournament's order, not that of arrival: the judge's packet must not vary."""
    findings = [*(f for f in item.findings if f.verifier != finding.verifier), finding]
    findings.sort(key=lambda f: order.index(f.verifier) if f.verifier in order else -1)
    return item._replace(findings=tuple(findings))
