"""Start and resume batches."""

import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from pairwise.batch.plan.prepare import new_batch_id
from pairwise.calls.controls import OnProgress
from pairwise.launch.attempt import attempt, checked_cluster, refusal
from pairwise.launch.cluster_jobs import start_job
from pairwise.launch.driver_messages import release
from pairwise.launch.enqueue import Source, check_size, prepare_tournament
from pairwise.records.judging.plans import Plan
from pairwise.records.results.batch import Result
from pairwise.records.service.orders import Changes, Order, Submission
from pairwise.store.store import Location, StoreRef, open_store


def run(
    tournament: Source,
    *,
    store: Location = None,
    address: str | None = None,
    fresh: bool = False,
    yes: bool = False,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Result:
    """Run a tournament as a new batch.

    A quarantine or an outage is a result, not an error: look at `status`. `address` joins the Ray
    cluster that this machine is a node of: its head's HOST:PORT, or "auto". `fresh` reuses no
    output or verdict of earlier batches. `yes` allows over 10,000 calls without a budget. Setting
    `stop` ends the run as `incomplete` once the calls in flight are stored.
    """
    prepared = prepare_tournament(tournament, store, fresh, workers_here=not address)
    check_size(prepared.setup, yes)
    with checked_cluster(address, prepared.setup.tournament):
        with open_store(store, create=True) as opened:
            batch = prepared.freeze(opened)
        del prepared
        return attempt(batch, Changes(), store, checked=True, progress=progress, stop=stop)


def submit(tournament: Source, *, address: str, fresh: bool = False, yes: bool = False) -> str:
    """Start a batch as a job on a Ray cluster, and return its id once the driver holds it.

    `address` is the URL of the cluster's Jobs API. What the tournament's files hold is sent, and
    nothing else: the keys and the store come from the environment of the cluster's nodes.
    """
    with tempfile.TemporaryDirectory() as empty:
        prepared = prepare_tournament(
            tournament, Path(empty, "store.db"), fresh, workers_here=False
        )
    check_size(prepared.setup, yes)
    inputs, baselines = prepared.inputs, prepared.setup.baselines
    sent = Submission(inputs=inputs, baselines=baselines, fresh=fresh)
    batch = new_batch_id(inputs.tournament.name)
    start_job(Order(release=release(), batch=batch, on_cluster=True, submission=sent), address)
    return batch


def dry_run(
    tournament: Source, *, store: Location = None, address: str | None = None, fresh: bool = False
) -> Plan:
    """Check everything and estimate calls, tokens and cost. Calls nobody and stores nothing."""
    prepared = prepare_tournament(tournament, store, fresh, workers_here=not address)
    with checked_cluster(address, prepared.setup.tournament):
        return prepared.preview()


def resume(
    batch: str,
    *,
    store: Location = None,
    address: str | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    exclude: Sequence[str] = (),
    accept_failures: bool = False,
    reason: str | None = None,
    who: str | None = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Result:
    """Go on with an incomplete batch, from its frozen inputs. One that has ended is returned.

    The limits replace those of the tournament file, and count what is already spent. Excluding
    candidates or accepting failures takes a `reason`, which stays on record with `who`.
    """
    changes = changes_from(max_calls, max_cost, concurrency, exclude, accept_failures, reason, who)
    return attempt(batch, changes, store, address=address, progress=progress, stop=stop)


def cancel(batch: str, *, store: StoreRef = None) -> bool:
    """Ask a batch's driver, wherever it runs, to stop. False if the batch is not under way."""
    with open_store(store) as opened:
        return opened.batches.request_stop(opened.batches.find(batch))


def changes_from(
    max_calls: int | None,
    max_cost: float | None,
    concurrency: int | None,
    exclude: Sequence[str],
    accept_failures: bool,
    reason: str | None,
    who: str | None,
) -> Changes:
    """The options of a resume, as one value that can travel."""
    try:
        return Changes(
            max_calls=max_calls,
            max_cost=max_cost,
            concurrency=concurrency,
            exclude=tuple(exclude),
            accept_failures=accept_failures,
            reason=reason,
            who=who,
        )
    except ValidationError as error:
        raise refusal(error) from None
