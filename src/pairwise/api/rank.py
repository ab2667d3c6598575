"""Rank comparisons that already exist."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import polars as pl

from pairwise.errors import InputError
from pairwise.ranking.factorise import factorise
from pairwise.ranking.rank import rank_by, rank_outcomes
from pairwise.ranking.text_features import FEATURES, text_features
from pairwise.readers.formats.cells import near_duplicates
from pairwise.readers.formats.frames import from_memory
from pairwise.readers.formats.memory import Table, is_frame
from pairwise.readers.inputs.columns import Mapped, check_meanings
from pairwise.readers.inputs.comparisons import (
    Comparisons,
    Request,
    read_comparisons,
    take_comparisons,
)
from pairwise.readers.problems import count
from pairwise.records.names import choices_for
from pairwise.records.results.rankings import Caveat, Ranking
from pairwise.records.settings.tournament import Control

MAX_BY_VALUES = 200

File = str | PathLike[str]


def rank(
    comparisons: Table | File | Sequence[File],
    *,
    task_column: str | None = None,
    control: Control | None = None,
    by: str | None = None,
    columns: Mapped | None = None,
    human_column: str | None = None,
    reference: str | None = None,
) -> Ranking:
    """Rank the candidates in comparisons: a frame, a list of dicts, a file or several files.

    The columns are `left,right,winner` or `model_a,model_b,winner`, or those of AlpacaEval's,
    Arena-Hard's or MT-Bench's judgments; `columns` names others, as `{"left": "system_1"}`.
    Intervals are clustered by `task_column`, which defaults to `task_id`, `question_id`, `prompt`
    or the like. With `control`, `.ranking` holds length, or length and formatting, equal, and
    `.raw` does not. With `by`, `.by` has a ranking for each value of that column.
    `reference` is a candidate whose rating is 1000, and to which the intervals are relative.

    `human_column` has people's votes on a random sample of the rows, and is blank on the others.
    `.people` then says whether they confirm the judge's leader, and how they would rank.
    """
    if control is not None and control not in get_args(Control):
        raise InputError(f'`control` is "{control}".\nChoose "length" or "style".')
    check_meanings(mapped := columns or {}, ("left", "right", "winner", "score"))
    named = {key: name if isinstance(name, str) else name[0] for key, name in mapped.items()}
    sources = _read(comparisons, Request(task_column, by, FEATURES, named, human_column))
    frame = pl.concat([_with_features(source.frame) for source in sources], how="diagonal_relaxed")
    if frame.is_empty():
        raise InputError(
            f"{', '.join(source.source for source in sources)} has no comparisons to rank: every "
            "row failed, or has a candidate against itself.\nAdd rows that compare two candidates."
        )
    if control is not None:
        _require_features(sources, control)
    if by is not None and frame["by"].explode().n_unique() > MAX_BY_VALUES:
        raise InputError(
            f"`{by}` has over {MAX_BY_VALUES} values, too many for a ranking each.\n"
            "Choose a column of tags or categories."
        )

    ranking = rank_outcomes(frame, control=control, reference=reference)
    if reference != ranking.reference:
        names = [standing.candidate for standing in ranking.ranking]
        raise InputError(
            f'The reference "{reference}" is in none of the comparisons.\n'
            f"Name {choices_for(str(reference), names)}."
        )
    tasks = dict.fromkeys(source.task_column for source in sources if source.task_column)
    used = {"task_column": ", ".join(tasks) or None}
    parts = rank_by(frame, "by", control=control, reference=reference) if by is not None else {}
    return ranking.model_copy(
        update=used
        | {
            "warnings": (*_input_caveats(sources, ranking, control, parts), *ranking.warnings),
            "by": {value: part.model_copy(update=used) for value, part in parts.items()},
        }
    )


def _read(comparisons: Table | File | Sequence[File], request: Request) -> list[Comparisons]:
    labels = pl.Categorical(pl.Categories.random())
    if is_frame(comparisons):
        return [take_comparisons(from_memory(comparisons), request, labels)]
    files: Any = [comparisons] if isinstance(comparisons, str | PathLike) else comparisons
    if not isinstance(files, Sequence) or not all(isinstance(f, str | PathLike) for f in files):
        raise InputError(
            "`rank` takes a Polars or pandas frame, a list of dicts, a path or a list of paths.\n"
            "Give it one of these."
        )
    if not files:
        raise InputError("`rank` was given no files or rows.\nName at least one.")
    paths: dict[Path, Path] = {}
    for path in map(Path, files):
        if path.resolve() in paths:
            raise InputError(
                f"{path} is named twice, so its rows would count twice.\nName it once."
            )
        paths[path.resolve()] = path
    return [read_comparisons(path, request, labels) for path in paths.values()]


def _with_features(frame: pl.DataFrame) -> pl.DataFrame:
    """Replace the outputs with their features, measuring each distinct output once."""
    if "left_output" not in frame.columns:
        return frame
    outputs, positions = factorise(pl.concat([frame["left_output"], frame["right_output"]]))
    schema = dict.fromkeys(FEATURES, pl.Float64)
    features = pl.DataFrame([text_features(output) for output in outputs], schema=schema)
    for side, rows in ("left", positions[: len(frame)]), ("right", positions[len(frame) :]):
        frame = frame.hstack(features[rows].select(pl.all().name.prefix(f"{side}_")))
    return frame.drop("left_output", "right_output")


def _known_features(source: Comparisons) -> list[str]:
    frame = source.frame
    if "left_output" in frame.columns or frame.is_empty():
        return list(FEATURES)
    counted = [name for name in FEATURES if f"left_{name}" in frame.columns]
    return [name for name in counted if name == "length" or frame[f"left_{name}"].count()]


def _require_features(sources: list[Comparisons], control: Control) -> None:
    for source in sources:
        known = _known_features(source)
        if control == "style" and known == ["length"]:
            raise InputError(
                f"{source.source} has lengths but nothing on formatting, which the style control "
                "needs.\nUse --control length, or add `left_output` and `right_output`."
            )
        if "length" not in known:
            raise InputError(
                f"{source.source} has neither outputs nor their lengths, which the {control} "
                "control needs.\nAdd `left_length` and `right_length`, or the outputs themselves: "
                "`left_output` and `right_output`, or `output_a` and `output_b` beside `model_a`."
            )


def _input_caveats(
    sources: list[Comparisons], ranking: Ranking, control: Control | None, by: Iterable[str]
) -> Iterator[Caveat]:
    rows = partial(count, noun="row")
    for note in dict.fromkeys(note for source in sources for note in source.notes):
        yield Caveat(kind="input", text=note)
    if itself := sum(source.against_itself for source in sources):
        yield Caveat(kind="input", text=f"Left out {rows(itself)} of a candidate against itself.")
    if "human" in sources[0].frame.columns and ranking.people is None:
        text = "The human column has no vote on these rows, so people have not tested the judge."
        yield Caveat(kind="input", text=text)
    if failed := sum(source.failed for source in sources):
        yield Caveat(kind="input", text=f"Left out {rows(failed)} where the judge failed.")
    if any(source.task_column for source in sources):
        frames = [source.frame for source in sources]
        if alone := sum(f["task"].null_count() if "task" in f else len(f) for f in frames):
            text = f"Found no task for {rows(alone)}: each counts as a task of its own."
            yield Caveat(kind="input", text=text)
    for source in sources if control else ():
        absent = [name for name in FEATURES if name not in _known_features(source)]
        if control == "style" and absent:
            text = f"Found no counts of {', '.join(absent)}: those are not held equal."
            yield Caveat(kind="control", text=text)
        lengths = source.frame.select(pl.col("^(left|right)_length$"))
        if blank := len(lengths) - len(lengths.drop_nulls()):
            text = f"Found no length in {rows(blank)}: there the two count as equally long."
            yield Caveat(kind="control", text=text)
    for names in (standing.candidate for standing in ranking.ranking), by:
        for alike in near_duplicates(names):
            text = f"{alike} are spelled almost alike, but are ranked apart."
            yield Caveat(kind="input", text=text)
