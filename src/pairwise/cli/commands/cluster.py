"""`pairwise submit`, and the commands that follow a submitted batch."""

import os
import signal
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pairwise.cli.commands.run import FreshOption, LabelOption, YesOption
from pairwise.cli.commands.show import EXIT_CODES
from pairwise.cli.terminal.console import JsonOption, StoreOption, emit, err, print_json, say
from pairwise.cli.terminal.jobs import show_started, show_submitted
from pairwise.cli.terminal.logs import showing_events

if TYPE_CHECKING:
    from pairwise.records.results.batch import Result

commands = typer.Typer()

_ADDRESS = typer.Option(metavar="URL", help="The Ray cluster's Jobs API, usually on port 8265.")
Batch = Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")]


@commands.command()
def submit(
    address: Annotated[str, _ADDRESS],
    file: Annotated[Path, typer.Argument(help="The tournament file.")] = Path("tournament.yaml"),
    label: LabelOption = None,
    fresh: FreshOption = False,
    yes: YesOption = False,
    store: Annotated[str | None, typer.Option(hidden=True)] = None,
    as_json: JsonOption = False,
) -> None:
    """Start a batch as a job on a Ray cluster, and print its id.

    The keys and the store (PAIRWISE_STORE, a PostgreSQL URL) come from the nodes' environment.
    """
    from pairwise.api import cluster, tournaments

    if store:  # Every other command takes it, so it gets an answer and not a usage error.
        cluster.check_store(store)
        err.print("`--store` is not sent: the batch goes to the head's PAIRWISE_STORE.")
    batch = tournaments.submit(file, address=address, fresh=fresh, yes=yes, label=label)
    show_started(batch, address, as_json)


@commands.command()
def status(
    batch: Batch = "latest",
    address: Annotated[str | None, _ADDRESS] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a batch's provider jobs, and when their results expire.

    With --address, show a submitted batch's progress or result, without the store.
    """
    from pairwise.api import cluster

    if not address:
        raise typer.Exit(EXIT_CODES[_show_jobs(batch, store, as_json).status])
    found = cluster.status(batch, address=address)
    show_submitted(found, address, as_json)
    raise typer.Exit(EXIT_CODES[found.status])


@commands.command()
def logs(
    address: Annotated[str, _ADDRESS],
    batch: Batch = "latest",
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep printing until the job ends.")
    ] = False,
) -> None:
    """Print the log of every attempt at a submitted batch."""
    from pairwise.api import cluster

    for line in cluster.logs(batch, address=address, follow=follow):
        say(line)


@commands.command()
def cancel(
    batch: Batch,
    address: Annotated[str | None, _ADDRESS] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop a batch, wherever it runs, and cancel its provider jobs. It can be resumed.

    With --address this goes through the cluster, and waits. Without, it goes through the store.
    """
    from pairwise.api import cluster, results, tournaments

    if address:
        show_submitted(cluster.cancel_job(batch, address=address), address, as_json)
        return
    batch = results.show(batch, store=store).batch
    asked = tournaments.cancel(batch, store=store)
    result = results.show(batch, store=store)
    now = result.status
    if as_json:
        print_json({"batch": batch, "status": now})
    elif any(job.is_open for job in result.jobs):
        _show_jobs(batch, store, as_json)
    elif asked and now == "running":
        say(f"Batch {batch} stops once the calls in flight are stored.")
    else:
        say(f"Batch {batch} is {now}{'' if asked else ', so there is nothing to stop'}.")


def _show_jobs(batch: str, store: str | None, as_json: bool) -> "Result":
    from pairwise.api.provider_jobs import job_status
    from pairwise.api.stores import store_option
    from pairwise.report.outlines.provider_jobs import status_outline

    result = job_status(batch, store=store)
    emit(result, partial(status_outline, options=store_option(store)), as_json)
    return result


@commands.command(hidden=True)
def drive(order: typer.FileBinaryRead) -> None:
    """Be the driver that `submit` or the service has ordered."""
    stop = threading.Event()

    def wind_down(*_: object) -> None:
        # Ray's SIGKILL follows. Calls that take too long are dropped in time to write a status.
        if not stop.is_set() and (grace := os.environ.get("RAY_JOB_STOP_WAIT_TIME_S")):
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.setitimer(signal.ITIMER_REAL, 0.75 * int(grace))
        stop.set()

    signal.signal(signal.SIGTERM, wind_down)
    from pairwise.api import cluster

    batches = [""]
    with showing_events(lambda: batches[-1]):
        result = cluster.drive(order, stop, batches.append)
    raise typer.Exit(EXIT_CODES[result.status] if result else 2)
