"""Look into a quarantine, decide it, or move it to another store. Nothing here calls a judge."""

import getpass
from pathlib import Path

from pairwise.batch.imported import check_may_run
from pairwise.batch.plan.preflight import preflight
from pairwise.records.results.batch import Result
from pairwise.records.review.batch_exports import Transfer
from pairwise.records.review.quarantines import Quarantine
from pairwise.review.quarantine import decisions
from pairwise.review.quarantine import rejudge as rejudging
from pairwise.review.quarantine.show import quarantine as read_quarantine
from pairwise.review.transfer import export_batch as exporting
from pairwise.review.transfer import import_batch as importing
from pairwise.store.store import StoreRef, open_store
from pairwise.versions.judge_source import JudgeSource, PathLike


def quarantine(batch: str, *, provisional: bool = False, store: StoreRef = None) -> Quarantine:
    """What fired, why, when and what to do. `provisional` adds the ranking that is withheld."""
    with open_store(store) as opened:
        return read_quarantine(opened, batch, provisional=provisional)


def release(batch: str, *, reason: str, who: str | None = None, store: StoreRef = None) -> Result:
    """Waive the checks that fired. A batch that stopped early is then `incomplete`: resume it.

    Raises `ConflictError` if someone else has decided first, as do `reject` and `rejudge`.
    """
    with open_store(store) as opened:
        return decisions.release(opened, batch, who=who or getpass.getuser(), reason=reason)


def reject(batch: str, *, reason: str, who: str | None = None, store: StoreRef = None) -> Result:
    """Close a quarantined batch for good, without a ranking."""
    with open_store(store) as opened:
        return decisions.reject(opened, batch, who=who or getpass.getuser(), reason=reason)


def rejudge(
    batch: str,
    *,
    reason: str,
    who: str | None = None,
    tournament: PathLike | None = None,
    fresh: bool = False,
    store: StoreRef = None,
) -> Result:
    """Reject a quarantined batch, and queue a new one with its outputs. `resume` runs that.

    The file `tournament` supplies mended judges, anchors and `calibration`. `fresh` keeps no
    verdict from before the drift.
    """
    with open_store(store) as opened:
        batch, mended = opened.batches.find(batch), None
        number = opened.quarantines.undecided(batch, None).number
        check_may_run(batch, opened)
        if tournament is not None:
            source = JudgeSource.from_file(Path(tournament))
            mended = rejudging.Mended(source.tournament, source.anchors(opened), source.baselines)
        inputs = rejudging.next_inputs(opened, batch, mended)
        preflight(inputs, lambda _: str(tournament or f"batch {batch}"), workers_here=False)
        who = who or getpass.getuser()
        return rejudging.rejudge(
            opened, batch, who=who, reason=reason, number=number, mended=mended, fresh=fresh
        )


def export_batch(batch: str, to: PathLike | None = None, *, store: StoreRef = None) -> Transfer:
    """Write a whole batch as one file, by default BATCH.jsonl.gz, for `import_batch`."""
    with open_store(store) as opened:
        batch = opened.batches.find(batch)
        return exporting.export_batch(opened, batch, Path(to or f"{batch}.jsonl.gz"))


def import_batch(
    file: PathLike, *, allow_run: bool = False, who: str | None = None, store: StoreRef = None
) -> Transfer:
    """Bring in an exported batch, whole or not at all. It moves no baseline and feeds no cache.

    Until `allow_run`, it can be read, labelled and decided, but calls nobody and runs nothing.
    """
    return importing.import_batch(
        Path(file), store, who=who or getpass.getuser(), allow_run=allow_run
    )
