"""Comparisons that users already have, as the outcomes that a ranking takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from pairwise.errors import InputError
from pairwise.ranking.factorise import factorise
from pairwise.readers.formats.cells import as_amount, as_label, column_names, squash
from pairwise.readers.formats.tables import read_frame
from pairwise.readers.inputs import judgments
from pairwise.readers.inputs.columns import OPTION
from pairwise.readers.inputs.comparison_outputs import OUTPUT_COLUMNS, each, outputs_of, texts
from pairwise.readers.inputs.conversations import listed
from pairwise.readers.inputs.winners import (
    Place,
    read_numbers,
    read_one_hot,
    read_preferences,
    read_winners,
    tidy,
)
from pairwise.readers.notes import collecting_notes
from pairwise.readers.problems import some

LAYOUTS = (
    ("left", "right", "winner"),
    ("model_a", "model_b", "winner"),
    ("candidate_a", "candidate_b", "winner"),
    ("model_1", "model_2", "winner"),
    ("generator_1", "generator_2", "preference"),
    ("left", "right", "score"),
)
_ONE_HOT = (
    ("model_a", "model_b", "winner_model_a", "winner_model_b"),
    ("model_a", "model_b", "winner_a", "winner_b"),
    ("left", "right", "winner_left", "winner_right"),
)
_TIES = ("winner_tie", "winner_tie_bothbad", "winner_both_bad", "tie")
_WINNER_FIRST = (
    ("chosen_model", "rejected_model"),
    ("winner_model", "loser_model"),
    ("winner", "loser"),
)
_WEIGHTS = ("weight", "count", "votes")
TASK_COLUMNS = (
    *("task_id", "question_id", "instance_id", "uid"),
    *("prompt", "task", "instruction", "question", "input"),
)
OUTCOME_ID = "outcome_id"
"""Rows that share it are one outcome, their mean. So battles can hold a quarter score."""
STATUS = "batch_status"


@dataclass(frozen=True)
class Request:
    """Which columns to take, besides those with a usual name."""

    task_column: str | None
    by: str | None
    counts: Sequence[str]
    """Features that may be given as numbers, in columns such as `left_length`."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """By meaning: `left`, `right`, and `winner` or `score`."""
    human_column: str | None = None

    @property
    def expected(self) -> list[str]:
        counts = [f"{side}_{count}" for side in ("left", "right") for count in self.counts]
        named = self.task_column, self.by, self.human_column, *self.columns.values()
        chosen = [name for name in named if name]
        groups = (
            *LAYOUTS,
            *_ONE_HOT,
            _TIES,
            *_WINNER_FIRST,
            judgments.ARENA_HARD,
            judgments.MT_BENCH,
        )
        layouts = [name for group in groups for name in group]
        return [*chosen, *layouts, *TASK_COLUMNS, *OUTPUT_COLUMNS, *counts, OUTCOME_ID, STATUS]


@dataclass(frozen=True)
class Comparisons:
    """One source's outcomes."""

    source: str
    frame: pl.DataFrame
    """`left`, `right` and `score`; where known, `task`, `by`, `human`, and outputs or counts."""
    task_column: str | None
    against_itself: int
    """Rows left out, like `failed`: those where the recorded judge gave no result."""
    failed: int
    notes: tuple[str, ...]


def read_comparisons(path: Path, request: Request, labels: pl.Categorical) -> Comparisons:
    """`labels` encodes the names. Sources that share one can be joined cheaply."""
    with collecting_notes() as notes:
        table = read_frame(path, request.expected)
    found = _comparisons(table.frame, str(path), table.place, request, labels)
    return replace(found, notes=(*notes, *found.notes))


def take_comparisons(frame: pl.DataFrame, request: Request, labels: pl.Categorical) -> Comparisons:
    """As `read_comparisons`, for a frame. Its rows are numbered from zero, as polars does."""
    names = column_names(frame.columns, request.expected, "The frame")
    frame = frame.rename(dict(zip(frame.columns, names, strict=True)))
    return _comparisons(frame, "The frame", lambda row: f"The frame, row {row}", request, labels)


