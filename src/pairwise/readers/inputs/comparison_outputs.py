"""What a table of comparisons says about the outputs: their texts, or counts such as length."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import polars as pl

from pairwise.ranking.factorise import factorise
from pairwise.readers.formats.cells import as_count, as_text
from pairwise.readers.formats.json_files import load_json
from pairwise.readers.inputs.winners import Place, read_numbers

_ARENA = (
    ("output_a", "output_b"),
    ("response_a", "response_b"),
    ("conversation_a", "conversation_b"),
)
# By the left candidate's column: beside others, `output_a` need not be the left one's.
_OUTPUTS = {
    "model_a": _ARENA,
    "candidate_a": _ARENA,
    "generator_1": (("output_1", "output_2"),),
    "model_1": (("output_1", "output_2"),),
    "chosen_model": (("chosen_response", "rejected_response"), ("chosen", "rejected")),
}
_OWN = ("left_output", "right_output")
OUTPUT_COLUMNS = (*_OWN, *(name for pairs in _OUTPUTS.values() for pair in pairs for name in pair))


def outputs_of(
    table: pl.DataFrame, left: str, counts: Sequence[str], place: Place
) -> list[pl.Series]:
    """The outputs if the table has them, and otherwise those of `counts` that it has."""
    for pair in _OWN, *_OUTPUTS.get(left, ()):
        if set(pair) <= set(table.columns):
            # Arena's public tables hold every response as a list, with an item for each turn.
            by_turn = "winner_model_a" in table.columns or pair[0].startswith(("conv", "chosen"))
            read = _replies if by_turn else str
            return [
                each(table[name], read, pl.String()).alias(own)
                for own, name in zip(_OWN, pair, strict=True)
            ]
    return [
        read_numbers(table[f"{side}_{count}"], place, "it in plain digits, like 1222", as_count)
        for count in counts
        if {f"left_{count}", f"right_{count}"} <= set(table.columns)
        for side in ("left", "right")
    ]


def texts(column: pl.Series) -> pl.Series:
    """A column of any type, as the table reader would give it."""
    if column.dtype.is_nested() or column.dtype.is_float() or column.dtype == pl.Object:
        return pl.Series(column.name, map(as_text, column.to_list()), pl.String)
    return column.cast(pl.String)


def each(column: pl.Series, read: Callable[[str], object], dtype: pl.DataType) -> pl.Series:
    """Every cell through `read`, which sees each distinct text once."""
    distinct, positions = factorise(texts(column).fill_null(""))
    return pl.Series([read(cell) for cell in distinct], dtype=dtype).gather(positions)


def _replies(conversation: str) -> str:
    """What the assistant said in a conversation that is saved as a list of messages or replies."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        messages = load_json(conversation)
        if isinstance(messages, list) and all(isinstance(m, str | None) for m in messages):
            return "\n".join(filter(None, messages))
        if isinstance(messages, list):
            said = (m["content"] for m in messages if m["role"] == "assistant")
            return "\n".join(as_text(content) or "" for content in said)
    return conversation
