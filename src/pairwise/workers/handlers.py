"""What a worker does with a job, for each kind of job. These run inside the actor.

Each imports what it needs when it is called, since a worker's start-up is part of every run.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pairwise.errors import InputError, PairwiseError
from pairwise.records.judging.calls import Exchange
from pairwise.records.settings.models import Model
from pairwise.records.settings.sign_in import SignIn
from pairwise.workers import requirements
from pairwise.workers.cluster.local_ray import user_environment
from pairwise.workers.worker import ClosingHandler, Handler

if TYPE_CHECKING:
    from pairwise.records.inputs.tasks import Files, Output, Task
    from pairwise.records.settings.candidates import CommandCandidate, HttpCandidate
    from pairwise.records.settings.verifiers import CommandVerifier, Finding


def model_handler(model: Model) -> Handler:
    """A Prompt in, an Exchange out."""
    if model.provider == "local":
        from pairwise.providers.local.queue import LocalQueue

        return LocalQueue(model).complete
    from pairwise.providers.hosted import HostedModel

    hosted = HostedModel(model, _environment_for(model))
    return ClosingHandler(hosted.complete, hosted.close)


def candidate_handler(
    candidate: "CommandCandidate | HttpCandidate", folders: Mapping[str, "Files"]
) -> Handler:
    """A task and trial in, an Output out."""
    if isinstance(candidate, SignIn):
        return endpoint_handler(candidate)
    from pairwise.candidates.command import run_command

    environ = user_environment()

    async def handle(job: tuple["Task", int]) -> "Output | Exchange":
        try:
            return await run_command(candidate, *job, folders, environ)
        except PairwiseError as error:
            return Exchange.stopped(str(error))

    return handle


def endpoint_handler(candidate: "HttpCandidate") -> Handler:
    from pairwise.candidates.endpoint import call_endpoint
    from pairwise.providers.hosted import open_client
    from pairwise.providers.sign_in import Signer

    signer = Signer(candidate, _environment_for(candidate))
    client = open_client(candidate.concurrency)

    async def handle(job: tuple["Task", int]) -> "Output | Exchange":
        return await call_endpoint(candidate, *job, client, signer)

    return ClosingHandler(handle, client.aclose)


def verifier_handler(folders: Mapping[str, "Files"]) -> Handler:
    """A command verifier, a task and an output in, a Finding out."""
    from pairwise.verifiers.command import run_verifier

    environ = user_environment()

    async def handle(job: tuple["CommandVerifier", "Task", "Output"]) -> "Finding":
        return await run_verifier(*job, folders, environ)

    return handle


def _environment_for(settings: SignIn) -> dict[str, str]:
    """A node that joins late has passed no check, and its 401s would stop the whole batch."""
    environ = user_environment()
    try:
        requirements.server(settings, environ)
    except InputError as error:
        raise InputError(f"On a worker's node, {error}") from None
    return environ