def _comparisons(
    table: pl.DataFrame, source: str, place: Place, request: Request, labels: pl.Categorical
) -> Comparisons:
    notes = list(_status_notes(table))
    if not request.columns and (both_orders := judgments.judged(table, place)):
        (left, right), scored = both_orders
        stale = judgments.superseded(scored, scored["score"])
        notes += judgments.notes_on(table.columns, int(stale.sum()))
        frame = _sides(scored, left, right, place, labels).with_columns(scored["score"])
        result, kind = list[str](), "winner"
    else:
        layouts = _layouts(table, source, request.columns)
        (left, right, *result), kind = layouts[0]
        notes += _layout_notes(table, [names for names, _ in layouts], request.columns)
        frame, stale = _sides(table, left, right, place, labels), None
        frame = frame.with_columns(score=_score(table, result, kind, frame, (left, right), place))

    if request.human_column is not None:
        votes = table[_find(table, request.human_column, source, "--human-column")]
        if votes.name in (left, right, *result):
            raise InputError(
                f"{source}: `{votes.name}` is already read as part of the judge's comparison.\n"
                "Give --human-column a second column, with people's votes."
            )
        frame = frame.with_columns(human=_votes(votes, kind, frame, (left, right), place))
    task_column = next((name for name in TASK_COLUMNS if name in table.columns), None)
    if request.task_column is not None:
        task_column = _find(table, request.task_column, source, "--task-column")
    if task_column is not None:
        frame = frame.with_columns(task=_as_ids(table[task_column]))
    if request.by is not None:
        by = table[_find(table, request.by, source, "--by")]
        frame = frame.with_columns(by=each(by, _values, pl.List(pl.String)))
    frame = frame.with_columns(outputs_of(table, left, request.counts, place))

    if stale is not None:
        frame = frame.filter(~stale)
    elif OUTCOME_ID in table.columns:
        frame = _merged(frame, table[OUTCOME_ID])
    itself = frame["left"] == frame["right"]
    failed = frame["score"].is_null() & ~itself
    if (left_out := itself | failed).any():
        frame = frame.filter(~left_out)
    return Comparisons(source, frame, task_column, int(itself.sum()), int(failed.sum()), (*notes,))


def _layouts(
    table: pl.DataFrame, source: str, mapped: Mapping[str, str]
) -> list[tuple[Sequence[str], str]]:
    """Each way to read it: the columns of both candidates and of the result, and its kind."""
    known = "`left,right,winner` or `model_a,model_b,winner`"
    if table.is_empty():
        raise InputError(f"{source} has no comparisons.\nGive one row for each, as {known}.")
    given = {meaning: _find(table, name, source, OPTION) for meaning, name in mapped.items()}
    layouts: list[tuple[Sequence[str], str]] = []
    for left, right, kind in LAYOUTS:
        kind = next((meaning for meaning in ("winner", "score") if meaning in given), kind)
        layout = given.get("left", left), given.get("right", right), given.get(kind, kind)
        layouts.append((layout, kind))
    if not given:
        ties = [name for name in _TIES if name in table.columns]
        layouts += [((*names, *ties), "one_hot") for names in _ONE_HOT]
        # Beside a column for ties, the first candidate need not have won.
        layouts += [(names, "winner_first") for names in _WINNER_FIRST if not ties]
    if fitting := [each for each in layouts if set(each[0]) <= set(table.columns)]:
        return fitting
    raise InputError(
        f"{source} has no comparisons that pairwise can read: its columns are "
        f"{some(table.columns, 20)}.\nIt needs {known}, or the judgments of AlpacaEval, Arena-Hard "
        f"or MT-Bench. Name other columns with {OPTION} left=NAME, right=NAME and winner=NAME."
    )


def _layout_notes(
    table: pl.DataFrame, layouts: list[Sequence[str]], mapped: Mapping[str, str]
) -> Iterator[str]:
    used = layouts[0]
    others = dict.fromkeys(name for layout in layouts for name in layout if name not in used)
    if STATUS not in table.columns and (unread := [n for n in others if n not in mapped]):
        yield f"Read the comparisons from {', '.join(used)}, not from {', '.join(unread)}."
    for name in _WEIGHTS:
        if name in table.columns and name not in used:
            yield f"The column `{name}` is not read: each row counts once."


