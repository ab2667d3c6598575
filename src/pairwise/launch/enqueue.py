"""Check a tournament, and store it as a batch that waits for a driver."""

import os
from functools import partial
from pathlib import Path

from pairwise.batch.plan.preflight import preflight
from pairwise.batch.plan.prepare import Prepared, prepare
from pairwise.errors import InputError
from pairwise.processes.git import commit_of
from pairwise.readers.formats.files import as_path
from pairwise.readers.formats.yaml_files import locate
from pairwise.readers.inputs.baselines import read_baselines
from pairwise.readers.inputs.sheet_tournament import Sheet
from pairwise.readers.inputs.tournament import dotted, load_inputs
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.plans import Setup
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import BaselineFile
from pairwise.store.store import Location, open_store

MAX_UNCONFIRMED_CALLS = 10_000
MAX_LABEL = 200
_WANTED = "a tournament file that names the tables, or a `Tournament`"

Source = str | os.PathLike[str] | Tournament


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
    prepared = prepare_tournament(tournament, store, fresh, baselines, workers_here=not for_cluster)
    check_size(prepared.setup, yes)
    with open_store(store, create=True) as opened:
        return prepared.freeze(opened, batch)


def prepare_tournament(
    source: Source | Sheet | Inputs,
    location: Location,
    fresh: bool,
    baselines: BaselineFile | None = None,
    *,
    workers_here: bool,
    label: str | None = None,
) -> Prepared:
    if label is not None and not (isinstance(label, str) and len(label) <= MAX_LABEL):
        raise InputError(f"--label must be text of at most {MAX_LABEL} characters.\nShorten it.")
    path = None if isinstance(source, Tournament | Sheet | Inputs) else as_path(source, _WANTED)
    if isinstance(source, Inputs):
        inputs = source
    else:
        if isinstance(source, Sheet):
            inputs = source.inputs
        else:
            inputs = load_inputs(source if isinstance(source, Tournament) else Path(source))
        folder = path.parent if path else Path()
        inputs = inputs.model_copy(update={"commit": commit_of(folder), "label": label or None})
        if file := inputs.tournament.calibration.baseline:
            baselines = read_baselines(folder / file)
    preflight(inputs, partial(locate, path) if path else dotted, workers_here=workers_here)
    with open_store(location) as store:
        return prepare(inputs, baselines, store, fresh, str(path.absolute()) if path else None)


def check_size(setup: Setup, yes: bool) -> None:
    plan, budget = setup.estimate, setup.tournament.budget
    calls = sum(item.calls for item in plan.items)
    if calls > MAX_UNCONFIRMED_CALLS and not (yes or budget.max_calls or budget.max_cost):
        cost = f" (about ${plan.cost:,.2f})" if plan.cost else ""
        raise InputError(
            f"This batch would make {calls:,} calls{cost}, and has no budget.\n"
            "Set `budget: {max_calls: ...}` for a sparse schedule that fits, or pass --yes."
        )
