"""Measure a tournament's judges and criteria against golden sets of human labels."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from pairwise.batch.judging.version_state import Member
from pairwise.calls.controls import OnProgress
from pairwise.errors import InputError
from pairwise.readers.formats.files import as_path, suffix
from pairwise.readers.inputs.columns import Columns, Mapped
from pairwise.readers.inputs.labels import OUTPUT_COLUMNS, read_golden_outputs, read_golden_pairs
from pairwise.readers.notes import collecting_notes
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.settings.judges import CriterionExample
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.calibrations import CalibrationReport
from pairwise.store.store import StoreRef, open_store
from pairwise.versions.calibrate import CriterionExam, Exam, PairExam, examine
from pairwise.versions.golden_sets import Golden, without_examples
from pairwise.versions.judge_source import (
    DEFAULT_FILE,
    JudgeSource,
    PathLike,
    choose,
    is_tournament,
)
from pairwise.versions.standalone_run import GO_ON, start_sittings
from pairwise.writers.baseline_file import update_baseline_file

GoldenSets = dict[str | None, Path]
"""By criterion. None is for pairs."""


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
    path, given = _files(as_path(file, "a tournament file or a golden set"), golden, tournament)
    source = JudgeSource.from_file(path)
    settings = source.tournament
    sets = _golden_sets(settings, path, given, criterion, columns or {})
    with open_store(store) as opened:
        members = source.members(opened, judge)
    main = next(iter(settings.judges))
    if members[0].name != main and not (given or criterion) and None in sets:
        sets = {None: sets[None]}  # Only the main judge grades criteria in a batch.
    with collecting_notes(path.parent) as notes:
        exams = list(_exams(sets, members, settings, columns))
    source.check_ready([exam.member for exam in exams])
    source.check_budget(
        sum(exam.calls for exam in exams), "Raise it, or calibrate on one set or fewer rows."
    )

    with (
        open_store(store, create=True) as opened,
        start_sittings(opened, source.controls(progress, stop), GO_ON) as sittings,
    ):
        results = examine(exams, sittings, settings.calibration)
        names = dict.fromkeys(result.judge for result in results)
        written = update_baseline_file(source.baseline_path, names, opened)
    ships = all(result.agreement.verdict == "ship" for result in results)
    lacking = [] if given or criterion else [c.name for c in settings.criteria if not c.golden]
    return CalibrationReport(
        verdict="ship" if ships else "recalibrate",
        results=tuple(results),
        spend=sittings.spend,
        baseline_file=written,
        warnings=tuple(f'Criterion "{name}" has no `golden`, and was skipped.' for name in lacking),
        notes=tuple(notes),
    )


def _files(
    file: Path, golden: PathLike | None, tournament: PathLike | None
) -> tuple[Path, Path | None]:
    """The tournament file, and the golden set if the user named one."""
    if tournament and file == DEFAULT_FILE:
        file, tournament = Path(tournament), None
    if is_tournament(file):
        if tournament:
            raise InputError(f"{file} is a tournament file itself.\nLeave out --tournament.")
        return file, Path(golden) if golden else None
    if golden:
        raise InputError(f"{file} is not a tournament file.\nName one, or leave out --golden.")
    if not (tournament or DEFAULT_FILE.exists()):
        raise InputError(
            f"There is no {DEFAULT_FILE} here to say which judge should label {file}.\n"
            "Name one with --tournament. If the judge's labels exist, use `pairwise agreement`."
        )
    return Path(tournament or DEFAULT_FILE), file


def _golden_sets(
    tournament: Tournament, file: Path, given: Path | None, criterion: str | None, columns: Mapped
) -> GoldenSets:
    criteria = {each.name: each.golden for each in tournament.criteria}
    named: dict[str | None, str | None] = {None: tournament.calibration.golden}
    named.update(criteria.items())
    sets = {name: file.parent / path for name, path in named.items() if path}
    if criterion:
        choose(criterion, criteria, "criterion", str(file))
        if not (path := given or sets.get(criterion)):
            raise InputError(
                f'Criterion "{criterion}" has no `golden` in {file}.\nAdd one, or pass --golden.'
            )
        return {criterion: path}
    if given:
        if own := {name: given for name in sets if sets[name].resolve() == given.resolve()}:
            return own
        if "candidateA" in columns or not ("output" in columns or _holds_outputs(given)):
            return {None: given}
        if len(criteria) != 1:
            remedy = f"Pass --criterion with one of: {', '.join(criteria)}."
            raise InputError(
                f"{given} labels single outputs, which calibrate a pass/fail criterion.\n"
                + (remedy if criteria else f"Add one under `criteria` in {file}.")
            )
        return dict.fromkeys(criteria, given)
    if not sets:
        raise InputError(
            f"{file} names no golden set.\n"
            "Set `calibration.golden` or a criterion's `golden`, or pass --golden."
        )
    return sets


def _holds_outputs(path: Path) -> bool:
    if suffix(path) in (".yaml", ".yml"):
        return False
    return next(("output" in found for _, found in Columns(path, OUTPUT_COLUMNS).rows()), False)


def _exams(
    sets: GoldenSets, members: Sequence[Member], tournament: Tournament, columns: Mapped | None
) -> Iterator[Exam]:
    if path := sets.get(None):
        pairs = read_golden_pairs(path, columns)
        for member in members:
            yield PairExam(member, *_unseen(pairs, member.judge.examples, path))
    for criterion in tournament.criteria:
        if path := sets.get(criterion.name):
            unseen = _unseen(read_golden_outputs(path, columns), criterion.examples, path)
            yield CriterionExam(members[0], *unseen, criterion)


def _unseen(
    rows: Sequence[Golden], examples: Sequence[Anchor | CriterionExample], path: Path
) -> tuple[list[Golden], int]:
    """The rows that are not few-shot examples, and how many are."""
    if unseen := without_examples(rows, examples):
        return unseen, len(rows) - len(unseen)
    raise InputError(
        f"Every row of {path} is a few-shot example, so none can measure the judge.\n"
        "Add rows that it is not shown."
    )
