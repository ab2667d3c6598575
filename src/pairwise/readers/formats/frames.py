"""Tables as polars frames of text.

polars parses the large files that it is certain to read as the row readers do, five to nine times
as fast. The rest, and every file with a fault, go through the row readers, which can name a line.
"""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.cells import MARKED, as_text, column_names
from pairwise.readers.formats.csv_files import csv_layout
from pairwise.readers.formats.files import open_bytes
from pairwise.readers.formats.memory import FRAME, as_frame, pandas_cells, pandas_columns

Numbered = tuple[pl.DataFrame, pl.Series]
"""A frame, and the line of each of its rows."""

_PLAIN = re.compile(r"(dictionary<values=)?((large_)?string|u?int|double|bool|null)")
_WORTH_POLARS = 100_000
"""Bytes. A smaller file is read in milliseconds either way."""


def from_plain_csv(path: Path, expected: Collection[str]) -> Numbered | None:
    """A CSV file with one row a line and no quote inside a cell."""
    separator, header = csv_layout(path, expected)
    data = _content(path)
    if header is None or data is None or not separator.isascii():
        return None
    try:
        frame = pl.read_csv(
            data,
            separator=separator,
            has_header=False,
            skip_lines=header.line - 1,
            infer_schema=False,
        )
    except pl.exceptions.PolarsError:
        return None
    if frame.shape != (_line_count(data) - header.line + 1, len(header.names)):
        return None
    if frame.select(pl.any_horizontal(pl.all().str.contains('"', literal=True)).any()).item():
        return None
    top = [pl.nth(index).eq_missing(cell) for index, cell in enumerate(frame.row(0))]
    if frame.select(pl.all_horizontal(top[1:] or top).sum()).item() > 1:  # A repeated header
        return None
    frame.columns = header.names
    return frame[1:], _count_from(header.line + 1, frame.height - 1)


def from_flat_jsonl(path: Path, expected: Collection[str]) -> Numbered | None:
    """A JSONL file with one object a line and nothing nested."""
    data = _content(path)
    if data is None or b"[" in data or b"\\ud" in data or b"\\uD" in data:
        return None
    lines = _line_count(data)
    if data.count(b"{") != lines:
        return None
    try:
        top = pl.read_ndjson(data[: data.find(b"\n", _WORTH_POLARS) + 1 or None])
        frame = pl.read_ndjson(data, schema=top.schema)
        names = column_names(frame.columns, expected, str(path))
    except (pl.exceptions.PolarsError, InputError):
        return None
    # A colon for each cell, and no nulls: so no key was repeated, and none was missed.
    colons = frame.select(pl.col(pl.String).str.count_matches(":", literal=True).sum())
    in_cells = sum(colons.row(0)) if colons.width else 0
    if frame.height != lines or data.count(b":") - in_cells != lines * frame.width:
        return None
    if any(column.has_nulls() for column in frame):
        return None
    frame.columns = names
    return pl.DataFrame([_as_text(column) for column in frame]), _count_from(1, lines)


def from_parquet(path: Path, expected: Collection[str]) -> Numbered | None:
    """A Parquet file of plain text, numbers and booleans."""
    from pairwise.readers.formats.parquet_files import parquet_batches

    parts = []
    for batch in parquet_batches(path, expected, rows=20_000):
        if not all(_PLAIN.match(str(kind)) for kind in batch.schema.types):
            return None
        parts.append(pl.DataFrame([_as_text(column) for column in pl.DataFrame(batch)]))
    frame = pl.concat(parts) if parts else pl.DataFrame()
    return frame, _count_from(1, frame.height)


def from_records(path: Path, records: Iterator[tuple[int, dict[str, Any]]]) -> Numbered:
    parts, lines = [], []
    names: dict[str, None] = {}
    while chunk := list(islice(records, 20_000)):
        names |= {name: None for _, values in chunk for name in values}
        if len(names) > limits.COLUMNS:
            raise InputError(
                f"{path} is over the limit of {limits.COLUMNS:,} columns.\n"
                "Give every record the same keys."
            )
        columns = {name: [as_text(values.get(name)) for _, values in chunk] for name in names}
        if columns:
            parts.append(pl.DataFrame(columns, schema=dict.fromkeys(names, pl.String)))
            lines.append(pl.Series([line for line, _ in chunk], dtype=pl.Int64))
    if not parts:
        return pl.DataFrame(), _count_from(1, 0)
    return pl.concat(parts, how="diagonal"), pl.concat(lines)


def from_memory(table: Any) -> pl.DataFrame:
    """Anything that `is_frame`. Columns of Python objects become text, since they may mix types."""
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.collect() if isinstance(table, pl.LazyFrame) else table
    if not hasattr(table, "iloc"):
        return from_records(FRAME, enumerate(as_frame(table)))[0]
    return pl.DataFrame(
        {
            name: pl.Series(map(as_text, pandas_cells(column)), dtype=pl.String)
            if column.dtype in ("object", "category")
            else pl.from_pandas(column)
            for name, column in pandas_columns(table).items()
        }
    )


def tidy(frame: pl.DataFrame, lines: pl.Series) -> Numbered:
    """Strip each cell, make blank ones null, and drop blank rows."""
    if not frame.width:
        return frame, lines
    cell = pl.all().str.strip_chars().str.normalize("NFC")
    frame = frame.select(cell).select(pl.when(pl.all() != "").then(pl.all()))
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return frame.filter(filled), lines.filter(filled)


def unmarked(frame: pl.DataFrame) -> pl.DataFrame:
    """Without the marks that keep a spreadsheet from running a cell."""
    marked = [column for column in frame if column.str.starts_with("'").any()]
    return frame.with_columns(column.str.replace(MARKED, "${1}") for column in marked)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_integer() or column.dtype in (pl.String, pl.Boolean, pl.Categorical):
        return column.cast(pl.String)
    return pl.Series(column.name, [as_text(value) for value in column.to_list()], pl.String)


def _content(path: Path) -> bytes | None:
    with open_bytes(path) as stream:
        data = stream.read(300 * limits.MB)
        if len(data) < _WORTH_POLARS or stream.read(1):
            return None
    lone_returns = b"\r" in data and data.count(b"\r") != data.count(b"\r\n")
    return None if lone_returns or b"\0" in data else data


def _line_count(data: bytes) -> int:
    return data.count(b"\n") + (not data.endswith(b"\n"))


def _count_from(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)