def _sides(
    table: pl.DataFrame, left: str, right: str, place: Place, labels: pl.Categorical
) -> pl.DataFrame:
    sides = {}
    for side, column in ("left", left), ("right", right):
        distinct, positions = factorise(texts(table[column]))
        sides[side] = names = tidy(distinct).cast(labels).gather(positions)
        if names.has_nulls():
            raise InputError(
                f"{place(names.is_null().arg_true()[0])}: `{column}` is blank.\n"
                "Name the candidate, or remove the row."
            )
    return pl.DataFrame(sides)


def _score(
    table: pl.DataFrame,
    results: Sequence[str],
    kind: str,
    sides: pl.DataFrame,
    columns: tuple[str, str],
    place: Place,
) -> pl.Series:
    if kind == "one_hot":
        return read_one_hot(table.select(results), place)
    if kind == "winner_first":
        return pl.repeat(1.0, len(table), eager=True)
    result = table[results[0]]
    if kind == "winner":
        return read_winners(texts(result), sides["left"], sides["right"], columns, place)
    if kind == "preference":
        return read_preferences(result, place)
    exported = STATUS in table.columns  # There, a pair that failed has no score.
    return read_numbers(result, place, "a score for `left` from 0 to 1", _share, blank=exported)


def _votes(
    votes: pl.Series, kind: str, sides: pl.DataFrame, columns: tuple[str, str], place: Place
) -> pl.Series:
    """People's scores, null where nobody voted. They are winners, or numbers as the judge's are."""
    votes = votes.fill_nan(None) if votes.dtype.is_float() else votes
    rows = votes.is_not_null().arg_true()
    cells = tidy(texts(votes.gather(rows)))
    rows, cells = rows.filter(cells.is_not_null()), cells.drop_nulls()
    scores = pl.repeat(None, len(votes), dtype=pl.Float64, eager=True)
    if cells.is_empty():
        return scores
    if kind not in ("score", "preference") or not cells.str.contains(r"^[\d.,]+$").any():
        kind = "winner"
    voted = sides.select("left", "right")[rows]
    read = _score(cells.to_frame(), [cells.name], kind, voted, columns, lambda n: place(rows[n]))
    return scores.scatter(rows, read)


def _merged(frame: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """Only rows of one pair and task merge, since files that were joined repeat their ids."""
    keys = [OUTCOME_ID, *(name for name in ("task", "left", "right") if name in frame.columns)]
    alone = pl.col(OUTCOME_ID).is_null()
    scores = pl.col("^(score|human)$")
    mean = pl.when(alone).then(scores).otherwise(scores.mean().over(keys))
    merged = frame.with_columns(ids).with_columns(mean)
    return merged.filter(alone | pl.struct(keys).is_first_distinct()).drop(OUTCOME_ID)


def _status_notes(table: pl.DataFrame) -> list[str]:
    statuses = set(texts(table[STATUS]).unique().drop_nulls()) if STATUS in table.columns else set()
    return [
        f"These outcomes come from a batch that is {status[:40]}: do not decide on them."
        for status in sorted(statuses - {"trusted", "released"})[:5]
    ]


def _find(table: pl.DataFrame, wanted: str, source: str, option: str) -> str:
    for name in table.columns:
        if squash(name) == squash(wanted):
            return name
    raise InputError(
        f"{source} has no column `{wanted}`.\nGive {option} one of {some(table.columns, 20)}."
    )


def _as_ids(column: pl.Series) -> pl.Series:
    """pandas writes task 7 as `7.0` where some id is missing; it is still the same task."""
    if column.dtype == pl.String and column.str.ends_with(".0").any():
        return column.str.replace(r"^(\d+)\.0$", "${1}")
    return column


def _values(cell: str) -> list[str | None]:
    """A cell holds one value, or a JSON list of them such as a task's tags."""
    items = listed(cell)
    return [as_label(item) for item in ([cell] if items is None else items)]


def _share(cell: str) -> float:
    if not (share := as_amount(cell.replace(",", "."))) <= 1:
        raise ValueError("it is out of range")
    return share
