"""Arena-Hard's and MT-Bench's judgments, which hold both orders of a pair in one row."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_label
from pairwise.readers.inputs.conversations import listed
from pairwise.readers.inputs.winners import Place
from pairwise.readers.problems import count, short

ARENA_HARD = ("model", "games")
MT_BENCH = ("model_1", "model_2", "g1_winner", "g2_winner")

_SCORE_OF_A: dict[str | None, float | None] = {
    **dict.fromkeys(("A>B", "A>>B", "B<A", "B<<A"), 1.0),
    **dict.fromkeys(("B>A", "B>>A", "A<B", "A<<B"), 0.0),
    **dict.fromkeys(("A=B", "B=A"), 0.5),
    None: None,
}
_SCORE_OF_1 = {"model_1": 1.0, "model_2": 0.0, "tie": 0.5, "error": None, None: None}
_QUESTION = ("uid", "question_id", "turn", "judge", "model", "baseline", "model_1", "model_2")


def judged(table: pl.DataFrame, place: Place) -> tuple[tuple[str, str], pl.DataFrame] | None:
    """The two candidates' columns, and the table with the first one's `score`: null if it failed.

    None for any other table.
    """
    if set(ARENA_HARD) <= set(table.columns):
        sides, orders = ("model", "baseline"), _games(table["games"], place)
        if "baseline" not in table.columns:
            table = table.with_columns(baseline=pl.lit("baseline"))
    elif set(MT_BENCH) <= set(table.columns):
        sides, orders = ("model_1", "model_2"), _winners(table, place)
    else:
        return None
    scores = [None if a is None or b is None else (a + b) / 2 for a, b in orders]
    return sides, table.with_columns(score=pl.Series(scores, dtype=pl.Float64))


def superseded(table: pl.DataFrame, score: pl.Series) -> pl.Series:
    """Both tools append when they run again. The last judgment that did not fail stands."""
    if not {"uid", "question_id"} & set(table.columns):
        return pl.repeat(False, len(table), eager=True)
    question = table.select(name for name in _QUESTION if name in table.columns)
    question = question.with_columns(failed=score.is_null())
    return question.select(~pl.struct(pl.all()).is_last_distinct()).to_series()


def notes_on(columns: list[str], repeats: int) -> Iterator[str]:
    if repeats:
        yield f"Left out {count(repeats, 'judgment')} that a later run made again."
    if set(ARENA_HARD) <= set(columns) and "baseline" not in columns:
        yield 'These judgments do not name the model that all others met: it is called "baseline".'


def _games(column: pl.Series, place: Place) -> Iterator[tuple[float | None, float | None]]:
    for row, cell in enumerate(column.to_list()):
        games = listed(cell)
        if games is None or len(games) != 2 or not all(isinstance(g, dict | None) for g in games):
            raise InputError(
                f"{place(row)}: `games` is not a list of two games, one for each order.\n"
                "Use a file that Arena-Hard wrote with a baseline."
            )
        first, second = (_score(_SCORE_OF_A, (g or {}).get("score"), place, row) for g in games)
        yield None if first is None else 1 - first, second  # In the first, the baseline is A.


def _winners(table: pl.DataFrame, place: Place) -> Iterator[tuple[float | None, float | None]]:
    for row, (first, second) in enumerate(table.select(MT_BENCH[2:]).iter_rows()):
        yield _score(_SCORE_OF_1, first, place, row), _score(_SCORE_OF_1, second, place, row)


def _score(
    scores: dict[str | None, float | None], cell: Any, place: Place, row: int
) -> float | None:
    label = as_label(cell)
    for spelling in (label, label.upper(), label.lower()) if label else [None]:
        if spelling in scores:
            return scores[spelling]
    raise InputError(
        f'{place(row)}: "{short(label or "")}" is not a known result.\n'
        f"Write one of: {', '.join(filter(None, scores))}."
    )
