"""Start and resume batches."""

import os
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pairwise.api.notebook import attended
from pairwise.api.result_views import remember
from pairwise.batch.outputs.functions import forget_functions, keep_functions
from pairwise.batch.plan.prepare import Prepared, new_batch_id
from pairwise.calls.controls import OnProgress
from pairwise.calls.jobs.waiting import cancel_jobs
from pairwise.launch.attempt import attempt, checked_cluster, refusal
from pairwise.launch.driver_messages import release
from pairwise.launch.enqueue import Source, check_size, prepare_tournament
from pairwise.readers.formats.memory import Table
from pairwise.readers.inputs.sheet_tournament import functions_in, is_sheet, read_sheet
from pairwise.records.judging.plans import Plan
from pairwise.records.results.batch import Result
from pairwise.records.service.driver_orders import Changes, Order, Submission
from pairwise.records.settings.candidates import Functions
from pairwise.records.settings.judges import Judge
from pairwise.records.settings.tournament import StopRule
from pairwise.store.store import Location, StoreRef, open_store
from pairwise.writers.sheet_tournament import save_tournament

_Candidate = str | Callable[[str], object] | Mapping[str, Any]
Candidates = Sequence[_Candidate] | Mapping[str, _Candidate]
"""Columns, functions, or dicts of a candidate's keys. A mapping gives their names."""


def run(
    tournament: Source | Table,
    *,
    candidates: Candidates | None = None,
    judge: str | Mapping[str, Any] | Judge | None = None,
    save: str | os.PathLike[str] | None = None,
    label: str | None = None,
    store: Location = None,
    address: str | None = None,
    fresh: bool = False,
    yes: bool = False,
    wait: bool = True,
    progress: OnProgress | None = None,
    stop: threading.Event | StopRule | None = None,
    stop_rule: str | None = None,
    **settings: Any,
) -> Result:
    """Run a tournament as a new batch.

    `tournament` is a tournament file, or a table with a row for each question: a file, a Polars or
    pandas frame, or a list of dicts. A table needs `candidates`, the incumbent first, and a `judge`
    such as "openai:MODEL". A candidate is a column, or a function from the prompt to an output,
    plain or async. `settings` are `columns`, `missing`, `base_url`, `api_key_env`, `rubric`,
    `delivery`, `max_calls`, `max_cost`, and any key of a tournament file. `save` writes that file.
    `label` is a note to know the batch by.

    A quarantine or an outage is a result, not an error: look at `status`. `address` joins the Ray
    cluster that this machine is a node of: its head's HOST:PORT, or "auto". `fresh` reuses no
    output or verdict of earlier batches. `yes` allows over 10,000 calls without a budget. Setting
    `stop` ends the run as `incomplete` once the calls in flight are stored. Without `wait`, so
    does a provider job that is running; `resume` collects it.

    With a table, `stop="when_decided"` is the tournament file's key of that name. `stop_rule` says
    the same where `stop` is an event.
    """
    if isinstance(stop, str):
        stop, stop_rule = None, stop
    settings |= {"candidates": candidates, "judge": judge, "save": save, "stop": stop_rule}
    prepared, functions = _prepare(tournament, settings, store, fresh, address, label)
    check_size(prepared.setup, yes)
    with checked_cluster(address, prepared.setup.tournament):
        with open_store(store, create=True) as opened:
            batch = prepared.freeze(opened)
        del prepared
        return _drive(batch, functions, Changes(wait=wait), store, progress, stop, checked=True)


