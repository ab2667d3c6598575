"""Judge a batch's pairs again, with the version in a tournament file."""

import threading

from pairwise.calls.controls import OnProgress
from pairwise.errors import InputError
from pairwise.launch.enqueue import MAX_UNCONFIRMED_CALLS
from pairwise.records.settings.tournament import Budget
from pairwise.records.versions.overlaps import Overlap, OverlapPlan
from pairwise.store.store import Store, StoreRef, open_store
from pairwise.versions.judge_source import DEFAULT_FILE, JudgeSource, PathLike
from pairwise.versions.overlap import Overlapping
from pairwise.versions.standalone_run import GO_ON, start_runner


def overlap(
    batch: str,
    tournament: PathLike = DEFAULT_FILE,
    *,
    judge: str | None = None,
    pairs: int | None = None,
    yes: bool = False,
    store: StoreRef = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Overlap:
    """How far two versions agree, and how each candidate's rating shifts between them.

    `pairs` takes a seeded sample. `yes` allows over 10,000 calls without a budget.
    """
    source = JudgeSource.from_file(tournament)
    with open_store(store) as opened:
        overlapping = _prepare(batch, source, judge, pairs, opened)
        plan = overlapping.plan()
        source.check_budget(plan.calls, "Raise it, or take a sample with --pairs.", plan.cost)
        if plan.calls > MAX_UNCONFIRMED_CALLS and source.tournament.budget == Budget() and not yes:
            raise InputError(
                f"This would make {plan.calls:,} calls, and the tournament has no budget.\n"
                "Take a sample with --pairs, or pass --yes."
            )
        with start_runner(opened, source.controls(progress, stop), GO_ON) as runner:
            found = overlapping.run(runner, source.tournament.calibration.min_accuracy)
        opened.judges.add_overlap(found)
        return found


def overlap_dry_run(
    batch: str,
    tournament: PathLike = DEFAULT_FILE,
    *,
    judge: str | None = None,
    pairs: int | None = None,
    store: StoreRef = None,
) -> OverlapPlan:
    """What `overlap` would cost. Calls nobody and stores nothing."""
    source = JudgeSource.from_file(tournament)
    with open_store(store) as opened:
        return _prepare(batch, source, judge, pairs, opened).plan()


def _prepare(
    batch: str, source: JudgeSource, judge: str | None, pairs: int | None, store: Store
) -> Overlapping:
    if pairs is not None and pairs < 1:
        raise InputError(f"The sample has {pairs} pairs.\nGive 1 or more.")
    batch, member = store.batches.find(batch), source.members(store, judge)[0]
    source.check_ready([member])
    return Overlapping(batch, member, source.anchors_for(member, store), store, pairs)
