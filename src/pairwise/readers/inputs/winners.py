"""The cells that say how a comparison ended, as a score for the left candidate."""

from collections.abc import Callable

import polars as pl

from pairwise.errors import InputError
from pairwise.ranking.factorise import factorise
from pairwise.readers.formats.cells import as_amount, as_flag, as_word

Place = Callable[[int], str]
"""From a row's index to words such as "votes.csv, line 12"."""

# Spelled without case, spaces or punctuation, so `tie (bothbad)` and `Model A` are among them.
_LABELS = {
    **dict.fromkeys(("left", "modela", "a"), 1.0),
    **dict.fromkeys(("right", "modelb", "b"), 0.0),
    **dict.fromkeys(("tie", "draw", "tiebothbad", "bothbad", "tieinconsistent"), 0.5),
}


def read_winners(
    winner: pl.Series, left: pl.Series, right: pl.Series, layout: tuple[str, str], place: Place
) -> pl.Series:
    """A winner is a side, a tie, or the name of one of the row's two candidates."""
    column = winner.name
    labels, positions = factorise(winner)
    spellings = [as_word(label or "") for label in labels]
    sides = {as_word(layout[0]): 1.0, as_word(layout[1]): 0.0}
    known = _LABELS | sides
    scores = pl.Series([known.get(spelling) for spelling in spellings], dtype=pl.Float64)
    by_side = scores.gather(positions)
    if all(spelling in sides or _LABELS.get(spelling) == 0.5 for spelling in spellings):
        return by_side

    winner = tidy(labels).cast(left.dtype).gather(positions)
    by_name = pl.select(pl.when(winner == left).then(1.0).when(winner == right).then(0.0))[:, 0]
    allowed = f"`{layout[0]}`, `{layout[1]}` or `tie`"
    if (unknown := by_side.is_null() & by_name.is_null()).any():
        row = unknown.arg_true()[0]
        found = "is blank" if winner[row] is None else f'is "{winner[row][:60]}"'
        raise InputError(
            f"{place(row)}: `{column}` {found}{_also(unknown)}.\n"
            f"Write {allowed}, or the name of the candidate that won."
        )
    # Where candidates are called A and B, "A" has two readings. Other rows may show which is meant.
    uses_names = (by_side.is_null()).any()
    uses_sides = (by_name.is_null() & (by_side != 0.5)).any()
    if uses_names == uses_sides and (unclear := by_side != by_name).any():
        row = unclear.arg_true()[0]
        raise InputError(
            f'{place(row)}: the winner "{winner[row]}" could mean a side or the candidate of that '
            f"name.\nWrite {allowed} throughout."
        )
    return by_name.fill_null(by_side) if uses_names else by_side.fill_null(by_name)


def read_one_hot(marks: pl.DataFrame, place: Place) -> pl.Series:
    """A column for each way to end: left won, right won, and then any for a tie."""

    def mark(cell: str) -> float:
        if (flag := as_flag(cell)) is None:
            raise ValueError("it is neither true nor false")
        return float(flag)

    flags = pl.DataFrame([read_numbers(each, place, "1 or 0", mark).fill_null(0) for each in marks])
    if (unclear := flags.sum_horizontal() != 1).any():
        raise InputError(
            f"{place(unclear.arg_true()[0])}: not exactly one of {', '.join(marks.columns)} is 1"
            f"{_also(unclear)}.\nMark one, or remove the row."
        )
    return (1 + flags[:, 0] - flags[:, 1]) / 2


def read_preferences(preference: pl.Series, place: Place) -> pl.Series:
    """AlpacaEval's 1 to 2, where 2 means that the second output won. Null for a failure."""

    def score(cell: str) -> float:
        value = as_amount(cell.replace(",", "."))
        if value != 0 and not 1 <= value <= 2:
            raise ValueError("it is out of range")
        return 2 - value if value else 0.5  # Early versions wrote 0 for a tie.

    return read_numbers(preference, place, "a number from 1 to 2, or 0 for a tie", score)


def read_numbers(
    column: pl.Series,
    place: Place,
    wanted: str,
    read: Callable[[str], float | None],
    blank: bool = True,
) -> pl.Series:
    """Each cell through `read`, whose ValueError says why one is not `wanted`."""
    text = (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)
    cells, positions = factorise(text)
    numbers, faults = [], {}
    for cell in cells:
        try:
            numbers.append(None if cell is None and blank else read(cell or ""))
        except ValueError as reason:
            faults[cell] = reason
    if faults:
        row = text.is_in(list(faults), nulls_equal=True).arg_true()[0]
        cell = text[row]
        found = "is blank" if cell is None else f'is "{cell[:60]}", but {faults[cell]}'
        raise InputError(f"{place(row)}: `{column.name}` {found}.\nWrite {wanted}.")
    return pl.Series(column.name, numbers, dtype=pl.Float64).gather(positions)


def tidy(labels: pl.Series) -> pl.Series:
    """Text as the table reader leaves it: without stray spaces, and null where it is blank."""
    return labels.str.strip_chars().str.normalize("NFC").replace("", None)


def _also(rows: pl.Series) -> str:
    unknown = int(rows.sum())
    return f" (the first of {unknown:,} rows without a known winner)" if unknown > 1 else ""
