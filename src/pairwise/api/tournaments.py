"""Start and resume batches."""

import os
import tempfile
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pairwise.api.cluster import start_job
from pairwise.batch.plan.preflight import preflight
from pairwise.batch.plan.prepare import Prepared, new_batch_id, prepare
from pairwise.calls.controls import OnProgress
from pairwise.errors import InputError
from pairwise.launch.attempt import attempt, changes_from, checked_cluster
from pairwise.launch.driver_messages import release
from pairwise.readers.formats.files import as_path
from pairwise.readers.inputs.baselines import read_baselines
from pairwise.readers.inputs.tournament import dotted, load_inputs, locate
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.plans import Plan, Setup
from pairwise.records.results.batch import Result
from pairwise.records.service.orders import Changes, Order, Submission
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import BaselineFile
from pairwise.store.store import Location, open_store

MAX_UNCONFIRMED_CALLS = 10_000
_WANTED = "a tournament file that names the tables, or a `Tournament`"

Source = str | os.PathLike[str] | Tournament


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
    prepared = _prepare(tournament, store, fresh, workers_here=not address)
    _confirm(prepared.setup, yes)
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
        prepared = _prepare(tournament, Path(empty, "store.db"), fresh, workers_here=False)
    _confirm(prepared.setup, yes)
    inputs, baselines = prepared.inputs, prepared.setup.baselines
    sent = Submission(inputs=inputs, baselines=baselines, fresh=fresh)
    batch = new_batch_id(inputs.tournament.name)
    start_job(Order(release=release(), batch=batch, on_cluster=True, submission=sent), address)
    return batch


def enqueue(
    tournament: Source | Inputs,
    *,
    store: Location = None,
    fresh: bool = False,
    yes: bool = False,
    batch: str | None = None,
    baselines: BaselineFile | None = None,
    for_cluster: bool = False,
) -> str:
    """Check a tournament, freeze it as a `queued` batch and return the id, which may be chosen.

    For `Inputs` no file is read, and `baselines` stands in for the baseline file. `for_cluster`
    demands no keys or programs on this machine: the driver looks for them on the nodes.
    """
    prepared = _prepare(tournament, store, fresh, baselines, workers_here=not for_cluster)
    _confirm(prepared.setup, yes)
    with open_store(store, create=True) as opened:
        return prepared.freeze(opened, batch)


def dry_run(
    tournament: Source, *, store: Location = None, address: str | None = None, fresh: bool = False
) -> Plan:
    """Check everything and estimate calls, tokens and cost. Calls nobody and stores nothing."""
    prepared = _prepare(tournament, store, fresh, workers_here=not address)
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


def _prepare(
    source: Source | Inputs,
    location: Location,
    fresh: bool,
    baselines: BaselineFile | None = None,
    *,
    workers_here: bool,
) -> Prepared:
    path = None if isinstance(source, Tournament | Inputs) else as_path(source, _WANTED)
    if isinstance(source, Inputs):
        inputs = source
    else:
        inputs = load_inputs(source if isinstance(source, Tournament) else Path(source))
        if file := inputs.tournament.calibration.baseline:
            baselines = read_baselines((path.parent if path else Path()) / file)
    preflight(inputs, partial(locate, path) if path else dotted, workers_here=workers_here)
    with open_store(location) as store:
        return prepare(inputs, baselines, store, fresh, str(path.absolute()) if path else None)


def _confirm(setup: Setup, yes: bool) -> None:
    plan, budget = setup.estimate, setup.tournament.budget
    calls = sum(item.calls for item in plan.items)
    if calls > MAX_UNCONFIRMED_CALLS and not (yes or budget.max_calls or budget.max_cost):
        cost = f" (about ${plan.cost:,.2f})" if plan.cost else ""
        raise InputError(
            f"This batch would make {calls:,} calls{cost}, and has no budget.\n"
            "Set `budget: {max_calls: ...}` for a sparse schedule that fits, or pass --yes."
        )
