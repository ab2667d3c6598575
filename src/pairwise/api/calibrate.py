"""Measure a tournament's judges and criteria against golden sets of human labels."""

import threading

from pairwise.calls.controls import OnProgress
from pairwise.readers.formats.files import as_path
from pairwise.readers.inputs.columns import Mapped
from pairwise.readers.notes import collecting_notes
from pairwise.records.versions.calibrations import CalibrationReport
from pairwise.store.store import StoreRef, open_store
from pairwise.versions.calibrate import calibrate_sets
from pairwise.versions.calibration_plan import golden_sets, named_files, sets_to_judge
from pairwise.versions.judge_source import (
    DEFAULT_FILE,
    JudgeSource,
    PathLike,
)
from pairwise.versions.standalone_run import GO_ON, start_runner
from pairwise.writers.baseline_file import update_baseline_file


def calibrate(
    file: PathLike = DEFAULT_FILE,
    *,
    golden: PathLike | None = None,
    tournament: PathLike | None = None,
    criterion: str | None = None,
    judge: str | None = None,
    columns: Mapped | None = None,
    store: StoreRef = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> CalibrationReport:
    """Run judges over golden sets, and store how far they agree with the people.

    `file` is a tournament file, whose golden sets are all used unless `golden` or `criterion`
    picks one. Or it is a golden set for the judge of `tournament`. `columns` names the sets'
    columns where they have no usual name, as `{"human": "Verdict"}`.
    """
    golden = (
        golden if golden is None or isinstance(golden, str) else as_path(golden, "a golden set")
    )
    path, given = named_files(
        as_path(file, "a tournament file or a golden set"), golden, tournament
    )
    source = JudgeSource.from_file(path)
    settings = source.tournament
    sets = golden_sets(settings, path, given, criterion, columns or {})
    with open_store(store) as opened:
        members = source.members(opened, judge)
    main = next(iter(settings.judges))
    if members[0].name != main and not (given or criterion) and None in sets:
        sets = {None: sets[None]}  # Only the main judge grades criteria in a batch.
    with collecting_notes(path.parent) as notes:
        to_judge = list(sets_to_judge(sets, members, settings, columns))
    source.check_ready([each.member for each in to_judge])
    source.check_budget(
        sum(each.calls for each in to_judge), "Raise it, or calibrate on one set or fewer rows."
    )

    with (
        open_store(store, create=True) as opened,
        start_runner(opened, source.controls(progress, stop), GO_ON) as runner,
    ):
        results = calibrate_sets(to_judge, runner, settings.calibration)
        names = dict.fromkeys(result.judge for result in results)
        written = update_baseline_file(source.baseline_path, names, opened)
    ships = all(result.agreement.verdict == "ship" for result in results)
    lacking = [] if given or criterion else [c.name for c in settings.criteria if not c.golden]
    return CalibrationReport(
        verdict="ship" if ships else "recalibrate",
        results=tuple(results),
        spend=runner.spend,
        baseline_file=written,
        warnings=tuple(f'Criterion "{name}" has no `golden`, and was skipped.' for name in lacking),
        notes=tuple(notes),
    )
