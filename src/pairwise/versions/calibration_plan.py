"""Which golden sets a calibration uses, and for which judges and criteria."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pairwise.batch.judging.version_state import Member
from pairwise.errors import InputError
from pairwise.readers.formats.files import suffix
from pairwise.readers.inputs.columns import Columns, Mapped
from pairwise.readers.inputs.labels import OUTPUT_COLUMNS, read_golden_outputs, read_golden_pairs
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.settings.judges import CriterionExample
from pairwise.records.settings.tournament import Tournament
from pairwise.versions.calibrate import CriterionSet, GoldenSet, PairSet
from pairwise.versions.golden_sets import Golden, without_examples
from pairwise.versions.judge_source import (
    DEFAULT_FILE,
    PathLike,
    choose,
    is_tournament,
)

GoldenSets = dict[str | None, Path]
"""By criterion. None is for pairs."""


def named_files(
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


def golden_sets(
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


def sets_to_judge(
    sets: GoldenSets, members: Sequence[Member], tournament: Tournament, columns: Mapped | None
) -> Iterator[GoldenSet]:
    if path := sets.get(None):
        pairs = read_golden_pairs(path, columns)
        for member in members:
            yield PairSet(member, *_unseen(pairs, member.judge.examples, path))
    for criterion in tournament.criteria:
        if path := sets.get(criterion.name):
            unseen = _unseen(read_golden_outputs(path, columns), criterion.examples, path)
            yield CriterionSet(members[0], *unseen, criterion)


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