def submit(
    tournament: Source,
    *,
    address: str,
    fresh: bool = False,
    yes: bool = False,
    label: str | None = None,
) -> str:
    """Start a batch as a job on a Ray cluster, and return its id once the driver holds it.

    `address` is the URL of the cluster's Jobs API. What the tournament's files hold is sent, and
    nothing else: the keys and the store come from the environment of the cluster's nodes.
    """
    from pairwise.launch.cluster_jobs import start_job  # It brings httpx, which `run` can spare.

    with tempfile.TemporaryDirectory() as empty:
        prepared = prepare_tournament(
            tournament, Path(empty, "store.db"), fresh, workers_here=False, label=label
        )
    check_size(prepared.setup, yes)
    inputs, baselines = prepared.inputs, prepared.setup.baselines
    sent = Submission(inputs=inputs, baselines=baselines, fresh=fresh)
    batch = new_batch_id(inputs.tournament.name)
    start_job(Order(release=release(), batch=batch, on_cluster=True, submission=sent), address)
    return batch


def dry_run(
    tournament: Source | Table,
    *,
    candidates: Candidates | None = None,
    judge: str | Mapping[str, Any] | Judge | None = None,
    save: str | os.PathLike[str] | None = None,
    label: str | None = None,
    store: Location = None,
    address: str | None = None,
    fresh: bool = False,
    **settings: Any,
) -> Plan:
    """Check all that `run` would, and estimate calls, tokens and cost. Calls nobody."""
    settings |= {"candidates": candidates, "judge": judge, "save": save}
    prepared, _ = _prepare(tournament, settings, store, fresh, address, label)
    with checked_cluster(address, prepared.setup.tournament):
        return prepared.preview()


def resume(
    batch: str,
    *,
    candidates: Candidates = (),
    store: Location = None,
    address: str | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    exclude: Sequence[str] = (),
    accept_failures: bool = False,
    reason: str | None = None,
    who: str | None = None,
    wait: bool = True,
    abandon_jobs: bool = False,
    to_end: bool | None = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Result:
    """Go on with an incomplete batch, from its frozen inputs. One that has ended is returned.

    The limits replace those of the tournament file, and count what is already spent. Excluding
    candidates or accepting failures takes a `reason`, which stays on record with `who`.
    `candidates` gives a batch its functions again, in another process than the one that began it.
    Without `wait`, it returns while provider jobs are running. `abandon_jobs` gives up those that
    are open, and pays for their requests again.

    A batch that stopped early goes on to its last task, unless `to_end` or `wait` is False. With
    `to_end`, it does so in any case, and so does one that has not stopped yet.
    """
    changes = changes_from(max_calls, max_cost, concurrency, exclude, accept_failures, reason, who)
    changes = changes.model_copy(
        update={"wait": wait, "abandon_jobs": abandon_jobs, "to_end": to_end}
    )
    return _drive(batch, functions_in(candidates), changes, store, progress, stop, address=address)


def cancel(batch: str, *, store: StoreRef = None) -> bool:
    """Ask a batch's driver, wherever it runs, to stop, and cancel its provider jobs.

    False if the batch has neither.
    """
    with open_store(store) as opened:
        batch = opened.batches.find(batch)
        return opened.batches.request_stop(batch) | bool(cancel_jobs(opened, batch))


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


def _prepare(
    source: Any,
    settings: Mapping[str, Any],
    store: Location,
    fresh: bool,
    address: str | None,
    label: str | None,
) -> tuple[Prepared, Functions]:
    prepare = partial(prepare_tournament, workers_here=not address, label=label)
    given = {key: value for key, value in settings.items() if value is not None}
    if not is_sheet(source, given):
        return prepare(source, store, fresh), {}
    save = given.pop("save", None)
    sheet = read_sheet(source, given)
    prepared = prepare(sheet, store, fresh)
    if save:
        save_tournament(sheet.inputs.tournament, save)
    return prepared, sheet.functions


def _drive(
    batch: str,
    functions: Functions,
    changes: Changes,
    store: Location,
    progress: OnProgress | None,
    stop: threading.Event | None,
    **how: Any,
) -> Result:
    if functions:
        with open_store(store) as opened:
            batch = opened.batches.find(batch)
            keep_functions(batch, opened, functions)
    with attended(progress, stop) as (progress, stop):
        result = attempt(batch, changes, store, progress=progress, stop=stop, **how)
        if result.status != "incomplete":
            forget_functions(result)
        return remember(result, store)
